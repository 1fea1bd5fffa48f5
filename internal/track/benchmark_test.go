package track

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
)

// BenchmarkCall measures the whole way of one call: the request, the reply and the event.
func BenchmarkCall(b *testing.B) {
	const row = `{"id":1042,"customer":"Dana Example","status":"shipped","items":[{"sku":"A-1","count":2}]},`
	for _, era := range []struct{ name, meta string }{{"legacy", `"_meta":{}`}, {"modern", modernMeta}} {
		for _, rows := range []int{10, 5000} {
			list := "[" + strings.Repeat(row, rows) + "{}]"
			reply := []byte(resultOf("1", fmt.Sprintf(`{"content":[{"type":"text","text":%q}],"structuredContent":{"rows":%s}}`, list, list)))
			request := []byte(requestOf("1", "tools/call", `"name":"t","arguments":{"query":"late orders","filter":{"regions":["eu","us"]},`+
				supplied+`,"context":"Searching last week's orders to explain a late delivery."},`+era.meta))
			b.Run(fmt.Sprintf("%s/%dkB", era.name, len(reply)/1000), func(b *testing.B) {
				tracker := New(options.Default(), Settings{MaxPayload: 1 << 24, Emit: func(o outcome.Report) { o.Record() }})
				defer tracker.Close()
				caller := &callers.Caller{Header: http.Header{"User-Agent": {"bench"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"t"}}}
				tracker.Request(b.Context(), caller, []byte(requestOf("0", "tools/list", era.meta))).Reply([]byte(resultOf("0", `{"tools":[`+structuredTool+`]}`)))
				b.ReportAllocs()
				for b.Loop() {
					tracker.Request(b.Context(), caller, request).Reply(reply)
				}
			})
		}
	}
}

// BenchmarkListing measures a listing of 1 MB, each time in a new transport session.
func BenchmarkListing(b *testing.B) {
	for _, size := range []int{100, 1000} {
		var tools []string
		for i := range 1_000_000 / size {
			tools = append(tools, fmt.Sprintf(`{"name":"t%05d","description":%q,"inputSchema":{"type":"object","properties":{"q":{}}}}`, i, strings.Repeat("x", size-87)))
		}
		reply := []byte(resultOf("1", `{"tools":[`+strings.Join(tools, ",")+`]}`))
		b.Run(fmt.Sprintf("%d tools", len(tools)), func(b *testing.B) {
			tracker := New(options.Default(), Settings{Emit: func(outcome.Report) {}})
			defer tracker.Close()
			b.ReportAllocs()
			for session := 0; b.Loop(); session++ {
				caller := &callers.Caller{Header: http.Header{}, Session: fmt.Sprint(session)}
				tracker.Request(b.Context(), caller, []byte(requestOf("1", "tools/list", ""))).Reply(reply)
			}
		})
	}
}
