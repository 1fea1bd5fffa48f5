package eventlog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-agentcat/collector/internal/recentcalls"
)

func TestRepeatedCalls(t *testing.T) {
	var calls recentcalls.Table
	calls.Begin(recentcalls.Call{Method: "tools/call", Name: "shop_add", RequestID: "7"})
	calls.Begin(recentcalls.Call{Method: "tools/call", Name: "refund", RequestID: "8"})

	resource, now := ptrace.NewResourceSpans(), pcommon.NewTimestampFromTime(time.Now())
	spans := resource.ScopeSpans().AppendEmpty().Spans()
	add := func(id, parent byte, kind ptrace.SpanKind, name string) pcommon.Map {
		span := spans.AppendEmpty()
		span.SetSpanID(pcommon.SpanID{id})
		span.SetParentSpanID(pcommon.SpanID{parent})
		span.SetKind(kind)
		span.SetName(name)
		span.SetStartTimestamp(now)
		if kind != ptrace.SpanKindInternal {
			span.Attributes().PutStr(AttrMethod, "tools/call")
		}
		return span.Attributes()
	}
	// As FastMCP 3.1 sends them: a mounted server's tool, which calls another server.
	add(5, 4, ptrace.SpanKindServer, "tools/call stock")
	add(4, 3, ptrace.SpanKindClient, "tools/call stock")
	add(3, 2, ptrace.SpanKindServer, "tools/call add")
	add(2, 1, ptrace.SpanKindInternal, "delegate add")
	add(1, 0, ptrace.SpanKindServer, "tools/call shop_add")
	// Only the first of these is the server's span of request 8.
	add(6, 0, ptrace.SpanKindServer, "tools/call refund").PutInt(AttrRequestID, 8)
	add(7, 0, ptrace.SpanKindServer, "tools/call refund").PutStr(AttrRequestID, "9")
	add(8, 0, ptrace.SpanKindServer, "tools/call refund").PutStr(AttrEventID, "evt_x")
	add(9, 0, ptrace.SpanKindClient, "tools/call refund")

	// Two pipelines ask about the same spans.
	for range 2 {
		var got []byte
		for id, repeated := range RepeatedCalls(resource, &calls) {
			if repeated {
				got = append(got, id[0])
			}
		}
		assert.ElementsMatch(t, []byte{1, 3, 6}, got)
	}
	assert.Empty(t, RepeatedCalls(resource, nil))
}
