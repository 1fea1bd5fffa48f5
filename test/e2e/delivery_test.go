package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const (
	deliveryDelivered = "otelcol_exporter_agentcat_delivered_events"
	deliveryDropped   = "otelcol_exporter_agentcat_dropped_events"
	deliveryFailed    = "otelcol_exporter_agentcat_failed_requests"
)

// deliverySetup is a ready configuration on free ports. Each start of it uses the same queue directory.
func deliverySetup(t *testing.T, file, exporters string) harness.Setup {
	return harness.Setup{File: file, Dir: t.TempDir(), Env: []string{"AGENTCAT_PROJECT_ID=proj_test"}, YAML: fmt.Sprintf(`
receivers:
  agentcat:
    events: {endpoint: "localhost:0"}
    gateway: {endpoint: "localhost:0", servers: [{upstream: {endpoint: "%s/mcp"}, send_server_info: false}]}
exporters:%s`, harness.Orders(t), exporters)}
}

// deliveryPost posts events with new IDs as JSON Lines, and returns the status and the IDs.
func deliveryPost(t *testing.T, c *harness.Collector, n int, result string) (status int, ids []string) {
	var body bytes.Buffer
	for range n {
		id := agentcat.NewID(agentcat.PrefixEvent)
		ids = append(ids, id)
		fmt.Fprintf(&body, `{"id":%q,"event_type":"mcp:tools/call","resource_name":"tool","response":{"text":%q}}`+"\n", id, result)
	}
	status, _ = harness.Post(t, c.EventsURL+agentcat.EventsPath, body.Bytes())
	return status, ids
}

func deliveryOutage(w http.ResponseWriter, _ *standin.Post) bool {
	w.WriteHeader(http.StatusServiceUnavailable)
	return true
}

func TestAcknowledgedEventsSurviveOutagesAndCrashes(t *testing.T) {
	t.Parallel()
	api := harness.API(t)
	setup := deliverySetup(t, "configs/agentcat.yaml", `
  agentcat: {endpoint: "`+api.URL+`", retry_on_failure: {initial_interval: 20ms, max_interval: 200ms}}`)
	var posts atomic.Int64
	flapping := func(w http.ResponseWriter, post *standin.Post) bool {
		// Runs of successes alternate with runs of every kind of failure.
		switch n := posts.Add(1); {
		case n/100%2 == 0:
			return false
		case n%3 == 0:
			panic(http.ErrAbortHandler)
		case n%3 == 1:
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		}
		return deliveryOutage(w, post)
	}

	missing := map[string]bool{}
	for _, behavior := range []func(http.ResponseWriter, *standin.Post) bool{deliveryOutage, deliveryOutage, flapping, flapping, flapping} {
		api.Intercept(behavior)
		collector := harness.Start(t, setup)
		for i := range 502 {
			// Two batches of 750, and single events as the SDKs send them. The kill follows a 202 at once.
			n := 1
			if i < 2 {
				n = 750
			}
			status, ids := deliveryPost(t, collector, n, "ok")
			require.Equal(t, http.StatusAccepted, status)
			for _, id := range ids {
				missing[id] = true
			}
		}
		collector.Kill()
	}
	require.Len(t, missing, 10_000)
	require.Positive(t, api.Count(), "the API took events while it flapped")
	require.Less(t, api.Count(), 10_000, "the last crash left events to recover")

	api.Intercept(nil)
	collector := harness.Start(t, setup)
	for _, post := range harness.Events(t, api, 10_000) {
		delete(missing, post.ID)
	}
	assert.Empty(t, missing)
	harness.Until(t, "the queue is empty", func() bool { return collector.Metric("otelcol_exporter_queue_size") == 0 })
	assert.Zero(t, collector.Metric(deliveryDropped))
}

func TestFullQueueRefusesSDKsAndSparesCalls(t *testing.T) {
	t.Parallel()
	const capacity = 300
	api := harness.API(t)
	collector := harness.Start(t, deliverySetup(t, "configs/agentcat.yaml", fmt.Sprintf(`
  agentcat: {endpoint: %q, sending_queue: {queue_size: %d}, retry_on_failure: {max_interval: 1s}}`, api.URL, capacity)))
	result := strings.Repeat("some text ", 2000)
	received, acknowledged := 0, 0
	post := func(n int) int {
		status, _ := deliveryPost(t, collector, n, result)
		if received += n; status == http.StatusAccepted {
			acknowledged += n
		}
		return status
	}
	require.Equal(t, http.StatusAccepted, post(10))
	harness.Events(t, api, 10)

	api.Intercept(deliveryOutage)
	for post(1) == http.StatusAccepted {
		require.LessOrEqual(t, acknowledged, 10+capacity)
	}
	// 100 MB of events are refused after a first 20 MB, which bring the heap to its working size.
	flood := func(posts int) int64 {
		for range posts {
			require.Contains(t, []int{http.StatusServiceUnavailable, http.StatusAccepted}, post(20))
		}
		require.LessOrEqual(t, acknowledged, 10+capacity)
		resident, err := collector.ResidentBytes()
		require.NoError(t, err)
		require.Positive(t, resident)
		return resident
	}
	before := flood(50)
	assert.Less(t, flood(250)-before, int64(30<<20), "memory is flat")

	session := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: collector.GatewayURL}, "")
	for range 10 {
		steps, err := orders.Play(harness.Context(t), session)
		require.NoError(t, err)
		require.Contains(t, orders.Text(steps[0].Result), orders.Email)
		received += len(steps)
	}
	var page launch.Metrics
	harness.Until(t, "delivered + queued + dropped = received", func() bool {
		var err error
		page, err = launch.Scrape(collector.MetricsURL)
		require.NoError(t, err)
		return page.Sum(deliveryDelivered)+page.Sum("otelcol_exporter_queue_size")+page.Sum(deliveryDropped) == float64(received)
	})
	dropped := int(page.Sum(deliveryDropped, `reason="queue_full"`))
	assert.Equal(t, received-acknowledged, dropped+int(30-page.Sum("otelcol_receiver_agentcat_dropped_events", `reason="queue_full"`)))

	api.Intercept(nil)
	harness.Events(t, api, received-dropped)
	require.NoError(t, collector.Stop())
	assert.Equal(t, received-dropped, api.Count())
	assert.Less(t, strings.Count(collector.Output(), "\n"), 60, "the log is bounded")
}

func TestEventThroughTwoCollectorsEqualsOneThroughOne(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"grpc", "http"} {
		t.Run(protocol, func(t *testing.T) {
			short, long, hop := harness.API(t), harness.API(t), harness.FreeAddress(t)
			central := harness.Start(t, harness.Setup{YAML: fmt.Sprintf(`
receivers: {otlp: {protocols: {%s: {endpoint: %q}}}}
exporters: {agentcat: {endpoint: %q}}
service: {pipelines: {logs: {receivers: [otlp], exporters: [agentcat]}}}`, protocol, hop, long.URL)})
			edge := harness.Start(t, deliverySetup(t, "configs/agentcat.yaml", fmt.Sprintf(`
  agentcat: {endpoint: %q}
  otlp_%s: {endpoint: "http://%s", tls: {insecure: true}}
service: {pipelines: {logs: {exporters: [agentcat, otlp_%[2]s]}}}`, short.URL, protocol, hop)))

			bodies := repositoryFiles(t, "test/testdata/sdk-events/*.json")
			bodies["odd"] = `{"duration":12.7,"parameters":{"z":9007199254740993,"a":"a\ud83d...","z":1.0},"new_field":[1e400],"tags":{"a b":"é"}}`
			for _, body := range bodies {
				status, _ := harness.Post(t, edge.EventsURL+agentcat.EventsPath, []byte(body))
				require.Equal(t, http.StatusAccepted, status)
			}
			harness.Post(t, edge.EventsURL+agentcat.ServerInfoPath, []byte(`{"server_name":"orders","features":{"tools":[]}}`))
			steps, err := orders.Play(harness.Context(t), harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: edge.GatewayURL}, ""))
			require.NoError(t, err)

			arrived := func(api *standin.API) (all []string) {
				for _, post := range harness.Events(t, api, len(bodies)+len(steps)) {
					all = append(all, string(post.Body))
				}
				harness.Until(t, "the server's description arrives", func() bool { return len(api.ServerInfo()) > 0 })
				return append(all, string(api.ServerInfo()[0]))
			}
			assert.ElementsMatch(t, arrived(short), arrived(long))
			assert.NotContains(t, central.Output(), "agentcat_redact", "the mark of redaction survives the hop")
		})
	}
}
