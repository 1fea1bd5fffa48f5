package agentcatredactprocessor

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func firstSpan(traces ptrace.Traces) ptrace.Span {
	return traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
}

// failedSpan returns a tool call whose status and exception have the text.
func failedSpan(t require.TestingT, attrs map[string]any, text string) ptrace.Traces {
	traces := ptrace.NewTraces()
	span := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	require.NoError(t, span.Attributes().FromRaw(attrs))
	span.Attributes().PutStr(eventlog.AttrMethod, "tools/call")
	span.Attributes().PutStr(eventlog.AttrToolName, "search")
	span.SetName("tools/call search")
	span.Status().SetCode(ptrace.StatusCodeError)
	span.Status().SetMessage(text)
	exception := span.Events().AppendEmpty()
	exception.SetName("exception")
	exception.Attributes().PutStr(eventlog.AttrExceptionType, "Error")
	if text != "" {
		exception.Attributes().PutStr(eventlog.AttrExceptionMessage, text)
		exception.Attributes().PutStr(eventlog.AttrExceptionStacktrace, text)
	}
	return traces
}

func assertSameSpan(t *testing.T, want, got ptrace.Traces) {
	t.Helper()
	assert.Equal(t, firstSpan(want).Attributes().AsRaw(), firstSpan(got).Attributes().AsRaw())
	assert.Equal(t, firstSpan(want).Status().Message(), firstSpan(got).Status().Message())
	assert.Equal(t, firstSpan(want).Status().Code(), firstSpan(got).Status().Code())
	assert.Equal(t, firstSpan(want).Events().At(0).Attributes().AsRaw(), firstSpan(got).Events().At(0).Attributes().AsRaw())
}

func TestSpans(t *testing.T) {
	session := agentcat.DeriveID(agentcat.PrefixSession, testEmail, "")
	in := failedSpan(t, map[string]any{
		eventlog.AttrToolArguments: `{"password":"x", "n":9007199254740993}`, eventlog.AttrToolResult: "sent to " + testEmail,
		eventlog.AttrResourceURI: "db://u:hunter2@host/a", "user.id": testEmail, eventlog.AttrRequestID: int64(7),
		eventlog.AttrConversationID: testEmail, eventlog.AttrSessionKey: "k", "url.full": "/mcp?token=x", "server.port": int64(80),
	}, "bad "+testToken)
	want := failedSpan(t, map[string]any{
		eventlog.AttrToolArguments: `{"password":"[redacted]", "n":9007199254740993}`, eventlog.AttrToolResult: "sent to [redacted:email]",
		eventlog.AttrResourceURI: "db://u:[redacted:secrets]@host/a", "user.id": testEmail, eventlog.AttrRequestID: int64(7),
		eventlog.AttrConversationID: session, "url.full": "/mcp?token=[redacted:secrets]", "server.port": int64(80),
	}, "bad [redacted:secrets]")
	assertSameSpan(t, want, newRig(t, "{}").passTraces(t, in))
}

func TestSpanPayloadsOfEveryType(t *testing.T) {
	rig := newRig(t, "{}")
	for _, c := range []struct{ in, want any }{
		{map[string]any{"a": int64(1)}, map[string]any{"a": int64(1)}},
		{map[string]any{"token": "x"}, `{"token":"[redacted]"}`},
		{`{"token":"x","a":"cut`, `{"token":"[redacted:secrets]","a":"cut`},
		{quoted(testEmail), `"[redacted:email]"`},
		{` {"a":1} `, ` {"a":1} `},
		{`"unclosed`, `"unclosed`},
		{"", ""},
	} {
		out := firstSpan(rig.passTraces(t, failedSpan(t, map[string]any{eventlog.AttrToolArguments: c.in, eventlog.AttrToolResult: c.in}, ""))).Attributes().AsRaw()
		assert.Equal(t, c.want, out[eventlog.AttrToolArguments])
		assert.Equal(t, c.want, out[eventlog.AttrToolResult])
	}
}

func TestOnlyMCPSpansAreRedacted(t *testing.T) {
	in := failedSpan(t, map[string]any{eventlog.AttrToolArguments: testToken}, testToken)
	in.ResourceSpans().At(0).Resource().Attributes().PutStr(eventlog.AttrServiceName, testToken)
	span := firstSpan(in)
	span.SetName("resources/read " + testToken)
	span.TraceState().FromRaw("a=" + testToken)
	span.Links().AppendEmpty().Attributes().PutStr("a", testToken)
	span.Attributes().PutStr(eventlog.AttrParameters, quoted(testToken))
	rig := newRig(t, "{}")
	assert.NotContains(t, dumpTraces(t, rig.passTraces(t, in)), testToken)

	span.Attributes().Remove(eventlog.AttrMethod)
	assert.Equal(t, dumpTraces(t, in), dumpTraces(t, rig.passTraces(t, in)))
}

func TestRulesOnSpans(t *testing.T) {
	span := func(arguments, result string) ptrace.Traces {
		return failedSpan(t, map[string]any{eventlog.AttrToolArguments: arguments, eventlog.AttrToolResult: result, "user.id": "u-17"}, "Failed: "+result)
	}
	in := span(`{"address":"Elm","n":1}`, `{"rows":[{"name":"Dana"}]}`)
	rig := newRig(t, `rules:
  - {when: 'log.attributes["user.id"] == "u-17" and log.event_name == "mcp:tools/call"', remove: [arguments.address], mask: [result.rows.*.name]}
  - {tools: [other], drop: true}`)
	assertSameSpan(t, span(`{"n":1}`, `{"rows":[{"name":"[redacted]"}]}`), rig.passTraces(t, in))

	assertSameSpan(t, failedSpan(t, map[string]any{eventlog.AttrToolArguments: "[redacted]", "user.id": "u-17"}, "[redacted]"),
		newRig(t, `rules: [{remove: [result], mask: [parameters]}]`).passTraces(t, in))
}

func TestResultRulesLeaveAProtocolErrorAlone(t *testing.T) {
	for _, attr := range []string{eventlog.AttrStatusCode, eventlog.AttrLatestStatusCode} {
		in := failedSpan(t, map[string]any{attr: "-32602"}, "Unknown tool")
		assertSameSpan(t, in, newRig(t, `rules: [{remove: [result]}]`).passTraces(t, in))
	}
}

func TestDropKeepsTheSpanWithoutItsPayloads(t *testing.T) {
	in := failedSpan(t, map[string]any{
		eventlog.AttrToolArguments: `"a"`, eventlog.AttrToolResult: `"b"`, eventlog.AttrIntent: "c", "other": testEmail,
	}, "hunter2")
	for reason, rig := range map[string]*rig{
		"rule":       newRig(t, `rules: [{tools: [search], drop: true}]`),
		"rule_error": newRig(t, `rules: [{when: 'Time(log.attributes["other"], "%Y") == Now()', mask: [error]}]`),
		"hook_error": newRig(t, "{}", WithRedactSensitiveInformation(func(context.Context, string) (string, error) { panic("no") })),
	} {
		assertSameSpan(t, failedSpan(t, map[string]any{"other": "[redacted:email]"}, ""), rig.passTraces(t, in))
		assert.Equal(t, map[string]int64{reason: 2}, rig.count(t, "dropped_events"), "once in each pass")
	}
}

func TestDropTakesTheURIOutOfTheName(t *testing.T) {
	in := failedSpan(t, map[string]any{eventlog.AttrResourceURI: "file:///salaries"}, "")
	firstSpan(in).Attributes().PutStr(eventlog.AttrMethod, "resources/read")
	firstSpan(in).SetName("resources/read file:///salaries")
	out := newRig(t, `rules: [{when: 'log.attributes["mcp.resource.uri"] != nil', drop: true}]`).passTraces(t, in)
	assert.NotContains(t, dumpTraces(t, out), "salaries")
}

func TestEventHookSeesASpansFailure(t *testing.T) {
	rig := newRig(t, "{}", WithRedactEvent(func(_ context.Context, e *agentcat.Event) (*agentcat.Event, error) {
		e.Response, e.Error = nil, nil
		return e, nil
	}))
	out := rig.passTraces(t, failedSpan(t, map[string]any{eventlog.AttrToolResult: "hunter2"}, "hunter2"))
	assertSameSpan(t, failedSpan(t, nil, ""), out)
}
