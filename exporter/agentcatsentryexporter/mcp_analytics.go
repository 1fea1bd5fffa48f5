package agentcatsentryexporter

import (
	"cmp"
	"maps"
	"strconv"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Sentry makes a span of each transaction, with the trace context's data as its attributes. The queries that read them are in
// https://github.com/getsentry/sentry/tree/master/static/app/views/dashboards/utils/prebuiltConfigs/ai.

type transactionInfo struct {
	Source string `json:"source"`
}

type user struct {
	ID string `json:"id"`
}

// isMCPSpan leaves out custom and identify events, which would count as requests.
func (s *sentry) isMCPSpan(e *delivery.Event) bool { return s.cfg.MCPAnalytics && e.MCPMethod() != "" }

// nameAsMCPSpan applies to the error as well, so that Sentry shows it under its span's name.
func (p *payload) nameAsMCPSpan(e *delivery.Event) {
	// The source tells Sentry that the name is no URL, despite its slash.
	p.Transaction, p.Info.Source = eventlog.Summary(e.Record), "route"
	p.Contexts.Trace.Op, p.Contexts.Trace.Origin = "mcp.server", "auto.function.agentcat"
	p.User.ID = e.IdentifyActorGivenID
}

// mcpAttributes has Sentry's names, which do not move when OpenTelemetry's do. Where Sentry has two, it has both.
func mcpAttributes(e *delivery.Event) map[string]string {
	code, errorType := outcome(e)
	data := map[string]string{
		"mcp.method.name": e.MCPMethod(), "mcp.request.id": e.RequestID, "jsonrpc.request.id": e.RequestID,
		"mcp.client.name": e.ClientName, "mcp.client.version": e.ClientVersion,
		"mcp.server.name": e.ServerName, "mcp.server.version": e.ServerVersion,
		"mcp.session.id": e.TransportSession, "mcp.protocol.version": cmp.Or(e.ProtocolVersion, e.Tags[event.TagProtocolVersion]),
		"network.transport": e.Transport, "network.protocol.name": e.NetworkProtocol, "network.protocol.version": e.NetworkProtocolVersion,
		"rpc.response.status_code": code, "error.type": errorType,
		"agentcat.session.id": e.SessionID, "agentcat.call.id": e.CallID, "agentcat.intent": e.UserIntent,
	}
	switch {
	case e.Transport == "pipe":
		data["mcp.transport"] = "stdio"
	// An SDK names no transport, but records the headers of an HTTP request.
	case e.NetworkProtocol == "http" || rawjson.Present(rawjson.Get(e.Parameters, "extra", "requestInfo", "headers")):
		data["mcp.transport"], data["network.transport"], data["network.protocol.name"] = "http", cmp.Or(e.Transport, "tcp"), "http"
	}
	// A task's outcome gets no tool name, since its call has been counted.
	switch eventlog.ResourceAttr(e.MCPMethod()) {
	case eventlog.AttrToolName:
		data["mcp.tool.name"], data["gen_ai.tool.name"] = e.ResourceName, e.ResourceName
	case eventlog.AttrPromptName:
		data["mcp.prompt.name"], data["gen_ai.prompt.name"] = e.ResourceName, e.ResourceName
	case eventlog.AttrResourceURI:
		data["mcp.resource.uri"] = e.ResourceName
	}
	maps.DeleteFunc(data, func(_, value string) bool { return value == "" })
	return data
}

// outcome returns the code of a JSON-RPC error, and the type of a failure that is not the caller's fault.
func outcome(e *delivery.Event) (code, errorType string) {
	if !e.Failed() {
		return "", ""
	}
	r := *e.Record
	// An SDK has the code only in its error.
	if data := r.ErrorData(); r.StatusCode == "" && data != nil && data.Code != 0 {
		r.StatusCode = strconv.Itoa(data.Code)
	}
	return r.StatusCode, eventlog.ErrorType(&r)
}

// mcpStatus follows Sentry's own SDK. Its table of tools counts internal_error alone as errors.
func mcpStatus(e *delivery.Event) string {
	switch _, errorType := outcome(e); errorType {
	case "":
		return statusOK
	case "cancelled":
		return statusCancelled
	}
	return statusInternalError
}
