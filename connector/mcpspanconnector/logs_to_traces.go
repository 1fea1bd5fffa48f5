package mcpspanconnector

import (
	"context"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

// maxPromptVariables bounds the attributes that a caller can put on a span.
const maxPromptVariables = 64

// Bits of a span's flags in OTLP.
const (
	flagSampled = 0x001
	// flagRemote says that the parent, or the linked span, is known to be in another process.
	flagRemote = 0x300
)

type logsToTraces struct {
	*spanQueue
	capturePayloads bool
	conventions     eventlog.Conventions
}

func (*logsToTraces) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

// ConsumeLogs never fails: an error would make the sender repeat events that AgentCat already has.
func (c *logsToTraces) ConsumeLogs(_ context.Context, logs plog.Logs) error {
	traces := ptrace.NewTraces()
	for _, resource := range logs.ResourceLogs().All() {
		spans := ptrace.NewSpanSlice()
		for _, scope := range resource.ScopeLogs().All() {
			for _, lr := range scope.LogRecords().All() {
				if r := eventlog.Read(lr); r != nil && r.Origin != event.OriginSpan && r.EventType != event.TypeServerInfo {
					c.fill(spans.AppendEmpty(), r, lr.Attributes())
				}
			}
		}
		if spans.Len() > 0 {
			out := traces.ResourceSpans().AppendEmpty()
			resource.Resource().CopyTo(out.Resource())
			scope := out.ScopeSpans().AppendEmpty()
			scope.Scope().SetName(eventlog.ScopeName)
			spans.MoveAndAppendTo(scope.Spans())
		}
	}
	if traces.ResourceSpans().Len() > 0 {
		c.add(traces)
	}
	return nil
}

// notOnSpans are a record's payloads, what is private to the pipeline, and what a span has a field for.
var notOnSpans = map[string]bool{
	eventlog.AttrParameters: true, eventlog.AttrResponse: true, eventlog.AttrError: true,
	eventlog.AttrUserData: true, eventlog.AttrExtra: true, eventlog.AttrServerInfo: true, eventlog.AttrOwnTools: true,
	eventlog.AttrSessionKey: true, eventlog.AttrRedactions: true, eventlog.AttrCredentials: true, eventlog.AttrRedacted: true,
	eventlog.AttrTraceParent: true, eventlog.AttrTraceState: true, eventlog.AttrTraceLink: true, eventlog.AttrDuration: true,
}

func (c *logsToTraces) fill(span ptrace.Span, r *event.Record, logAttrs pcommon.Map) {
	span.SetName(eventlog.Summary(r))
	span.SetKind(ptrace.SpanKindServer)
	start, end := r.Interval()
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(start))
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(end))
	setContext(span, r)

	attrs := span.Attributes()
	logAttrs.CopyTo(attrs)
	attrs.RemoveIf(func(key string, _ pcommon.Value) bool { return notOnSpans[key] })
	method := r.MCPMethod()
	if method != "" {
		attrs.PutStr(eventlog.AttrMethod, method)
	}
	// Metrics by tool would count the task beside the call that created it.
	if r.IsTaskOutcome() && attrs.Remove(eventlog.AttrToolName) {
		attrs.PutStr(eventlog.AttrResourceName, r.ResourceName)
	}
	errorType := eventlog.ErrorType(r)
	c.conventions.PutFailure(attrs, r.StatusCode, errorType)
	if errorType != "" {
		span.Status().SetCode(ptrace.StatusCodeError)
		if failure := r.ErrorData(); failure != nil {
			span.Status().SetMessage(failure.Message)
		}
	}
	if method == event.MethodToolCall {
		attrs.PutStr(eventlog.AttrOperationName, "execute_tool")
		if c.capturePayloads {
			putPayloads(attrs, r)
		}
	}
	if method == event.MethodPromptGet && c.capturePayloads && c.conventions.Latest {
		putPromptVariables(attrs, r)
	}
}

func setContext(span ptrace.Span, r *event.Record) {
	traceID, spanID := r.TraceIDs()
	span.SetTraceID(traceID)
	span.SetSpanID(spanID)
	span.SetFlags(flagSampled)
	if parent, ok := event.ParseTraceParent(r.TraceParent); ok {
		span.SetParentSpanID(parent.SpanID)
		span.SetFlags(uint32(parent.Flags) | flagSampled | flagRemote)
		span.TraceState().FromRaw(withoutThreshold(r.TraceState))
	}
	if linked, ok := event.ParseTraceParent(r.TraceLink); ok {
		link := span.Links().AppendEmpty()
		link.SetTraceID(linked.TraceID)
		link.SetSpanID(linked.SpanID)
		link.SetFlags(uint32(linked.Flags) | flagRemote)
	}
}

// withoutThreshold returns a tracestate less the caller's sampling threshold, or "" if it is invalid.
// Every event becomes a span, but span_metrics would count one with a threshold as many.
func withoutThreshold(raw string) string {
	state, _ := trace.ParseTraceState(raw)
	fields := strings.Split(state.Get("ot"), ";")
	kept := slices.DeleteFunc(fields, func(field string) bool { return strings.HasPrefix(field, "th:") })
	// Insert refuses an empty value, and then returns the state without the member.
	state, _ = state.Delete("ot").Insert("ot", strings.Join(kept, ";"))
	return state.String()
}

// argumentsOf returns the arguments of a tool call or a prompt.
func argumentsOf(r *event.Record) []byte {
	// The gateway and the TypeScript SDK record the request, the other SDKs its arguments.
	parameters, _ := rawjson.ParseObject(r.Parameters)
	if arguments := parameters.Object("request").Object("params").Get("arguments"); arguments != nil {
		return arguments
	}
	return parameters.Get("arguments")
}

func putPayloads(attrs pcommon.Map, r *event.Record) {
	if arguments := argumentsOf(r); rawjson.Present(arguments) {
		attrs.PutStr(eventlog.AttrToolArguments, string(arguments))
	}
	if !r.Failed() && rawjson.Present(r.Response) {
		attrs.PutStr(eventlog.AttrToolResult, string(r.Response))
	}
}

func putPromptVariables(attrs pcommon.Map, r *event.Record) {
	arguments, _ := rawjson.ParseObject(argumentsOf(r))
	for _, argument := range arguments.Members[:min(len(arguments.Members), maxPromptVariables)] {
		attrs.PutStr(eventlog.AttrPromptVariablePrefix+runes.Mend(string(argument.Name)), runes.Mend(rawjson.Text(argument.Value)))
	}
}
