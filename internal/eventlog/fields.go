package eventlog

import (
	"encoding/json"

	"github.com/otelcol-agentcat/collector/internal/event"
)

// column ties an attribute to the field of a record that it holds.
type column[T any] struct {
	key string
	at  func(*event.Record) *T
}

var texts = []column[string]{
	{AttrEventID, func(r *event.Record) *string { return &r.ID }},
	{AttrProjectID, func(r *event.Record) *string { return &r.ProjectID }},
	{AttrSessionID, func(r *event.Record) *string { return &r.SessionID }},
	{AttrIntent, func(r *event.Record) *string { return &r.UserIntent }},
	{AttrUserID, func(r *event.Record) *string { return &r.IdentifyActorGivenID }},
	{AttrUserName, func(r *event.Record) *string { return &r.IdentifyActorName }},
	{AttrClientAddress, func(r *event.Record) *string { return &r.IPAddress }},
	{AttrServerName, func(r *event.Record) *string { return &r.ServerName }},
	{AttrServerVersion, func(r *event.Record) *string { return &r.ServerVersion }},
	{AttrClientName, func(r *event.Record) *string { return &r.ClientName }},
	{AttrClientVersion, func(r *event.Record) *string { return &r.ClientVersion }},
	{AttrSDKLanguage, func(r *event.Record) *string { return &r.SDKLanguage }},
	{AttrSDKVersion, func(r *event.Record) *string { return &r.AgentCatVersion }},
	{AttrMCPCatVersion, func(r *event.Record) *string { return &r.MCPCatVersion }},
	{AttrActorID, func(r *event.Record) *string { return &r.ActorID }},
	{AttrLegacyEventID, func(r *event.Record) *string { return &r.EventID }},
	{AttrSessionKey, func(r *event.Record) *string { return &r.SessionKey }},
	{AttrMethod, func(r *event.Record) *string { return &r.Method }},
	{AttrProtocolVersion, func(r *event.Record) *string { return &r.ProtocolVersion }},
	{AttrTransportSession, func(r *event.Record) *string { return &r.TransportSession }},
	{AttrRequestID, func(r *event.Record) *string { return &r.RequestID }},
	{AttrStatusCode, func(r *event.Record) *string { return &r.StatusCode }},
	{AttrErrorType, func(r *event.Record) *string { return &r.ErrorType }},
	{AttrTransport, func(r *event.Record) *string { return &r.Transport }},
	{AttrNetworkProtocol, func(r *event.Record) *string { return &r.NetworkProtocol }},
	{AttrNetworkProtocolVersion, func(r *event.Record) *string { return &r.NetworkProtocolVersion }},
	{AttrTraceParent, func(r *event.Record) *string { return &r.TraceParent }},
	{AttrTraceState, func(r *event.Record) *string { return &r.TraceState }},
	{AttrTraceLink, func(r *event.Record) *string { return &r.TraceLink }},
	{AttrOrigin, func(r *event.Record) *string { return &r.Origin }},
}

var payloads = []column[json.RawMessage]{
	{AttrParameters, func(r *event.Record) *json.RawMessage { return &r.Parameters }},
	{AttrResponse, func(r *event.Record) *json.RawMessage { return &r.Response }},
	{AttrError, func(r *event.Record) *json.RawMessage { return &r.Error }},
	{AttrProperties, func(r *event.Record) *json.RawMessage { return &r.Properties }},
	{AttrUserData, func(r *event.Record) *json.RawMessage { return &r.IdentifyData }},
	{AttrExtra, func(r *event.Record) *json.RawMessage { return &r.Extra }},
	{AttrServerInfo, func(r *event.Record) *json.RawMessage { return &r.ServerInfo }},
}

var counts = []column[*int32]{
	{AttrInputTokens, func(r *event.Record) **int32 { return &r.InputTokens }},
	{AttrOutputTokens, func(r *event.Record) **int32 { return &r.OutputTokens }},
}

// ResourceAttr returns the attribute that holds the resource name of an MCP method.
func ResourceAttr(method string) string {
	switch method {
	case "tools/call":
		return AttrToolName
	case "prompts/get":
		return AttrPromptName
	case "resources/read", "resources/subscribe", "resources/unsubscribe":
		return AttrResourceURI
	}
	return AttrResourceName
}
