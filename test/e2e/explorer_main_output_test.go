//go:build unix

package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/spool"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// spooledSetup is the local set-up with its store in a directory, and a spool that holds n calls for it.
func spooledSetup(t *testing.T, store string, n int) (setup harness.Setup, spoolDir string) {
	address, spoolDir := harness.FreeAddress(t), t.TempDir()
	records := make([]*event.Record, n)
	for i := range records {
		call := agentcat.Event{ID: fmt.Sprint("evt_", i), EventType: agentcat.EventTypeToolCall, Timestamp: time.Now()}
		records[i] = &event.Record{Event: call}
	}
	writer := spool.NewWriter(spool.WriterOptions{Directory: spoolDir, MaxSize: spool.DefaultMaxSize, Collector: "http://" + address})
	_, err := writer.Write(records)
	require.NoError(t, err)
	return harness.Setup{File: "configs/local.yaml", YAML: fmt.Sprintf(`
receivers: {agentcat: {events: {endpoint: %q}, spool: {directory: %q}}}
exporters: {agentcat_explorer: {sqlite: {directory: %q}}}`, address, spoolDir, store)}, spoolDir
}

func TestKillAsTheSpoolEmptiesLosesNothing(t *testing.T) {
	t.Parallel()
	setup, spoolDir := spooledSetup(t, t.TempDir(), 1500)
	c := harness.Start(t, setup)
	harness.Until(t, "the spool is empty", func() bool { return spooledCalls(t, spoolDir) == 0 })
	c.Kill()
	assert.Equal(t, 1500, storeStack{Collector: harness.Start(t, setup), t: t}.number("overview", "calls"))
}

func TestSpoolAndSendersWaitForAStoreThatCannotWrite(t *testing.T) {
	t.Parallel()
	// Each breaks the store in a directory, and returns what mends it.
	for cause, breakStore := range map[string]func(t *testing.T, dir string) func(){
		"is in use by another collector": func(t *testing.T, dir string) func() { return startStoreOnly(t, dir).Kill },
		"is damaged": func(t *testing.T, dir string) func() {
			file := filepath.Join(dir, "agentcat-data", "explorer.db")
			require.NoError(t, os.Mkdir(filepath.Dir(file), 0o700))
			require.NoError(t, os.WriteFile(file, []byte(strings.Repeat("not a database\n", 500)), 0o600))
			return func() { require.NoError(t, os.Remove(file)) }
		},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			mend := breakStore(t, dir)
			setup, spoolDir := spooledSetup(t, filepath.Join(dir, "agentcat-data"), 20)
			s := storeStack{Collector: harness.Start(t, setup), t: t}
			harness.Until(t, "the spool was tried", func() bool { return strings.Contains(s.Output(), "Cannot take in the spool") })
			post := func() int {
				status, _ := harness.Post(t, s.EventsURL+agentcat.EventsPath, []byte(`{"id":"posted","event_type":"mcp:tools/call"}`))
				return status
			}
			assert.Equal(t, http.StatusServiceUnavailable, post())
			assert.Equal(t, 20, spooledCalls(t, spoolDir))
			assert.Contains(t, s.Output(), cause)

			mend()
			harness.Until(t, "a post is taken", func() bool { return post() == http.StatusAccepted })
			s.awaitCalls(21)
		})
	}
}

func TestExplorerBesideAgentCatIsASideOutput(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "agentcat-data"), nil, 0o600))
	s := startStoreStack(t, dir, "")
	s.post(postedCalls(3, func(int) string { return `"session_id":"s"` }))
	harness.Events(t, s.api, 3)
}

var (
	floodRounds = flag.Int("flood-rounds", 1, "how often each sender of the flood posts")
	floodOrders = flag.Int("flood-orders", 1000, "distinct orders in the flood's CSV; more are slower to store")
)

// csvCall returns the arguments of a call with 30 KB of CSV.
func csvCall(random *rand.Rand) string {
	var csv strings.Builder
	for csv.Len() < 30_000 {
		fmt.Fprintf(&csv, "ORD%d,%d.%d,warehouse_of_the_northern_depot\n", random.IntN(*floodOrders), random.IntN(100), random.IntN(100))
	}
	return fmt.Sprintf(`"parameters":{"arguments":{"csv":%q}}`, csv.String())
}

// The senders together offer more than may wait for the store.
func TestFloodOfLargeCallsMakesSendersWait(t *testing.T) {
	t.Parallel()
	const senders, perPost = 200, 10
	setup := harness.Setup{File: "configs/local.yaml", YAML: "service::telemetry::metrics::level: normal"}
	s := storeStack{Collector: harness.Start(t, setup), t: t}
	var acknowledged atomic.Int64
	concurrently(senders, func(i int) {
		random := rand.New(rand.NewPCG(uint64(i), 0))
		for range *floodRounds {
			posted := postedCalls(perPost, func(int) string { return csvCall(random) })
			resp, err := http.Post(s.EventsURL+agentcat.EventsPath, "application/json", bytes.NewReader(posted))
			if !assert.NoError(t, err) {
				return
			}
			assert.NoError(t, resp.Body.Close())
			assert.Contains(t, []int{http.StatusAccepted, http.StatusServiceUnavailable}, resp.StatusCode)
			if resp.StatusCode == http.StatusAccepted {
				acknowledged.Add(perPost)
			}
		}
	})
	stored := s.number("overview", "calls")
	t.Logf("%d calls were acknowledged, and %d stored", acknowledged.Load(), stored)
	assert.Positive(t, acknowledged.Load())
	assert.GreaterOrEqual(t, stored, int(acknowledged.Load()))
	assert.Less(t, peakMiB(t, s.Collector), 400)
}
