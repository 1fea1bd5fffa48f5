package agentcatexplorerexporter

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/explorer/sqlite"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact"
	"github.com/otelcol-agentcat/collector/internal/testkit/vary"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// BenchmarkStore keeps events of the 4 KB workload, from the redacted log record to the closed file. With -cpu 1 its
// time is the CPU of all that, garbage collection included.
func BenchmarkStore(b *testing.B) {
	const batch, callsInSession = 50, 10
	var records []*event.Record
	for _, response := range vary.Copies(workload(b, "response.json"), batch) {
		records = append(records, workloadCall(b, response))
	}
	logs := eventlog.ToLogs(records...)
	directory := b.TempDir()
	r := start(b, directory, "{role: side, sending_queue: {queue_size: 2000, block_on_overflow: true}}")

	b.ReportAllocs()
	b.ResetTimer()
	var session string
	events := 0
	for events < b.N {
		for _, lr := range eventlog.All(logs) {
			if events%callsInSession == 0 {
				session = agentcat.NewID(agentcat.PrefixSession)
			}
			lr.Attributes().PutStr(eventlog.AttrEventID, agentcat.NewID(agentcat.PrefixEvent))
			lr.Attributes().PutStr(eventlog.AttrSessionID, session)
			lr.Attributes().PutBool(eventlog.AttrRedacted, true)
			events++
		}
		require.NoError(b, r.ConsumeLogs(b.Context(), logs))
	}
	r.stop()
	b.StopTimer()
	require.Empty(b, r.dropped())
	file, err := os.Stat(filepath.Join(directory, sqlite.FileName))
	require.NoError(b, err)
	b.ReportMetric(float64(file.Size())/float64(events), "disk-B/op")
}

func workload(b *testing.B, name string) []byte {
	text, err := os.ReadFile("../../test/testdata/workload/" + name)
	require.NoError(b, err)
	return bytes.TrimSpace(text)
}

// workloadCall returns an event as the gateway makes it.
func workloadCall(b *testing.B, response []byte) *event.Record {
	r := &event.Record{
		Event: agentcat.Event{
			ProjectID: "proj_bench", EventType: agentcat.EventTypeToolCall, ResourceName: "search", Timestamp: time.Now(), Duration: new(12345 * time.Microsecond),
			ServerName: "orders", ServerVersion: "1.4.0", ClientName: "claude-code", ClientVersion: "2.1.0", SDKLanguage: "otelcol-agentcat",
			AgentCatVersion: "0.2.0", IPAddress: "127.0.0.1", IsError: new(false),
			UserIntent: "Looking for delayed orders to answer a question", InputTokens: new(int32(40)), OutputTokens: new(int32(1100)),
			Tags:       map[string]string{event.TagSessionSource: event.SessionSupplied, event.TagProtocolVersion: "2025-11-25"},
			Parameters: rawjson.Object{}.With("request", workload(b, "request.json")), Response: rawjson.Get(response, "result"),
		},
		Facts: event.Facts{
			Method: event.MethodToolCall, ProtocolVersion: "2025-11-25", RequestID: "1", Transport: "tcp", NetworkProtocol: "http", NetworkProtocolVersion: "1.1",
		},
	}
	require.NoError(b, redact.Default().Event(b.Context(), r))
	return r
}
