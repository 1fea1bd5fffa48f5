package e2e

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// askExplorer returns the body of a JSON route.
func askExplorer(t *testing.T, explorerURL, route string) []byte {
	t.Helper()
	resp, err := http.Get(explorerURL + "/api/v1/" + route)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, resp.StatusCode, string(body))
	return body
}

// exportOnceItHas waits for the event that was sent last, and for at least n in all, and returns the whole export.
func exportOnceItHas(t *testing.T, collector *harness.Collector, eventID string, n int) (export []byte) {
	t.Helper()
	harness.Until(t, "the explorer has "+eventID, func() bool {
		resp, err := http.Get(collector.ExplorerURL + "/api/v1/events/" + eventID)
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
	harness.Until(t, "the explorer has every event", func() bool {
		export = askExplorer(t, collector.ExplorerURL, "export?format=jsonl")
		return bytes.Count(export, []byte("\n")) >= n
	})
	return export
}

func TestExportGivesAnotherCollectorTheSameEventsAndFigures(t *testing.T) {
	t.Parallel()
	source := harness.Demo(t, harness.Setup{})
	export := askExplorer(t, source.ExplorerURL, "export?format=jsonl")
	require.Greater(t, bytes.Count(export, []byte("\n")), source.PastCalls+source.LiveCalls)
	for _, kept := range []string{`"call_id":`, `"duration_ns":`, `"redactions":["`, `"transport":"pipe"`} {
		require.Contains(t, string(export), kept)
	}

	// A queue that a post fills many times over shows that configs/local.yaml makes the sender wait.
	target := harness.Start(t, harness.Setup{File: "configs/local.yaml", YAML: "exporters::agentcat_explorer::sending_queue::queue_size: 1000"})
	lines := slices.Collect(bytes.Lines(export))
	status, reply := harness.Post(t, target.EventsURL+agentcat.EventsPath, bytes.Join(lines[:500], nil))
	require.Equal(t, http.StatusAccepted, status, reply)
	file := filepath.Join(t.TempDir(), "export.jsonl")
	require.NoError(t, os.WriteFile(file, export, 0o600))
	assert.NotContains(t, replayFile(t, target.EventsURL, file), "skipped")

	again := slices.Collect(bytes.Lines(exportOnceItHas(t, target, rawjson.String(rawjson.Get(lines[len(lines)-1], "id")), len(lines))))
	require.Len(t, again, len(lines))
	for i := range lines {
		require.Equal(t, string(lines[i]), string(again[i]))
	}
	for _, route := range strings.Fields("overview tools sessions errors findings missing clients users releases redactions") {
		route += "?limit=1000"
		want, got := askExplorer(t, source.ExplorerURL, route), askExplorer(t, target.ExplorerURL, route)
		assert.JSONEq(t, withoutTrackingCosts(want), withoutTrackingCosts(got), route)
	}
}

// withoutTrackingCosts leaves out what counts the tokens that tracking adds to a listing. Only a server's description
// tells those, and an export has none.
func withoutTrackingCosts(reply []byte) string {
	list, _ := rawjson.ParseObject(reply)
	var items [][]byte
	for _, item := range list.Objects("items") {
		if item.String("kind") == "unused_tool" {
			items = append(items, item.Without("tokens", "summary", "unused_tools"))
		} else {
			items = append(items, item.Without("tracking_tokens"))
		}
	}
	if items != nil {
		list, _ = rawjson.ParseObject(list.With("items", rawjson.Array(items...)))
	}
	return string(list.Without("listings"))
}

func TestLocalCollectorTakesItsOwnOldFileTwiceAndDoublesNothing(t *testing.T) {
	t.Parallel()
	dir, old := t.TempDir(), readFile(t, releasedEvents)
	file := filepath.Join(dir, "agentcat-events.jsonl")
	require.NoError(t, os.WriteFile(file, old, 0o600))
	collector := harness.Start(t, harness.Setup{File: "configs/local.yaml", Dir: dir, Env: []string{"AGENTCAT_RETENTION=0"}})
	for range 2 {
		assert.Equal(t, file+": sent 12 events\n", replayFile(t, collector.EventsURL, file))
	}
	harness.Post(t, collector.EventsURL+agentcat.EventsPath, []byte(`{"id":"evt_last"}`))

	export := exportOnceItHas(t, collector, "evt_last", releasedEventCount)
	assert.Equal(t, releasedEventCount, bytes.Count(export, []byte("\n")), "the description is no event, and the last post is one")
	assert.Contains(t, string(export), `"n":9007199254740993`)
	assert.Contains(t, string(askExplorer(t, collector.ExplorerURL, "overview")), `"calls":5,"errors":3,`)
	assert.Contains(t, string(askExplorer(t, collector.ExplorerURL, "redactions?tool=find_order")), `"kind":"payment_card","path":"response.structuredContent.card","count":1,`)
	assert.Contains(t, string(askExplorer(t, collector.ExplorerURL, "tools?tool=refund")), `"listed":true`)

	require.NoError(t, collector.Stop())
	assert.Equal(t, old, readFile(t, file))
	assert.NotContains(t, collector.Output(), "find_order")
}
