package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// The binary of release 0.1.0 wrote this file with its configs/local.yaml. It has four calls through the gateway, the
// bodies in test/testdata/sdk-events, and a server's description.
const (
	releasedEvents     = "testdata/release-0.1.0/agentcat-events.jsonl"
	releasedEventCount = 12
)

func readFile(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return content
}

// replayFile runs agentcat-replay to its end, and returns its report.
func replayFile(t *testing.T, eventsURL, file string) string {
	t.Helper()
	cmd := exec.CommandContext(harness.Context(t), harness.Binary(t, "agentcat-replay"), "--collector", eventsURL, file)
	var progress bytes.Buffer
	cmd.Stderr = &progress
	report, err := cmd.Output()
	require.NoError(t, err, progress.String())
	return string(report)
}

// logRecords returns all that the file exporter wrote about each event, by its ID.
func logRecords(t *testing.T, file []byte) map[string]string {
	records := map[string]string{}
	for line := range bytes.Lines(file) {
		logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(line)
		require.NoError(t, err)
		for resource, lr := range eventlog.All(logs) {
			lr.Attributes().Remove(eventlog.AttrReplayed)
			records[eventlog.Read(lr).ID] = fmt.Sprintln(resource.Attributes().AsRaw(), lr.Attributes().AsRaw(),
				lr.EventName(), lr.Timestamp(), lr.ObservedTimestamp(), lr.SeverityText(), lr.Body().AsString(), lr.TraceID(), lr.SpanID())
		}
	}
	return records
}

func TestFileOfTheFirstReleaseLosesNothingOnItsWay(t *testing.T) {
	t.Parallel()
	want := logRecords(t, readFile(t, releasedEvents))
	require.Len(t, want, releasedEventCount)
	for name, send := range map[string]func(eventsURL string){
		"replayed": func(eventsURL string) {
			assert.Equal(t, releasedEvents+": sent 12 events\n", replayFile(t, eventsURL, releasedEvents))
		},
		"posted": func(eventsURL string) {
			status, reply := harness.Post(t, eventsURL+agentcat.EventsPath, readFile(t, releasedEvents))
			assert.Equal(t, http.StatusAccepted, status, reply)
		},
	} {
		dir := t.TempDir()
		collector := harness.Start(t, harness.Setup{Dir: dir, YAML: `
receivers: {agentcat: {events: {endpoint: "localhost:0"}}}
processors: {agentcat_redact: }
exporters: {file: {path: again.jsonl}}
service: {pipelines: {logs: {receivers: [agentcat], processors: [agentcat_redact], exporters: [file]}}}`})
		send(collector.EventsURL)
		require.NoError(t, collector.Stop())
		assert.Equal(t, want, logRecords(t, readFile(t, filepath.Join(dir, "again.jsonl"))), name)
	}
}

func TestReplayReachesAgentCatOnce(t *testing.T) {
	t.Parallel()
	api := harness.API(t)
	collector := harness.MainJob(t, api, "http://127.0.0.1:1", "")
	for range 2 {
		replayFile(t, collector.EventsURL, releasedEvents)
	}
	const events = releasedEventCount - 1
	harness.Until(t, "both replays are delivered", func() bool { return api.Repeats() == events && len(api.ServerInfo()) == 2 })
	projects := map[string]int{}
	for _, e := range api.Events() {
		projects[e.ProjectID]++
		assert.NotContains(t, string(e.Body), "otelcol_agentcat")
	}
	assert.Equal(t, map[string]int{"proj_test": 4, "proj_demo": 7}, projects)
	assert.Contains(t, string(api.ServerInfo()[0]), `"project_id":"proj_test"`)
}

func TestReplayTakesALineLargerThanARequestAndALineThatWasCut(t *testing.T) {
	t.Parallel()
	var records []string
	for i := range 30 {
		records = append(records, fmt.Sprintf(`{"attributes":[{"key":"agentcat.event.id","value":{"stringValue":"evt_%d"}},`+
			`{"key":"agentcat.intent","value":{"stringValue":%q}}]}`, i, strings.Repeat("a ", 5000)))
	}
	records[7] = strings.Replace(records[7], "a a", strings.Repeat("b", 3<<20), 1)
	long := `{"resourceLogs":[{"scopeLogs":[{"logRecords":[` + strings.Join(records, ",") + "]}]}]}\n"
	file := filepath.Join(t.TempDir(), "events.jsonl")
	require.NoError(t, os.WriteFile(file, append([]byte(long), readFile(t, releasedEvents)[:200]...), 0o600))

	api := harness.API(t)
	collector := harness.Start(t, harness.Setup{File: "configs/agentcat.yaml", Env: []string{"AGENTCAT_PROJECT_ID=p"}, YAML: fmt.Sprintf(`
receivers::agentcat::events::max_request_body_size: 100000
exporters::agentcat::endpoint: %s`, api.URL)})
	assert.Equal(t, file+`: sent 29 events
  skipped 1, at line 2: cut short or not JSON
  skipped 1, at line 1: the collector answered 413 "The request is larger than the max_request_body_size of 100000 bytes"
`, replayFile(t, collector.EventsURL, file))
	assert.Len(t, harness.Events(t, api, 29), 29)
}
