package agentcatsentryexporter

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

const maxTagLength = 200

// The statuses of a span. Sentry's failure rate counts neither of the first two.
const (
	statusOK            = "ok"
	statusCancelled     = "cancelled"
	statusInternalError = "internal_error"
)

// payload is a transaction or an error.
type payload struct {
	Type        string            `json:"type"`
	EventID     string            `json:"event_id"`
	Start       float64           `json:"start_timestamp,omitzero"`
	Timestamp   float64           `json:"timestamp"`
	Level       string            `json:"level,omitzero"`
	Platform    string            `json:"platform,omitzero"`
	Environment string            `json:"environment,omitzero"`
	Release     string            `json:"release,omitzero"`
	Transaction string            `json:"transaction"`
	Info        transactionInfo   `json:"transaction_info,omitzero"`
	User        user              `json:"user,omitzero"`
	Exception   exceptions        `json:"exception,omitzero"`
	Contexts    contexts          `json:"contexts"`
	Tags        map[string]string `json:"tags"`
	Extra       extra             `json:"extra"`
}

type contexts struct {
	Trace    traceContext    `json:"trace"`
	AgentCat json.RawMessage `json:"agentcat,omitzero"`
	MCP      mcpContext      `json:"mcp,omitzero"`
}

type traceContext struct {
	TraceID      string            `json:"trace_id"`
	SpanID       string            `json:"span_id"`
	ParentSpanID string            `json:"parent_span_id,omitzero"`
	Op           string            `json:"op"`
	Status       string            `json:"status,omitzero"`
	Origin       string            `json:"origin,omitzero"`
	Data         map[string]string `json:"data,omitzero"`
}

type mcpContext struct {
	ResourceName string `json:"resource_name,omitzero"`
	SessionID    string `json:"session_id,omitzero"`
	EventType    string `json:"event_type,omitzero"`
	UserIntent   string `json:"user_intent,omitzero"`
}

type extra struct {
	SessionID     string          `json:"session_id,omitzero"`
	ProjectID     string          `json:"project_id,omitzero"`
	UserIntent    string          `json:"user_intent,omitzero"`
	ActorName     string          `json:"actor_name,omitzero"`
	ServerVersion string          `json:"server_version,omitzero"`
	ClientVersion string          `json:"client_version,omitzero"`
	Duration      *float64        `json:"duration_ms,omitzero"`
	Error         json.RawMessage `json:"error,omitzero"`
}

func (s *sentry) encodeTransaction(e *delivery.Event) []byte {
	if !s.cfg.EnableTracing && !s.isMCPSpan(e) {
		return nil
	}
	p := s.newPayload(e, "transaction", partTransaction)
	start, end := e.Interval()
	p.Start, p.Timestamp = seconds(start), seconds(end)
	switch trace := &p.Contexts.Trace; {
	case s.isMCPSpan(e):
		trace.Status, trace.Data = mcpStatus(e), mcpAttributes(e)
	case e.Failed():
		trace.Status = statusInternalError
	default:
		trace.Status = statusOK
	}
	return delivery.Marshal(p)
}

func (s *sentry) encodeError(e *delivery.Event) []byte {
	if !e.Failed() {
		return nil
	}
	p := s.newPayload(e, "event", partError)
	_, end := e.Interval()
	p.Timestamp, p.Level = seconds(end), "error"
	p.Exception, p.Platform = exceptionsOf(e)
	p.Contexts.MCP = mcpContext{ResourceName: e.ResourceName, SessionID: e.SessionID, EventType: e.EventType, UserIntent: e.UserIntent}
	return delivery.Marshal(p)
}

func (s *sentry) newPayload(e *delivery.Event, kind string, part delivery.Part) payload {
	trace, span := e.TraceIDs()
	p := payload{
		Type: kind, EventID: eventID(e, part), Environment: s.cfg.Environment, Release: s.cfg.Release,
		Transaction: title(e, " - "), Tags: s.tags(e),
		Extra: extra{
			SessionID: e.SessionID, ProjectID: e.ProjectID, UserIntent: e.UserIntent, ActorName: e.IdentifyActorName,
			ServerVersion: e.ServerVersion, ClientVersion: e.ClientVersion, Duration: e.Milliseconds(), Error: e.Error,
		},
	}
	p.Contexts.Trace = traceContext{TraceID: hex.EncodeToString(trace[:]), SpanID: hex.EncodeToString(span[:]), Op: eventType(e)}
	if parent, ok := event.ParseTraceParent(e.TraceParent); ok {
		p.Contexts.Trace.ParentSpanID = hex.EncodeToString(parent.SpanID[:])
	}
	if rawjson.Kind(e.Properties) == '{' {
		p.Contexts.AgentCat = e.Properties
	}
	if s.isMCPSpan(e) {
		p.nameAsMCPSpan(e)
	}
	return p
}

var notInTagKey = regexp.MustCompile(`[^\w.:-]`)

// tags returns tags that Sentry keeps: it drops one that is empty or long, or has a line feed.
func (s *sentry) tags(e *delivery.Event) map[string]string {
	tags := map[string]string{
		"source": "agentcat", "environment": s.cfg.Environment, "release": s.cfg.Release,
		"event_type": e.EventType, "resource": e.ResourceName,
		"server_name": e.ServerName, "client_name": e.ClientName, "actor_id": e.IdentifyActorGivenID,
	}
	for _, key := range slices.Sorted(maps.Keys(e.Tags)) {
		tags[runes.Cut("agentcat."+notInTagKey.ReplaceAllString(key, "_"), maxTagLength)] = e.Tags[key]
	}
	maps.DeleteFunc(tags, func(_, value string) bool { return value == "" })
	for key, value := range tags {
		tags[key] = runes.Cut(strings.ReplaceAll(value, "\n", " "), maxTagLength)
	}
	return tags
}

// eventID starts with the span's ID, as in the SDKs. The rest is derived, so that Sentry discards a repeat.
func eventID(e *delivery.Event, part delivery.Part) string {
	_, span := e.TraceIDs()
	if part == partLog {
		return strings.Repeat(hex.EncodeToString(span[:]), 2)
	}
	sum := sha256.Sum256(append([]byte(e.ID), byte(part)))
	return hex.EncodeToString(append(span[:], sum[:8]...))
}

func eventType(e *delivery.Event) string { return cmp.Or(e.EventType, "mcp.event") }

func title(e *delivery.Event, separator string) string {
	if e.ResourceName == "" {
		return eventType(e)
	}
	return eventType(e) + separator + e.ResourceName
}

func seconds(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
