// Package event defines what travels through the pipeline: an AgentCat event and
// the facts about it that stay on our side. It imports no collector package.
package event

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// TypeServerInfo marks a record that holds a server's description instead of an event.
const TypeServerInfo = "agentcat:server_info"

// Record is an event with its facts. Each of its fields has a row in table.go.
type Record struct {
	agentcat.Event
	Facts
	// ServerInfo is the body of a server-info post.
	ServerInfo json.RawMessage
	// OwnTools, beside ServerInfo, is an array of {"bytes":N,"tool":{…}}: each tool as the
	// server defines it, before injection, and its size as listed. It never reaches AgentCat.
	OwnTools json.RawMessage
	// Redactions list what was masked, each as a kind, " at " and a path. They never reach AgentCat.
	Redactions []string
	// Credentials name the secrets among them, as in "GitHub token at user_intent". They never reach AgentCat either.
	Credentials []string
}

// MCPMethod returns the record's MCP method, or "" for an event that is not an MCP request.
func (r *Record) MCPMethod() string {
	if method, ok := strings.CutPrefix(r.EventType, "mcp:"); ok && r.Method == "" {
		return method
	}
	return r.Method
}

// IsTaskOutcome reports whether the record says how a task ended. The call that created the task has a record of its own.
func (r *Record) IsTaskOutcome() bool {
	status := r.Tags[TagTask]
	return r.MCPMethod() != MethodToolCall && (status == TaskCompleted || status == TaskFailed || status == TaskCancelled)
}

// NamesTool reports whether ResourceName is the name of a tool.
func (r *Record) NamesTool() bool { return r.MCPMethod() == MethodToolCall || r.IsTaskOutcome() }

// The MCP methods whose ResourceName is a name that the server chose, and not a URI or free text.
const (
	MethodToolCall  = "tools/call"
	MethodPromptGet = "prompts/get"
)

// Interval returns when the call started and ended.
func (r *Record) Interval() (start, end time.Time) {
	var duration time.Duration
	if r.Duration != nil {
		duration = max(*r.Duration, 0)
	}
	// AgentCat's Go SDK dates a call by its end, and every other sender by its start.
	if r.SDKLanguage == "Go" && strings.HasPrefix(r.EventType, "mcp:") {
		return r.Timestamp.Add(-duration), r.Timestamp
	}
	return r.Timestamp, r.Timestamp.Add(duration)
}

// Facts are what OpenTelemetry's MCP conventions record and the AgentCat API has no field for.
// Each is empty when it is not known.
type Facts struct {
	// SessionKey is a hook's raw value, from which the processor derives the session.
	SessionKey      string
	Method          string
	ProtocolVersion string
	// TransportSession is the Mcp-Session-Id, not AgentCat's session.
	TransportSession string
	RequestID        string
	// StatusCode is the code of a JSON-RPC error.
	StatusCode string
	// ErrorType is set only for failures that are not the caller's fault.
	ErrorType string
	// Transport is "tcp" or "pipe".
	Transport string
	// NetworkProtocol and NetworkProtocolVersion are, for example, "http" and "1.1".
	NetworkProtocol        string
	NetworkProtocolVersion string
	// TraceParent and TraceState are the caller's context: that of _meta, else that of the HTTP request.
	TraceParent string
	TraceState  string
	// TraceLink is an HTTP traceparent that came beside one in _meta.
	TraceLink string
	// CallID is shared by the rounds of one multi-round-trip call, and by a task's creation and its outcome.
	// It is opaque, and every replica derives the same.
	CallID string
	// Origin is OriginSpan for an event that was made from a span.
	Origin string
}

// OriginSpan marks an event that must not become a span again.
const OriginSpan = "span"

// Tags that tracking sets. agentcat.IsReservedTag knows each of them.
const (
	TagSessionSource   = "agentcat_session_id_source"
	TagAgentID         = "agentcat_agent_id"
	TagAgentIDSource   = "agentcat_agent_id_source"
	TagProtocolVersion = "agentcat_protocol_version"
	TagMRTR            = "agentcat_mrtr"
	TagHeaderMismatch  = "agentcat_header_mismatch"
	TagPayloadOmitted  = "agentcat_payload_omitted"
	TagTask            = "agentcat_task"
)

// Values of TagTask.
const (
	TaskCreated   = "created"
	TaskCompleted = "completed"
	TaskFailed    = "failed"
	TaskCancelled = "cancelled"
)

// Values of TagSessionSource.
const (
	SessionMinted   = "minted"
	SessionSupplied = "supplied"
	SessionHook     = "hook"
	SessionInvalid  = "invalid"
	SessionForeign  = "foreign"
)

// ErrorTypeTool is the ErrorType of a result with isError.
const ErrorTypeTool = "tool_error"

// Types of the error of a handshake that no server answered.
const (
	// ErrorStartFailed is for a command that is missing, or that exits before its first answer.
	ErrorStartFailed = "start_failed"
	// ErrorUnreachable is for an upstream to which there is no connection.
	ErrorUnreachable = "upstream_unreachable"
)

// ErrorTypeOf returns the ErrorType of a JSON-RPC error code: the code, unless the caller is at fault.
func ErrorTypeOf(code string) string {
	switch code {
	case "-32700", "-32600", "-32601", "-32602", "-32002":
		return ""
	}
	return code
}

// SetTraceContext records the caller's context, given the traceparent and tracestate of _meta and of HTTP.
// What a later version appends to a traceparent is left out: it is the caller's free text.
func (f *Facts) SetTraceContext(metaParent, metaState, httpParent, httpState string) {
	meta, inMeta := ParseTraceParent(metaParent)
	http, inHTTP := ParseTraceParent(httpParent)
	switch {
	case inMeta:
		f.TraceParent, f.TraceState = metaParent[:traceParentLength], metaState
		if inHTTP && (http.TraceID != meta.TraceID || http.SpanID != meta.SpanID) {
			f.TraceLink = httpParent[:traceParentLength]
		}
	case inHTTP:
		f.TraceParent, f.TraceState = httpParent[:traceParentLength], httpState
	}
}
