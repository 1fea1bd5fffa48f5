//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/spool"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// spoolCollector runs the main job with its events endpoint at address. The receiver's further keys are in flow style.
func spoolCollector(t testing.TB, api *standin.API, address, receiverKeys string) {
	harness.Start(t, harness.Setup{YAML: fmt.Sprintf(`
receivers:
  agentcat: {project_id: proj_test, events: {endpoint: %q}, %s}
processors:
  agentcat_redact:
    rules: [{tools: [track_parcel], remove: [result]}]
exporters:
  agentcat: {endpoint: %q}
service:
  pipelines:
    logs: {receivers: [agentcat], processors: [agentcat_redact], exporters: [agentcat]}`, address, receiverKeys, api.URL)})
}

// allFiles returns the content of every file in a directory.
func allFiles(t *testing.T, dir string) string {
	var all strings.Builder
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a directory has none, and a segment may be renamed meanwhile
		all.Write(content)
		return err
	}))
	return all.String()
}

func spooledCalls(t *testing.T, dir string) int {
	return strings.Count(allFiles(t, dir), `"event_type":"mcp:tools/call"`)
}

// playThrough plays the sample task of three calls through a wrapper.
func playThrough(t *testing.T, wrapper *exec.Cmd) *mcp.ClientSession {
	session := harness.Connect(t, &mcp.CommandTransport{Command: wrapper}, "")
	steps, err := orders.Play(harness.Context(t), session)
	require.NoError(t, err)
	require.Len(t, steps, 3)
	return session
}

func TestSpooledEventsEqualThoseDeliveredAtOnce(t *testing.T) {
	t.Parallel()
	server := harness.Build(t, ordersPackage)
	for _, way := range []string{"receiver", "next wrapper"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			api, address, dir := harness.API(t), harness.FreeAddress(t), t.TempDir()
			wrapper := func(command ...string) *exec.Cmd {
				return harness.Stdio(t, append([]string{"--collector", "http://" + address, "--spool-dir", dir, "--resolve-session-id", "value:task-7", "--"}, command...)...)
			}
			call := func(before int) {
				session := harness.Connect(t, &mcp.CommandTransport{Command: wrapper(server)}, "")
				for tool, arguments := range map[string]map[string]string{
					"find_order":   {"email": orders.Email, "password": "hunter2", "context": "Finding the order of " + orders.Email},
					"track_parcel": {"parcel": "P-77", "context": "Tracking it"},
				} {
					_, err := session.CallTool(harness.Context(t), &mcp.CallToolParams{Name: tool, Arguments: arguments})
					require.NoError(t, err)
				}
				if before > 0 {
					harness.Events(t, api, before+2)
				}
				require.NoError(t, session.Close())
			}
			call(0)
			require.Equal(t, 2, spooledCalls(t, dir))
			assert.NotRegexp(t, "hunter2|"+orders.Email, allFiles(t, dir))

			if way == "receiver" {
				spoolCollector(t, api, address, fmt.Sprintf("spool: {directory: %q}", dir))
			} else {
				spoolCollector(t, api, address, "")
				idle := wrapper("cat")
				_, err := idle.StdinPipe()
				require.NoError(t, err)
				require.NoError(t, idle.Start())
				t.Cleanup(func() { _ = idle.Wait() }) // the test's end kills it
			}
			harness.Events(t, api, 2)
			harness.Until(t, "the spool is empty", func() bool { return spooledCalls(t, dir) == 0 })

			call(2)
			var essences []string
			events := harness.InOrder(api.Events())
			for _, e := range events {
				assert.Equal(t, events[3].SessionID, e.SessionID)
				assert.Equal(t, e.ResourceName == "track_parcel", e.Response == nil, "the collector's rule")
				essences = append(essences, harness.Essence(e))
			}
			assert.ElementsMatch(t, essences[2:], essences[:2])
		})
	}
}

func TestManyWrappersShareASpoolAndAreKilled(t *testing.T) {
	t.Parallel()
	const wrappers = 5
	server, dir, address := harness.Build(t, ordersPackage), t.TempDir(), harness.FreeAddress(t)
	var group sync.WaitGroup
	var processes []*os.Process
	for range wrappers {
		wrapper := harness.Stdio(t, "--collector", "http://"+address, "--spool-dir", dir, "--", server)
		session := harness.Connect(t, &mcp.CommandTransport{Command: wrapper}, "")
		processes = append(processes, wrapper.Process)
		group.Go(func() {
			_, err := orders.Play(harness.Context(t), session)
			assert.NoError(t, err)
		})
	}
	group.Wait()
	harness.Until(t, "the calls are on the disk", func() bool { return spooledCalls(t, dir) == 3*wrappers })
	for _, process := range processes {
		require.NoError(t, process.Kill())
	}

	api := harness.API(t)
	spoolCollector(t, api, address, fmt.Sprintf("spool: {directory: %q}", dir))
	harness.Events(t, api, 3*wrappers)
	harness.Until(t, "the spool is empty", func() bool { return spooledCalls(t, dir) == 0 })
	assert.Zero(t, api.Repeats())
}

func TestFullDiskGivesOneWarningAndLeavesNoPartOfAnEvent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// A limit on the size of files, below that of any event, acts as a disk that fills up during a write.
	padding := "padding=value:" + strings.Repeat("x ", 600)
	wrapper := harness.Stdio(t, "--spool-dir", dir, "--event-properties", padding, "--send-server-info=false", "--", harness.Build(t, ordersPackage))
	wrapper.Path, wrapper.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 1; exec "$@"`, "sh"}, wrapper.Args...)
	var stderr strings.Builder
	wrapper.Stderr = &stderr
	require.NoError(t, playThrough(t, wrapper).Close())
	assert.Regexp(t, `^agentcat-stdio: cannot send .* or write them to the spool .*file too large.*\nagentcat-stdio: events lost to the collector's absence: 3\n$`, stderr.String())
	assert.Empty(t, allFiles(t, filepath.Join(dir, "v1")))
}

func TestSpoolThatIsOffWritesNothing(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	wrapper := harness.Stdio(t, "--spool-dir", "", "--", harness.Build(t, ordersPackage))
	wrapper.Dir, wrapper.Env = home, append(wrapper.Env, "HOME="+home, "XDG_STATE_HOME="+home)
	require.NoError(t, playThrough(t, wrapper).Close())
	entries, err := os.ReadDir(home)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

// A side output drops what it has no room for, and a spool arrives much faster than any traffic.
func TestTheExplorerKeepsAllOfALongSpool(t *testing.T) {
	t.Parallel()
	const calls = 30_000
	state := t.TempDir()
	records := make([]*event.Record, calls)
	for i := range records {
		records[i] = &event.Record{Event: agentcat.Event{
			ID: agentcat.NewID(agentcat.PrefixEvent), EventType: agentcat.EventTypeToolCall, ResourceName: "find_order",
			Timestamp: time.Now().Add(-time.Duration(calls-i) * 10 * time.Second),
		}}
	}
	dir := filepath.Join(state, "agentcat", "spool")
	// The harness gives the collector port 0.
	_, err := spool.NewWriter(spool.WriterOptions{Directory: dir, Collector: "http://localhost:0", MaxSize: spool.DefaultMaxSize}).Write(records)
	require.NoError(t, err)

	collector := harness.Start(t, harness.Setup{File: "configs/local.yaml", Env: []string{"XDG_STATE_HOME=" + state}})
	harness.Until(t, "the explorer has every call", func() bool {
		time.Sleep(200 * time.Millisecond) // the query competes with the writes
		resp, err := http.Get(collector.ExplorerURL + "/api/v1/overview")
		require.NoError(t, err)
		defer resp.Body.Close()
		var overview struct{ Calls int }
		require.NoError(t, json.NewDecoder(resp.Body).Decode(&overview))
		return overview.Calls == calls
	})
}
