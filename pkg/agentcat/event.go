package agentcat

import (
	"encoding/json"
	"time"
)

// Event types that AgentCat's SDKs send. The set is open: any MCP method after "mcp:" is a type too.
const (
	EventTypeToolCall = "mcp:tools/call"
	EventTypeIdentify = "agentcat:identify"
	EventTypeCustom   = "agentcat:custom"
)

// Event is one thing that happened at an MCP server.
//
// Its JSON form is the body that the AgentCat API takes. Payloads are raw JSON, so
// that key order and large integers survive. Empty and nil fields are not sent.
type Event struct {
	// ID makes a retry harmless: the API keeps the first event with a given ID.
	ID        string
	ProjectID string
	// SessionID groups the events of one task. Empty means no session, and is sent as null.
	SessionID string
	EventType string
	Timestamp time.Time
	// Duration is sent as whole milliseconds.
	Duration *time.Duration

	// ResourceName is the tool or prompt name, or the resource URI.
	ResourceName string
	Parameters   json.RawMessage
	Response     json.RawMessage
	// UserIntent is the agent's own account of why it made the call.
	UserIntent   string
	InputTokens  *int32
	OutputTokens *int32

	IsError *bool
	// Error normally has the shape of [ErrorData]; custom events may carry any value.
	// [Event.ErrorData] and [Event.SetError] read and write it.
	Error json.RawMessage

	IdentifyActorGivenID string
	IdentifyActorName    string
	// IdentifyData describes the user. The TypeScript SDK also calls it identifyActorData.
	IdentifyData json.RawMessage
	IPAddress    string

	// Tags are indexed, and limited: see [ValidateTags].
	Tags       map[string]string
	Properties json.RawMessage

	ServerName      string
	ServerVersion   string
	ClientName      string
	ClientVersion   string
	SDKLanguage     string
	AgentCatVersion string

	// ActorID, EventID and MCPCatVersion are sent by older SDKs.
	ActorID       string
	EventID       string
	MCPCatVersion string

	// Extra is an object of further top-level members. Those with the name of a field above are not sent.
	Extra json.RawMessage
}

// Failed reports whether the event is marked as an error.
func (e *Event) Failed() bool {
	return e.IsError != nil && *e.IsError
}
