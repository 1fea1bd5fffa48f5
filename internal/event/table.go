package event

import (
	"encoding/json"
	"time"
)

// This file is the one table of a record's fields. Log records, the facts on the wire, redaction and the fit to
// the API's columns all follow from it. A row has no keys, so that one without a class does not compile.
// Disk queues and event files hold these names and attributes, so a released one must stay readable.
//
// The columns are those of [Field]: Name, Place, Attr, Class, Limit, Width, Of.

// MaxName is the width of the API's columns for names, in characters.
const MaxName = 255

// MaxRedactions is how many entries each of a record's Lists keeps.
const MaxRedactions = 64

const (
	idWidth    = 31
	shortWidth = 50
	// payloadWidth bounds each of the four fields that the API never shrinks, so that together they stay
	// under the 1 MiB above which it loses an event. It replaces the other payloads itself.
	payloadWidth = 240 << 10
	// intentWidth allows for the 6 bytes that a character can take in JSON.
	intentWidth = payloadWidth / 6
)

// Texts are the fields that hold a string.
var Texts = []TextField{
	{"id", InBody, "agentcat.event.id", ClassSystem, 0, idWidth, func(r *Record) *string { return &r.ID }},
	{"project_id", InBody, "agentcat.project.id", ClassSystem, 0, 0, func(r *Record) *string { return &r.ProjectID }},
	{"session_id", InBody, "session.id", ClassSession, MaxName, idWidth, func(r *Record) *string { return &r.SessionID }},
	{"event_type", InBody, "", ClassSystem, 0, shortWidth, func(r *Record) *string { return &r.EventType }},
	{"user_intent", InBody, "agentcat.intent", ClassText, 2048, intentWidth, func(r *Record) *string { return &r.UserIntent }},
	{"resource_name", InBody, "", ClassResource, MaxName, MaxName, func(r *Record) *string { return &r.ResourceName }},
	{"identify_actor_given_id", InBody, "user.id", ClassIdentity, MaxName, MaxName, func(r *Record) *string { return &r.IdentifyActorGivenID }},
	{"identify_actor_name", InBody, "user.full_name", ClassIdentity, MaxName, MaxName, func(r *Record) *string { return &r.IdentifyActorName }},
	{"ip_address", InBody, "client.address", ClassAddress, MaxName, 0, func(r *Record) *string { return &r.IPAddress }},
	{"server_name", InBody, "mcp.server.name", ClassName, MaxName, MaxName, func(r *Record) *string { return &r.ServerName }},
	{"server_version", InBody, "mcp.server.version", ClassName, MaxName, shortWidth, func(r *Record) *string { return &r.ServerVersion }},
	{"client_name", InBody, "mcp.client.name", ClassName, MaxName, MaxName, func(r *Record) *string { return &r.ClientName }},
	{"client_version", InBody, "mcp.client.version", ClassName, MaxName, shortWidth, func(r *Record) *string { return &r.ClientVersion }},
	{"sdk_language", InBody, "agentcat.sdk.language", ClassText, MaxName, shortWidth, func(r *Record) *string { return &r.SDKLanguage }},
	{"agentcat_version", InBody, "agentcat.sdk.version", ClassText, MaxName, shortWidth, func(r *Record) *string { return &r.AgentCatVersion }},
	{"mcpcat_version", InBody, "agentcat.mcpcat_version", ClassText, MaxName, shortWidth, func(r *Record) *string { return &r.MCPCatVersion }},
	{"actor_id", InBody, "agentcat.actor_id", ClassIdentity, MaxName, MaxName, func(r *Record) *string { return &r.ActorID }},
	{"event_id", InBody, "agentcat.legacy_event_id", ClassText, MaxName, 0, func(r *Record) *string { return &r.EventID }},
	{"session_key", InFacts, "agentcat.session.key", ClassSessionKey, 0, 0, func(r *Record) *string { return &r.SessionKey }},
	{"method", InFacts, "mcp.method.name", ClassName, MaxName, 0, func(r *Record) *string { return &r.Method }},
	{"protocol_version", InFacts, "mcp.protocol.version", ClassText, MaxName, 0, func(r *Record) *string { return &r.ProtocolVersion }},
	{"transport_session", InFacts, "mcp.session.id", ClassText, MaxName, 0, func(r *Record) *string { return &r.TransportSession }},
	{"request_id", InFacts, "jsonrpc.request.id", ClassText, MaxName, 0, func(r *Record) *string { return &r.RequestID }},
	{"status_code", InFacts, "rpc.response.status_code", ClassText, MaxName, 0, func(r *Record) *string { return &r.StatusCode }},
	{"error_type", InFacts, "error.type", ClassText, MaxName, 0, func(r *Record) *string { return &r.ErrorType }},
	{"transport", InFacts, "network.transport", ClassText, MaxName, 0, func(r *Record) *string { return &r.Transport }},
	{"network_protocol", InFacts, "network.protocol.name", ClassText, MaxName, 0, func(r *Record) *string { return &r.NetworkProtocol }},
	{"network_protocol_version", InFacts, "network.protocol.version", ClassText, MaxName, 0, func(r *Record) *string { return &r.NetworkProtocolVersion }},
	{"traceparent", InFacts, "agentcat.trace.parent", ClassTraceParent, 0, 0, func(r *Record) *string { return &r.TraceParent }},
	{"tracestate", InFacts, "agentcat.trace.state", ClassTraceState, 512, 0, func(r *Record) *string { return &r.TraceState }},
	{"trace_link", InFacts, "agentcat.trace.link", ClassTraceParent, 0, 0, func(r *Record) *string { return &r.TraceLink }},
	{"call_id", InFacts, "agentcat.call.id", ClassOpaqueID, MaxName, 0, func(r *Record) *string { return &r.CallID }},
	{"origin", Nowhere, "agentcat.origin", ClassOrigin, 0, 0, func(r *Record) *string { return &r.Origin }},
}

// Payloads are the fields that hold JSON.
var Payloads = []PayloadField{
	{"parameters", InBody, "agentcat.parameters", ClassRequest, 0, 0, func(r *Record) *json.RawMessage { return &r.Parameters }},
	{"response", InBody, "agentcat.response", ClassResult, 0, 0, func(r *Record) *json.RawMessage { return &r.Response }},
	{"error", InBody, "agentcat.error", ClassError, 0, 0, func(r *Record) *json.RawMessage { return &r.Error }},
	{"properties", InBody, "agentcat.properties", ClassJSON, 0, payloadWidth, func(r *Record) *json.RawMessage { return &r.Properties }},
	{"identify_data", InBody, "agentcat.user.data", ClassUserData, 0, payloadWidth, func(r *Record) *json.RawMessage { return &r.IdentifyData }},
	{"extra", InBody, "agentcat.extra", ClassMembers, 0, payloadWidth, func(r *Record) *json.RawMessage { return &r.Extra }},
	{"server_info", InFacts, "agentcat.server_info", ClassServerInfo, 0, 0, func(r *Record) *json.RawMessage { return &r.ServerInfo }},
	{"own_tools", InFacts, "agentcat.server_info.own_tools", ClassOwnTools, 0, 0, func(r *Record) *json.RawMessage { return &r.OwnTools }},
}

// Counts are the fields that hold a number.
var Counts = []Field[*int32]{
	{"input_tokens", InBody, "agentcat.input_tokens", ClassSystem, 0, 0, func(r *Record) **int32 { return &r.InputTokens }},
	{"output_tokens", InBody, "agentcat.output_tokens", ClassSystem, 0, 0, func(r *Record) **int32 { return &r.OutputTokens }},
}

// The fields that are each the only one of their type.
var (
	Timestamp = Field[time.Time]{"timestamp", InBody, "", ClassSystem, 0, 0, func(r *Record) *time.Time { return &r.Timestamp }}
	Duration  = Field[*time.Duration]{"duration", InBody, "agentcat.duration_ms", ClassSystem, 0, 0, func(r *Record) **time.Duration { return &r.Duration }}
	IsError   = Field[*bool]{"is_error", InBody, "agentcat.is_error", ClassSystem, 0, 0, func(r *Record) **bool { return &r.IsError }}
	// Tags has an attribute for each tag, whose key follows Attr.
	Tags = Field[map[string]string]{"tags", InBody, "agentcat.tag.", ClassTags, 0, 0, func(r *Record) *map[string]string { return &r.Tags }}
)

// Lists are the fields that say what was masked.
var Lists = []Field[[]string]{
	{"redactions", InFacts, "agentcat.redactions", ClassRedactions, 0, 0, func(r *Record) *[]string { return &r.Redactions }},
	{"credentials", InFacts, "agentcat.masked_credentials", ClassRedactions, 0, 0, func(r *Record) *[]string { return &r.Credentials }},
}
