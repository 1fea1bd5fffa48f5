package agentcatsentryexporter

import (
	"encoding/hex"
	"encoding/json"

	"github.com/otelcol-agentcat/collector/internal/delivery"
)

type logItem struct {
	Timestamp  float64              `json:"timestamp"`
	TraceID    string               `json:"trace_id"`
	EventID    string               `json:"event_id"`
	Level      string               `json:"level"`
	Body       string               `json:"body"`
	Attributes map[string]attribute `json:"attributes"`
}

type attribute struct {
	Value json.RawMessage `json:"value"`
	Type  string          `json:"type"`
}

func (s *sentry) encodeLog(e *delivery.Event) []byte {
	trace, _ := e.TraceIDs()
	item := logItem{
		Timestamp: seconds(e.Timestamp), TraceID: hex.EncodeToString(trace[:]), EventID: eventID(e, partLog),
		Level: "info", Body: "MCP " + title(e, ": "), Attributes: map[string]attribute{},
	}
	if e.Failed() {
		item.Level = "error"
	}
	for name, value := range map[string]string{
		"eventType": e.EventType, "resourceName": e.ResourceName, "userIntent": e.UserIntent,
		"serverName": e.ServerName, "serverVersion": e.ServerVersion, "clientName": e.ClientName, "clientVersion": e.ClientVersion,
		"sessionId": e.SessionID, "projectId": e.ProjectID, "actorId": e.IdentifyActorGivenID, "actorName": e.IdentifyActorName,
		"sentry.environment": s.cfg.Environment, "sentry.release": s.cfg.Release,
	} {
		if value != "" {
			item.Attributes[name] = attribute{Value: delivery.Marshal(value), Type: "string"}
		}
	}
	if ms := e.Milliseconds(); ms != nil {
		item.Attributes["duration_ms"] = attribute{Value: delivery.Marshal(ms), Type: "double"}
	}
	if e.IsError != nil {
		item.Attributes["isError"] = attribute{Value: delivery.Marshal(e.IsError), Type: "boolean"}
	}
	return delivery.Marshal(item)
}
