package sqlite

import (
	"fmt"
	"math"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/vary"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// BenchmarkBodyFormats writes the workload's calls in bursts, with bundles and without.
func BenchmarkBodyFormats(b *testing.B) {
	reply, err := os.ReadFile("../../../test/testdata/workload/response.json")
	require.NoError(b, err)
	results := vary.Copies(rawjson.Get(reply, "result"), 1000)
	for name, minBundled := range map[string]int{"bundles": minBundledWrite, "singles": math.MaxInt} {
		b.Run(name, func(b *testing.B) {
			s, err := Open(Options{Directory: b.TempDir(), minBundledWrite: minBundled})
			require.NoError(b, err)
			var batch []*explorer.Entry
			for i := 0; b.Loop(); i++ {
				batch = append(batch, explorer.NewEntry(&event.Record{Event: agentcat.Event{
					ID: fmt.Sprintf("evt_%09d", i), EventType: agentcat.EventTypeToolCall, Timestamp: time.Now(), Response: results[i%len(results)],
				}}))
				if len(batch) == 500 {
					require.NoError(b, s.Write(b.Context(), batch))
					batch = batch[:0]
				}
			}
			require.NoError(b, s.Close())
			b.ReportMetric(float64(fileSize(s.path))/float64(b.N), "disk-B/op")
		})
	}
}
