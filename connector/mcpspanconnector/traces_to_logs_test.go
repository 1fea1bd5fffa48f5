package mcpspanconnector

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-agentcat/collector/connector/mcpspanconnector/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// serverSpan returns an instrumented server's span of a tool call, with further attributes.
func serverSpan(t *testing.T, attrs map[string]any) (ptrace.Traces, ptrace.Span) {
	t.Helper()
	traces := ptrace.NewTraces()
	resource := traces.ResourceSpans().AppendEmpty()
	require.NoError(t, resource.Resource().Attributes().FromRaw(map[string]any{"service.name": "billing", "service.version": "2.0"}))
	span := resource.ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	span.SetName("tools/call refund")
	span.SetKind(ptrace.SpanKindServer)
	span.SetTraceID(pcommon.TraceID{1})
	span.SetSpanID(pcommon.SpanID{2})
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(callTime))
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(callTime.Add(time.Second)))
	require.NoError(t, span.Attributes().FromRaw(attrs))
	if _, ok := attrs["mcp.method.name"]; !ok {
		span.Attributes().PutStr("mcp.method.name", "tools/call")
	}
	return traces, span
}

func consumeTraces(t *testing.T, traces ptrace.Traces, next consumer.Logs) error {
	t.Helper()
	c, err := NewFactory().CreateTracesToLogs(t.Context(), connectortest.NewNopSettings(metadata.Type), &Config{ProjectID: "proj_1"}, next)
	require.NoError(t, err)
	traces.MarkReadOnly()
	return c.ConsumeTraces(t.Context(), traces)
}

func toLogs(t *testing.T, traces ptrace.Traces) []plog.Logs {
	t.Helper()
	sink := new(consumertest.LogsSink)
	require.NoError(t, consumeTraces(t, traces, sink))
	return sink.AllLogs()
}

func onlyRecord(t *testing.T, traces ptrace.Traces) plog.LogRecord {
	t.Helper()
	batches := toLogs(t, traces)
	require.Len(t, batches, 1)
	require.Equal(t, 1, batches[0].LogRecordCount())
	return batches[0].ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0)
}

func eventOf(t *testing.T, attrs map[string]any) *event.Record {
	t.Helper()
	traces, _ := serverSpan(t, attrs)
	return eventlog.Read(onlyRecord(t, traces))
}

func TestSpanBecomesAnEvent(t *testing.T) {
	traces, span := serverSpan(t, map[string]any{
		"gen_ai.tool.name": "refund", "mcp.session.id": "abc", "gen_ai.conversation.id": "c-1", "jsonrpc.request.id": 7,
		"user.id": "u-17", "agentcat.tag.env": "prod", "tenant": "acme", "agentcat.redacted": true, "gen_ai.tool.call.arguments": "{}",
	})
	lr := onlyRecord(t, traces)
	id := eventlog.Read(lr).ID
	assert.True(t, agentcat.ValidID(agentcat.PrefixEvent, id))
	assert.Equal(t, map[string]any{
		"agentcat.event.id": id, "agentcat.project.id": "proj_1", "agentcat.origin": "span", "agentcat.duration_ms": 1000.0,
		"agentcat.trace.parent": "00-01000000000000000000000000000000-0200000000000000-01",
		"mcp.method.name":       "tools/call", "gen_ai.tool.name": "refund", "mcp.session.id": "abc", "gen_ai.conversation.id": "c-1",
		"jsonrpc.request.id": "7", "user.id": "u-17", "agentcat.tag.env": "prod", "mcp.server.name": "billing", "mcp.server.version": "2.0",
		"tenant": "acme", "agentcat.parameters": `{"arguments":{}}`,
	}, lr.Attributes().AsRaw())
	assert.Equal(t, "mcp:tools/call", lr.EventName())
	assert.Equal(t, callTime, lr.Timestamp().AsTime())
	assert.Equal(t, span.TraceID(), lr.TraceID())
	assert.Equal(t, span.SpanID(), lr.SpanID())
}

func TestEventIDComesFromTheSpan(t *testing.T) {
	idOf := func(spanID pcommon.SpanID) string {
		traces, span := serverSpan(t, nil)
		span.SetSpanID(spanID)
		return eventlog.Read(onlyRecord(t, traces)).ID
	}
	ids := []string{idOf(pcommon.SpanID{1}), idOf(pcommon.SpanID{1}), idOf(pcommon.SpanID{2}), idOf(pcommon.SpanID{}), idOf(pcommon.SpanID{})}
	assert.Equal(t, ids[0], ids[1])
	assert.NotEqual(t, ids[0], ids[2])
	assert.NotEqual(t, ids[3], ids[4], "spans without an ID are not one event")
}

func TestSpanMayNameItsToolProjectAndSession(t *testing.T) {
	assert.Equal(t, "refund", eventOf(t, nil).ResourceName, "from the span's name")
	assert.Equal(t, "proj_2", eventOf(t, map[string]any{"agentcat.project.id": "proj_2"}).ProjectID)

	ours := agentcat.NewID(agentcat.PrefixSession)
	assert.Equal(t, ours, eventOf(t, map[string]any{"session.id": ours}).SessionID)
	r := eventOf(t, map[string]any{"session.id": "11111111-2222-3333-4444-555555555555"})
	assert.Empty(t, r.SessionID)
	assert.Equal(t, "11111111-2222-3333-4444-555555555555", r.SessionKey)
}

func TestSpanWithBrokenTimes(t *testing.T) {
	traces, span := serverSpan(t, nil)
	span.SetStartTimestamp(0)
	r := eventlog.Read(onlyRecord(t, traces))
	assert.Equal(t, callTime.Add(time.Second), r.Timestamp)
	assert.Nil(t, r.Duration)

	traces, span = serverSpan(t, nil)
	span.SetEndTimestamp(1)
	assert.Nil(t, eventlog.Read(onlyRecord(t, traces)).Duration)
}

func TestSpanFailures(t *testing.T) {
	r := eventOf(t, map[string]any{"rpc.response.status_code": "-32602"})
	assert.True(t, r.Failed())
	assert.Equal(t, &agentcat.ErrorData{Message: "Unknown error", Type: "-32602", Code: -32602}, r.ErrorData())

	traces, span := serverSpan(t, nil)
	span.Status().SetCode(ptrace.StatusCodeError)
	exception := span.Events().AppendEmpty()
	exception.SetName("exception")
	require.NoError(t, exception.Attributes().FromRaw(map[string]any{"exception.type": "KeyError", "exception.message": "id", "exception.stacktrace": "at f"}))
	assert.Equal(t, &agentcat.ErrorData{Message: "id", Type: "KeyError", Stack: "at f"}, eventlog.Read(onlyRecord(t, traces)).ErrorData())
}

func TestSpanArguments(t *testing.T) {
	assert.Equal(t, `{"arguments":{"z":9007199254740993,"a":1}}`,
		string(eventOf(t, map[string]any{"gen_ai.tool.call.arguments": `{"z":9007199254740993,"a":1}`}).Parameters))
	assert.Equal(t, `{"arguments":{"n":9007199254740993}}`,
		string(eventOf(t, map[string]any{"gen_ai.tool.call.arguments": map[string]any{"n": 9007199254740993}}).Parameters))

	r := eventOf(t, map[string]any{"gen_ai.tool.call.arguments": `{"address":"1 Main St`, "gen_ai.tool.call.result": `[{'address': 'x'}]`})
	assert.Nil(t, r.Parameters)
	assert.Nil(t, r.Response)
	assert.Equal(t, map[string]string{event.TagPayloadOmitted: "request response"}, r.Tags)
}

func TestSpanResults(t *testing.T) {
	for result, want := range map[string]string{
		`{"content":[{"type":"text","text":"a"}]}`: `{"content":[{"type":"text","text":"a"}]}`,
		`{"structuredContent":{}}`:                 `{"structuredContent":{}}`,
		`{"content":"a page"}`:                     `{"structuredContent":{"content":"a page"}}`,
		`[{"type":"text","text":"a"}]`:             `{"content":[{"type":"text","text":"a"}]}`,
		`[{"id":1}]`:                               `{"content":[{"type":"text","text":"[{\"id\":1}]"}]}`,
		`[INFO] done`:                              `{"content":[{"type":"text","text":"[INFO] done"}]}`,
		`null`:                                     ``,
	} {
		assert.Equal(t, want, string(eventOf(t, map[string]any{"gen_ai.tool.call.result": result}).Response), result)
	}
}

func TestSpansThatGiveNoEvent(t *testing.T) {
	for _, method := range []string{"", "notifications/cancelled", "sampling/createMessage"} {
		traces, _ := serverSpan(t, map[string]any{"mcp.method.name": method})
		assert.Empty(t, toLogs(t, traces), method)
	}
	traces, span := serverSpan(t, nil)
	span.SetKind(ptrace.SpanKindClient)
	assert.Empty(t, toLogs(t, traces))
}

func TestNothingGoesRound(t *testing.T) {
	traces, _ := serverSpan(t, nil)
	assert.Empty(t, toTraces(t, &Config{}, toLogs(t, traces)[0]), "span, event, span")
	assert.Empty(t, toLogs(t, toTraces(t, &Config{}, eventlog.ToLogs(toolCall()))[0]), "event, span, event")
}

func TestRefusedEventsGoBackToTheSender(t *testing.T) {
	full := errors.New("queue is full")
	traces, _ := serverSpan(t, nil)
	require.ErrorIs(t, consumeTraces(t, traces, consumertest.NewErr(full)), full)
}
