package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// answerAll has all four destinations answer with a status. With 0 they work again.
func (s *vendorStack) answerAll(status int) {
	answer := func(w http.ResponseWriter) bool {
		if status != 0 {
			w.WriteHeader(status)
		}
		return status != 0
	}
	s.api.Intercept(func(w http.ResponseWriter, _ *standin.Post) bool { return answer(w) })
	for _, intake := range s.intakes() {
		intake.Intercept(func(w http.ResponseWriter, _ *http.Request, _ []byte) bool { return answer(w) })
	}
}

func TestStatusThatEveryEventGetsCostsNoBacklog(t *testing.T) {
	t.Parallel()
	const events = 1000
	s, health := newVendorStack(t), harness.FreeAddress(t)
	setup := s.setup(t, "")
	setup.Overrides = `
extensions: {health_check: {endpoint: "` + health + `", component_health: {include_recoverable_errors: false}}}
service: {extensions: [file_storage, health_check]}`
	collector := harness.Start(t, setup)
	// failing returns how many exporters name the text in their health.
	failing := func(text string) int {
		resp, err := http.Get("http://" + health + "?verbose")
		require.NoError(t, err)
		defer resp.Body.Close()
		require.Equal(t, http.StatusOK, resp.StatusCode)
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, err)
		_, exporters, _ := strings.Cut(string(body), `"exporter:`)
		return strings.Count(exporters, text)
	}

	s.answerAll(http.StatusServiceUnavailable)
	for range events / 100 {
		status, _ := deliveryPost(t, collector, 100, "ok")
		require.Equal(t, http.StatusAccepted, status)
	}
	for status, text := range map[int]string{http.StatusNotFound: "404 Not Found", http.StatusBadRequest: "400 Bad Request"} {
		s.answerAll(status)
		harness.Until(t, "the health of each exporter names "+text, func() bool { return failing(text) == 4 })
	}
	assert.Equal(t, 4, strings.Count(collector.Output(), "The destination takes no events"))

	s.answerAll(0)
	harness.Events(t, s.api, events)
	for exporter := range s.intakes() {
		s.awaitDelivery(t, collector, exporter, events)
	}
	assert.Zero(t, collector.Metric(deliveryDropped))
	assert.Zero(t, failing("the destination answered"))
}

func TestEventWithNoProjectIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	api := harness.API(t)
	setup := deliverySetup(t, "configs/agentcat.yaml", "\n  agentcat: {endpoint: \""+api.URL+"\"}")
	setup.Env = nil
	collector := harness.Start(t, setup)
	for path, body := range map[string]string{
		agentcat.EventsPath: `[{"project_id":"proj_test"},{"project_id":" "}]`, agentcat.ServerInfoPath: `{"server_name":"s"}`,
	} {
		status, reply := harness.Post(t, collector.EventsURL+path, []byte(body))
		assert.Equal(t, http.StatusBadRequest, status)
		assert.Contains(t, reply, "has no project_id")
	}
	status, _ := harness.Post(t, collector.EventsURL+agentcat.EventsPath, []byte(`{"id":"evt_own","project_id":"proj_test"}`))
	require.Equal(t, http.StatusAccepted, status)
	assert.Equal(t, "evt_own", harness.Events(t, api, 1)[0].ID)
	assert.Zero(t, collector.Metric(deliveryDropped))
}

func TestEventThatAProcessorGivesItsProjectIsTaken(t *testing.T) {
	t.Parallel()
	api := harness.API(t)
	setup := deliverySetup(t, "configs/agentcat.yaml", "\n  agentcat: {endpoint: \""+api.URL+"\"}\n"+
		`processors: {transform: {log_statements: ['set(log.attributes["agentcat.project.id"], "proj_billing")']}}`)
	setup.Env, setup.Overrides = nil, "service::pipelines::logs::processors: [transform, agentcat_redact]"
	status, _ := harness.Post(t, harness.Start(t, setup).EventsURL+agentcat.EventsPath, []byte(`{}`))
	require.Equal(t, http.StatusAccepted, status)
	assert.Equal(t, "proj_billing", harness.Events(t, api, 1)[0].ProjectID)
}

func TestPipelineWithoutTheProcessorSendsNothingRaw(t *testing.T) {
	t.Parallel()
	s := newVendorStack(t)
	setup := s.setup(t, "")
	setup.Overrides = "service::pipelines::logs::processors: []"
	collector := harness.Start(t, setup)
	body := `{"event_type":"mcp:tools/call","user_intent":"Write to dana@example.com"}`
	harness.Post(t, collector.EventsURL+agentcat.EventsPath, []byte(body))
	assert.Equal(t, "Write to [redacted:email]", harness.Events(t, s.api, 1)[0].UserIntent)
	for exporter, intake := range s.intakes() {
		s.awaitDelivery(t, collector, exporter, 1)
		assert.Contains(t, intake.Traffic(), "[redacted:email]", exporter)
		assert.NotContains(t, intake.Traffic(), "dana@", exporter)
	}
	assert.InDelta(t, 4, collector.Metric("otelcol_exporter_agentcat_unredacted_events"), 0)
}
