package agentcatdatadogexporter

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

type logEntry struct {
	Message   string     `json:"message"`
	Service   string     `json:"service"`
	Source    string     `json:"ddsource"`
	Tags      string     `json:"ddtags"`
	Timestamp int64      `json:"timestamp"`
	Status    string     `json:"status"`
	Trace     traceIDs   `json:"dd"`
	MCP       mcpDetails `json:"mcp"`
	Error     logError   `json:"error,omitzero"`
}

type traceIDs struct {
	TraceID uint64 `json:"trace_id,string"`
	SpanID  uint64 `json:"span_id,string"`
}

type logError struct {
	Message string `json:"message"`
}

type mcpDetails struct {
	SessionID     string            `json:"session_id,omitzero"`
	EventID       string            `json:"event_id"`
	EventType     string            `json:"event_type,omitzero"`
	Resource      string            `json:"resource,omitzero"`
	Duration      *float64          `json:"duration_ms,omitzero"`
	UserIntent    string            `json:"user_intent,omitzero"`
	ActorID       string            `json:"actor_id,omitzero"`
	ActorName     string            `json:"actor_name,omitzero"`
	ClientName    string            `json:"client_name,omitzero"`
	ClientVersion string            `json:"client_version,omitzero"`
	ServerName    string            `json:"server_name,omitzero"`
	ServerVersion string            `json:"server_version,omitzero"`
	IsError       *bool             `json:"is_error,omitzero"`
	Error         json.RawMessage   `json:"error,omitzero"`
	Tags          map[string]string `json:"tags,omitzero"`
	Properties    json.RawMessage   `json:"properties,omitzero"`
}

func encodeLog(cfg *Config, e *delivery.Event) []byte {
	if time.Since(e.Timestamp) > maxLogAge {
		e.Drop(partLog, delivery.OutOfTime)
		return nil
	}
	trace, span := e.TraceIDs()
	entry := logEntry{
		Message:   cmp.Or(e.EventType, "unknown") + " - " + cmp.Or(e.ResourceName, "unknown"),
		Service:   cfg.Service,
		Source:    "agentcat",
		Tags:      logTags(cfg, e),
		Timestamp: e.Timestamp.UnixMilli(),
		Status:    "info",
		Trace:     traceIDs{TraceID: binary.BigEndian.Uint64(trace[8:]), SpanID: binary.BigEndian.Uint64(span[:])},
		MCP: mcpDetails{
			SessionID: e.SessionID, EventID: e.ID, EventType: e.EventType, Resource: e.ResourceName,
			Duration: e.Milliseconds(), UserIntent: e.UserIntent,
			ActorID: e.IdentifyActorGivenID, ActorName: e.IdentifyActorName,
			ClientName: e.ClientName, ClientVersion: e.ClientVersion, ServerName: e.ServerName, ServerVersion: e.ServerVersion,
			IsError: e.IsError, Error: e.Error, Tags: e.Tags, Properties: e.Properties,
		},
	}
	if e.Failed() {
		entry.Status, entry.Error.Message = "error", rawjson.Text(e.Error)
	}
	return delivery.Marshal(entry)
}

var keySeparators = regexp.MustCompile(`[\s:,]+`)

func logTags(cfg *Config, e *delivery.Event) string {
	var tags tagList
	tags.add("env", cfg.Env)
	tags.addEventType(e)
	tags.add("resource", e.ResourceName)
	if e.Failed() {
		tags.add("error", "true")
	}
	tags.add("source", "agentcat")
	for _, key := range slices.Sorted(maps.Keys(e.Tags)) {
		tags.add("agentcat."+keySeparators.ReplaceAllString(strings.ToLower(key), "_"), e.Tags[key])
	}
	return strings.Join(tags, ",")
}
