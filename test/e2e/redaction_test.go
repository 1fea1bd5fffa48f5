package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func redactionPost(t *testing.T, collector *harness.Collector, sample string) {
	body, err := os.ReadFile("../testdata/sdk-events/" + sample)
	require.NoError(t, err)
	status, _ := harness.Post(t, collector.EventsURL+agentcat.EventsPath, body)
	require.Equal(t, http.StatusAccepted, status)
}

func TestAuditFileShowsWhatWasMasked(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	collector := harness.Start(t, harness.Setup{File: "configs/audit.yaml", Dir: dir, YAML: `
receivers: {agentcat: {events: {endpoint: "localhost:0"}, gateway: {endpoint: "localhost:0"}}}
processors: {agentcat_redact: {rules: [{tools: [refund], drop: true}]}}`})
	redactionPost(t, collector, "tool-call.json")
	redactionPost(t, collector, "tool-error.json")
	assert.InDelta(t, 2, collector.Metric("otelcol_processor_agentcat_masks", `detector="key"`), 0)
	assert.InDelta(t, 1, collector.Metric("otelcol_processor_agentcat_dropped_events", `reason="rule"`), 0)
	require.NoError(t, collector.Stop())

	directory, err := os.Stat(filepath.Join(dir, "agentcat-audit"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), directory.Mode().Perm())
	audit, err := os.ReadFile(filepath.Join(dir, "agentcat-audit", "events.jsonl"))
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(audit), "\n"))
	assert.Contains(t, string(audit), "key at parameters.request.params.arguments.password")
	for _, secret := range []string{"hunter2", "example-token-not-real", "dana@example.com"} {
		assert.NotContains(t, string(audit)+collector.Output(), secret)
	}
}

func TestATableIsMaskedAndAMisspelledPathShows(t *testing.T) {
	t.Parallel()
	api := harness.API(t)
	collector := harness.Start(t, harness.Setup{YAML: `
receivers: {agentcat: {events: {endpoint: "localhost:0"}}}
processors: {agentcat_redact: {rules: [{mask: [result.adress, arguments.city]}]}}
exporters: {agentcat: {endpoint: "` + api.URL + `"}}
service: {pipelines: {logs: {receivers: [agentcat], processors: [agentcat_redact], exporters: [agentcat]}}}`})
	status, _ := harness.Post(t, collector.EventsURL+agentcat.EventsPath, []byte(`{"project_id":"proj_test","event_type":"mcp:tools/call",
		"parameters":{"arguments":{"city":"Oslo"}},"response":{"content":[{"type":"text","text":"user,password\r\nann,hunter2\r\n"}]}}`))
	require.Equal(t, http.StatusAccepted, status)
	assert.Contains(t, string(harness.Events(t, api, 1)[0].Body), `user,password\r\nann,[redacted:secrets]\r\n`)
	const metric = "otelcol_processor_agentcat_rule_path_matches"
	assert.InDelta(t, 1, collector.Metric(metric, `path="arguments.city"`), 0)
	assert.InDelta(t, 0, collector.Metric(metric, `path="result.adress"`), 0)
}

func TestSecondCollectorChangesNothing(t *testing.T) {
	t.Parallel()
	start := func(endpoint string) *harness.Collector {
		return harness.Start(t, harness.Setup{YAML: `
receivers: {agentcat: {events: {endpoint: "localhost:0"}}}
processors: {agentcat_redact: {hash_key: k, hash_identity: true, rules: [{mask: [result.order]}], limits: {max_items: 8, max_string_size: 100}}}
exporters: {agentcat: {endpoint: "` + endpoint + `"}}
service: {pipelines: {logs: {receivers: [agentcat], processors: [agentcat_redact], exporters: [agentcat]}}}`})
	}
	once, twice := harness.API(t), harness.API(t)
	redactionPost(t, start(once.URL), "tool-call.json")
	redactionPost(t, start(start(twice.URL).EventsURL), "tool-call.json")
	want := string(harness.Events(t, once, 1)[0].Body)
	assert.Regexp(t, `"identify_actor_given_id":"\[redacted:identity:[0-9a-f]{32}\]"`, want)
	assert.Equal(t, want, string(harness.Events(t, twice, 1)[0].Body))
}
