package agentcatsentryexporter

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/deliverytest"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin/vendors"
)

const mcpAnalytics = "mcp_analytics: true\n"

func deliver(t *testing.T, yaml string, records ...*event.Record) *vendors.Sentry {
	s, rig := start(t, yaml)
	rig.Send(records...)
	rig.Settle(len(records))
	return s
}

func traceOf(t *testing.T, payloads []vendors.JSON) rawjson.Object {
	require.Len(t, payloads, 1)
	trace, _ := rawjson.ParseObject(rawjson.Get(payloads[0], "contexts", "trace"))
	return trace
}

func TestMCPAnalyticsPayloads(t *testing.T) {
	record := deliverytest.FailedCall(newYear)
	record.Facts = event.Facts{
		ProtocolVersion: "2025-11-25", TransportSession: "s-1", RequestID: "7", ErrorType: event.ErrorTypeTool, CallID: "call_1",
		Transport: "tcp", NetworkProtocol: "http", NetworkProtocolVersion: "1.1",
	}
	s := deliver(t, mcpAnalytics+tracing, record, record)

	const span = `"trace_id": "02b19846c7934e219c6e21962a7d2de5", "span_id": "e312c905e6a8c0b2", "op": "mcp.server", "origin": "auto.function.agentcat"`
	assert.JSONEq(t, `{`+span+`, "status": "internal_error", "data": {
		"mcp.method.name": "tools/call", "mcp.tool.name": "refund", "gen_ai.tool.name": "refund", "error.type": "tool_error",
		"mcp.request.id": "7", "jsonrpc.request.id": "7", "mcp.session.id": "s-1", "mcp.protocol.version": "2025-11-25",
		"mcp.client.name": "agent", "mcp.client.version": "2.0", "mcp.server.name": "orders", "mcp.server.version": "1.4.0",
		"mcp.transport": "http", "network.transport": "tcp", "network.protocol.name": "http", "network.protocol.version": "1.1",
		"agentcat.session.id": "ses_x", "agentcat.call.id": "call_1", "agentcat.intent": "Undo a double charge"
	}}`, string(traceOf(t, s.Transactions()).Raw))
	assert.JSONEq(t, `{`+span+`}`, string(traceOf(t, s.Errors()).Raw))
	for _, payload := range append(s.Transactions(), s.Errors()...) {
		assert.Contains(t, string(payload), `"transaction":"tools/call refund","transaction_info":{"source":"route"},"user":{"id":"u-17"}`)
	}
	assert.NotContains(t, s.Traffic(), "9007199254740993", "arguments are not sent")
	assert.Equal(t, deliver(t, "", record).Logs()[0], s.Logs()[0])
}

func TestMCPAnalyticsTables(t *testing.T) {
	var records []*event.Record
	for _, c := range []struct{ eventType, resource, tag, value string }{
		{"mcp:initialize", "Unknown", "", ""},
		{"mcp:tools/list", "", "", ""},
		{"mcp:tools/call", "pay", event.TagMRTR, "input_required"},
		{"mcp:tools/call", "pay", event.TagMRTR, "continuation"},
		{"mcp:tools/call", "export", event.TagTask, event.TaskCreated},
		{"mcp:tasks/result", "export", event.TagTask, event.TaskCompleted},
		{"mcp:tools/call", "get_more_tools", "", ""},
		{"mcp:resources/read", "orders://1", "", ""},
		{"mcp:prompts/get", "greet", "", ""},
		{"agentcat:custom", "feedback", "", ""},
		{"agentcat:identify", "", "", ""},
	} {
		record := deliverytest.Calls(c.resource, 1)[0]
		record.EventType = c.eventType
		if c.tag != "" {
			record.Tags = map[string]string{c.tag: c.value}
		}
		records = append(records, record)
	}
	one, two := vendors.Row{Calls: 1}, vendors.Row{Calls: 2}
	for yaml, transactions := range map[string]int{mcpAnalytics: len(records) - 2, mcpAnalytics + tracing: len(records)} {
		s := deliver(t, yaml, records...)
		assert.Len(t, s.Transactions(), transactions)
		assert.Len(t, s.Logs(), len(records))
		assert.Equal(t, map[string]vendors.Row{
			"initialize": one, "tools/list": one, "tools/call pay": two, "tools/call export": one, "tasks/result export": one,
			"tools/call get_more_tools": one, "resources/read": one, "prompts/get greet": one,
		}, s.MCPTable("span.description"))
		assert.Equal(t, map[string]vendors.Row{"pay": two, "export": one, "get_more_tools": one}, s.MCPTable("mcp.tool.name"))
		assert.Equal(t, map[string]vendors.Row{"orders://1": one}, s.MCPTable("mcp.resource.uri"))
		assert.Equal(t, map[string]vendors.Row{"greet": one}, s.MCPTable("mcp.prompt.name"))
		assert.NotContains(t, s.Traffic(), `"user"`)
	}
	assert.Empty(t, deliver(t, tracing, records...).MCPTable("span.description"))
}

func TestMCPAnalyticsStatus(t *testing.T) {
	for _, c := range []struct {
		eventType, failure          string
		facts                       event.Facts
		status, errorType, wantCode string
	}{
		{"mcp:tools/call", ``, event.Facts{}, "internal_error", "tool_error", ""},
		{"mcp:prompts/get", `"m"`, event.Facts{}, "internal_error", "_OTHER", ""},
		{"mcp:tools/call", `{}`, event.Facts{StatusCode: "-32602"}, "ok", "", "-32602"},
		{"mcp:tools/call", `{"code":-32602}`, event.Facts{}, "ok", "", "-32602"},
		{"mcp:tools/call", `{"code":-32603}`, event.Facts{}, "internal_error", "-32603", "-32603"},
		{"mcp:tools/call", `{}`, event.Facts{ErrorType: "upstream_unreachable"}, "internal_error", "upstream_unreachable", ""},
		{"mcp:tools/call", `{}`, event.Facts{ErrorType: "cancelled"}, "cancelled", "cancelled", ""},
	} {
		record := deliverytest.FailedCall(newYear)
		record.EventType, record.Error, record.Facts = c.eventType, []byte(c.failure), c.facts
		s := deliver(t, mcpAnalytics, record)
		trace := traceOf(t, s.Transactions())
		assert.Equal(t, c.status, trace.String("status"), c)
		assert.Equal(t, c.errorType, trace.Object("data").String("error.type"), c)
		assert.Equal(t, c.wantCode, trace.Object("data").String("rpc.response.status_code"), c)
		assert.Len(t, s.Errors(), 1)
	}
}

func TestMCPAnalyticsTransports(t *testing.T) {
	records := append(deliverytest.Calls("tool", 2), deliverytest.AwkwardCall())
	records[0].Transport = "pipe"
	records[1].Parameters = []byte(`{"extra":{"requestInfo":{"headers":{}}}}`)
	s := deliver(t, mcpAnalytics, records...)
	assert.Equal(t, map[string]vendors.Row{"stdio": {Calls: 1}, "http": {Calls: 1}}, s.MCPTable("mcp.transport"))
	assert.Equal(t, map[string]vendors.Row{"pipe": {Calls: 1}, "tcp": {Calls: 1}}, s.MCPTable("network.transport"))
	assert.Contains(t, s.MCPTable("mcp.tool.name"), records[2].ResourceName)
}
