package mcpspanconnector

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-agentcat/collector/connector/mcpspanconnector/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

var callTime = time.Date(2026, 7, 28, 12, 0, 0, 0, time.UTC)

func toolCall() *event.Record {
	return &event.Record{Event: agentcat.Event{
		ID: "evt_x", SessionID: "ses_x", EventType: agentcat.EventTypeToolCall, ResourceName: "find_order",
		Timestamp: callTime, Duration: new(1500 * time.Microsecond), ServerName: "orders",
	}}
}

// toTraces runs the connector from start to shutdown.
func toTraces(t *testing.T, cfg *Config, logs plog.Logs) []ptrace.Traces {
	t.Helper()
	sink := new(consumertest.TracesSink)
	c, err := NewFactory().CreateLogsToTraces(t.Context(), connectortest.NewNopSettings(metadata.Type), cfg, sink)
	require.NoError(t, err)
	require.NoError(t, c.Start(t.Context(), componenttest.NewNopHost()))
	logs.MarkReadOnly()
	require.NoError(t, c.ConsumeLogs(t.Context(), logs))
	require.NoError(t, c.Shutdown(t.Context()))
	return sink.AllTraces()
}

func onlySpan(t *testing.T, batches []ptrace.Traces) ptrace.Span {
	t.Helper()
	require.Len(t, batches, 1)
	require.Equal(t, 1, batches[0].SpanCount())
	return batches[0].ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
}

func spanOf(t *testing.T, r *event.Record) ptrace.Span {
	t.Helper()
	return onlySpan(t, toTraces(t, &Config{}, eventlog.ToLogs(r)))
}

func TestSpanFollowsTheConventions(t *testing.T) {
	r := toolCall()
	r.UserIntent, r.IdentifyActorGivenID, r.Tags = "why", "u-17", map[string]string{"env": "prod"}
	r.Parameters, r.Response, r.IdentifyData, r.Extra = []byte(`{"arguments":{}}`), []byte(`{}`), []byte(`{}`), []byte(`{"x":1}`)
	r.Facts = event.Facts{SessionKey: "raw", RequestID: "7", ProtocolVersion: "2026-07-28", Transport: "tcp"}
	logs := eventlog.ToLogs(r)
	for resource, lr := range eventlog.All(logs) {
		resource.Attributes().PutStr("k8s.pod.name", "p")
		lr.Attributes().PutStr("team", "checkout")
		lr.Attributes().PutStr(eventlog.AttrRedactions, "parameters.x")
	}
	batches := toTraces(t, &Config{}, logs)
	span := onlySpan(t, batches)

	assert.Equal(t, map[string]any{"service.name": "orders", "k8s.pod.name": "p"}, batches[0].ResourceSpans().At(0).Resource().Attributes().AsRaw())
	assert.Equal(t, "tools/call find_order", span.Name())
	assert.Equal(t, ptrace.SpanKindServer, span.Kind())
	assert.Equal(t, "02b19846c7934e219c6e21962a7d2de5", span.TraceID().String())
	assert.Equal(t, "e312c905e6a8c0b2", span.SpanID().String())
	assert.True(t, span.ParentSpanID().IsEmpty())
	assert.Equal(t, callTime, span.StartTimestamp().AsTime())
	assert.Equal(t, callTime.Add(1500*time.Microsecond), span.EndTimestamp().AsTime())
	assert.Equal(t, ptrace.StatusCodeUnset, span.Status().Code())
	assert.Equal(t, map[string]any{
		"mcp.method.name": "tools/call", "gen_ai.tool.name": "find_order", "gen_ai.operation.name": "execute_tool",
		"jsonrpc.request.id": "7", "mcp.protocol.version": "2026-07-28", "network.transport": "tcp", "mcp.server.name": "orders",
		"session.id": "ses_x", "agentcat.event.id": "evt_x", "agentcat.intent": "why", "user.id": "u-17",
		"agentcat.tag.env": "prod", "team": "checkout",
	}, span.Attributes().AsRaw())
}

func TestSpanNames(t *testing.T) {
	for eventType, want := range map[string]string{
		"mcp:prompts/get": "prompts/get find_order", "mcp:resources/read": "resources/read",
		"mcp:tools/list": "tools/list", agentcat.EventTypeCustom: "agentcat:custom",
	} {
		r := toolCall()
		r.EventType = eventType
		span := spanOf(t, r)
		assert.Equal(t, want, span.Name())
		assert.NotContains(t, span.Attributes().AsRaw(), "gen_ai.operation.name")
	}
}

func TestSpanStatus(t *testing.T) {
	for name, tc := range map[string]struct {
		eventType string
		facts     event.Facts
		errorType string
	}{
		"isError result":      {"mcp:tools/call", event.Facts{ErrorType: "tool_error"}, "tool_error"},
		"caller's fault":      {"mcp:tools/call", event.Facts{StatusCode: "-32602"}, ""},
		"server's fault":      {"mcp:tools/call", event.Facts{StatusCode: "-32603"}, "-32603"},
		"tool call, no facts": {"mcp:tools/call", event.Facts{}, "tool_error"},
		"custom event":        {agentcat.EventTypeCustom, event.Facts{}, "_OTHER"},
	} {
		t.Run(name, func(t *testing.T) {
			r := toolCall()
			r.EventType, r.Facts = tc.eventType, tc.facts
			r.SetError(agentcat.ErrorData{Message: "boom"})
			span, want := spanOf(t, r), ptrace.NewStatus()
			if tc.errorType != "" {
				want.SetCode(ptrace.StatusCodeError)
				want.SetMessage("boom")
			}
			assert.Equal(t, tc.errorType, eventlog.Text(span.Attributes(), "error.type"))
			assert.Equal(t, want.Code(), span.Status().Code())
			assert.Equal(t, want.Message(), span.Status().Message())
		})
	}
}

func TestSpanJoinsTheCallersTrace(t *testing.T) {
	r := toolCall()
	r.SetTraceContext("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00", "vendor=a", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01", "")
	span := spanOf(t, r)
	assert.Equal(t, "0af7651916cd43dd8448eb211c80319c", span.TraceID().String())
	assert.Equal(t, "b7ad6b7169203331", span.ParentSpanID().String())
	assert.Equal(t, "vendor=a", span.TraceState().AsRaw())
	assert.Equal(t, uint32(0x301), span.Flags())
	require.Equal(t, 1, span.Links().Len())
	assert.Equal(t, "4bf92f3577b34da6a3ce929d0e0e4736", span.Links().At(0).TraceID().String())
	assert.Equal(t, "00f067aa0ba902b7", span.Links().At(0).SpanID().String())
}

func TestTraceStateLosesTheSamplingThreshold(t *testing.T) {
	for state, want := range map[string]string{
		"": "", "a=1,b=2": "a=1,b=2", "ot=th:c": "", "a=1,ot=th:c;rv:6e6d1a75832a2f": "ot=rv:6e6d1a75832a2f,a=1", "no state\n": "",
	} {
		assert.Equal(t, want, withoutThreshold(state), state)
	}
}

func TestGoSDKDatesACallByItsEnd(t *testing.T) {
	r := toolCall()
	r.SDKLanguage = "Go"
	assert.Equal(t, callTime, spanOf(t, r).EndTimestamp().AsTime())
}

func TestCapturePayloads(t *testing.T) {
	const arguments, result = `{"z":9007199254740993,"a":1}`, `{"content":[]}`
	for _, parameters := range []string{`{"request":{"params":{"arguments":` + arguments + `}}}`, `{"name":"n","arguments":` + arguments + `}`} {
		for failed, wantResult := range map[bool]string{false: result, true: ""} {
			r := toolCall()
			r.Parameters, r.Response, r.IsError = []byte(parameters), []byte(result), &failed
			attrs := onlySpan(t, toTraces(t, &Config{CapturePayloads: true}, eventlog.ToLogs(r))).Attributes()
			assert.Equal(t, arguments, eventlog.Text(attrs, "gen_ai.tool.call.arguments"))
			assert.Equal(t, wantResult, eventlog.Text(attrs, "gen_ai.tool.call.result"))
		}
	}
}

func TestRecordsThatGiveNoSpan(t *testing.T) {
	info := toolCall()
	info.EventType = event.TypeServerInfo
	logs := eventlog.ToLogs(info)
	logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().AppendEmpty().Body().SetStr("an application's log")
	assert.Empty(t, toTraces(t, &Config{}, logs))
}

func TestTaskOutcomeIsNoCallOfItsTool(t *testing.T) {
	r := toolCall()
	r.EventType, r.Tags = "mcp:tasks/result", map[string]string{event.TagTask: event.TaskCompleted}
	logs := eventlog.ToLogs(r)
	for _, lr := range eventlog.All(logs) {
		assert.Equal(t, "find_order", lr.Attributes().AsRaw()[eventlog.AttrToolName], "conditions about the tool cover the record")
	}
	attrs := onlySpan(t, toTraces(t, &Config{}, logs)).Attributes().AsRaw()
	assert.Equal(t, []any{"tasks/result", "find_order", nil, nil},
		[]any{attrs[eventlog.AttrMethod], attrs[eventlog.AttrResourceName], attrs[eventlog.AttrToolName], attrs[eventlog.AttrOperationName]})
}
