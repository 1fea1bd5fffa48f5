package eventlog

import (
	"cmp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-agentcat/collector/internal/recentcalls"
)

// SpanResourceName returns the tool, prompt or URI of a span. It falls back on the span's name, which by the conventions ends in it.
func SpanResourceName(span ptrace.Span, method string) string {
	key := ResourceAttr(method)
	name := Text(span.Attributes(), key)
	if target, ok := strings.CutPrefix(span.Name(), method+" "); ok && name == "" && key != AttrResourceName {
		return target
	}
	return name
}

// RepeatedCalls returns the IDs of a server's own spans of calls that the gateway records. The table may be nil.
func RepeatedCalls(resource ptrace.ResourceSpans, calls *recentcalls.Table) map[pcommon.SpanID]bool {
	if calls == nil {
		return nil
	}
	// FastMCP makes a further SERVER span for each mounted server that a call passes, some levels below the first.
	repeated, withinCall := map[pcommon.SpanID]bool{}, map[pcommon.SpanID]bool{}
	for _, span := range parentsFirst(resource) {
		// Below a CLIENT span begins another call.
		if span.SpanID().IsEmpty() || span.Kind() == ptrace.SpanKindClient {
			continue
		}
		own := IsServersOwn(span)
		if withinCall[span.ParentSpanID()] || own && claim(span, calls) {
			withinCall[span.SpanID()], repeated[span.SpanID()] = true, own
		}
	}
	return repeated
}

func parentsFirst(resource ptrace.ResourceSpans) []ptrace.Span {
	var spans []ptrace.Span
	for _, scope := range resource.ScopeSpans().All() {
		for _, span := range scope.Spans().All() {
			spans = append(spans, span)
		}
	}
	// Spans are sent as they end, so of two that began in one tick of the clock, the later is the parent.
	slices.Reverse(spans)
	slices.SortStableFunc(spans, func(a, b ptrace.Span) int { return cmp.Compare(a.StartTimestamp(), b.StartTimestamp()) })
	return spans
}

// IsServersOwn reports whether an MCP server made the span, and not mcp_span from an event.
func IsServersOwn(span ptrace.Span) bool {
	return span.Kind() == ptrace.SpanKindServer && Text(span.Attributes(), AttrMethod) != "" && Text(span.Attributes(), AttrEventID) == ""
}

func claim(span ptrace.Span, calls *recentcalls.Table) bool {
	method := Text(span.Attributes(), AttrMethod)
	call := recentcalls.Call{
		Method:    method,
		Name:      SpanResourceName(span, method),
		RequestID: Text(span.Attributes(), AttrRequestID),
		Parent:    span.ParentSpanID(),
	}
	return calls.Claim(span.SpanID(), call, span.StartTimestamp().AsTime())
}
