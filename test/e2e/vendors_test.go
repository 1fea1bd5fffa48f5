package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin/vendors"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const vendorKey = "0ddba11c0ffee"

// vendorStack is the four destinations of configs/vendors.yaml.
type vendorStack struct {
	api     *standin.API
	datadog *vendors.Datadog
	sentry  *vendors.Sentry
	posthog *vendors.PostHog
}

func newVendorStack(t *testing.T) *vendorStack {
	s := &vendorStack{harness.API(t), vendors.NewDatadog(vendorKey), vendors.NewSentry(vendorKey), vendors.NewPostHog(vendorKey)}
	t.Cleanup(func() {
		for name, intake := range s.intakes() {
			intake.Close()
			assert.Empty(t, intake.Faults(), name)
		}
	})
	return s
}

func (s *vendorStack) intakes() map[string]*vendors.Intake {
	return map[string]*vendors.Intake{"agentcat_datadog": &s.datadog.Intake, "agentcat_sentry": &s.sentry.Intake, "agentcat_posthog": &s.posthog.Intake}
}

// setup points the configuration at the stand-ins. The queue's keys apply to each vendor.
func (s *vendorStack) setup(t *testing.T, queue string) harness.Setup {
	setup := deliverySetup(t, "configs/vendors.yaml", fmt.Sprintf(`
  agentcat: {endpoint: %q}
  agentcat_datadog: {logs_endpoint: %q, metrics_endpoint: %[2]q, sending_queue: {%s}}
  agentcat_sentry: {sending_queue: {%[3]s}}
  agentcat_posthog: {endpoint: %q, sending_queue: {%[3]s}}`, s.api.URL, s.datadog.URL, queue, s.posthog.URL))
	setup.Env = append(setup.Env, "DD_API_KEY="+vendorKey, "POSTHOG_API_KEY="+vendorKey, "SENTRY_DSN="+s.sentry.DSN())
	return setup
}

func (s *vendorStack) awaitDelivery(t *testing.T, c *harness.Collector, exporter string, n int) {
	harness.Until(t, exporter+" has delivered", func() bool { return c.Metric(deliveryDelivered, `exporter="`+exporter+`"`) >= float64(n) })
}

func TestVendorsGetEveryEventAndNoSecret(t *testing.T) {
	t.Parallel()
	s := newVendorStack(t)
	collector := harness.Start(t, s.setup(t, ""))
	token := "ghp_" + strings.Repeat("aB3x", 9)
	bodies := []string{strings.ReplaceAll(`{"event_type":"mcp:tools/call","resource_name":"tool @","user_intent":"Use @","is_error":true,
		"parameters":{"a":"@"},"response":{"content":[{"type":"text","text":"{\"b\":\"@\"}"}]},"tags":{"t":"@"},"properties":{"p":"@"},
		"error":{"message":"no @","stack":"at @","frames":[{"filename":"f","function":"g","context_line":"use(\"@\")"}]},
		"identify_actor_given_id":"@","identify_actor_name":"@","identify_data":{"d":"@"}}`, "@", token)}
	for _, sample := range repositoryFiles(t, "test/testdata/sdk-events/*.json") {
		// Datadog takes only recent events.
		object, _ := rawjson.ParseObject([]byte(sample))
		bodies = append(bodies, string(object.With("timestamp", rawjson.Quote(time.Now().Format(time.RFC3339)))))
	}
	for _, body := range bodies {
		status, _ := harness.Post(t, collector.EventsURL+agentcat.EventsPath, []byte(body))
		require.Equal(t, http.StatusAccepted, status)
	}
	harness.Post(t, collector.EventsURL+agentcat.ServerInfoPath, []byte(`{"server_name":"only-for-agentcat"}`))
	steps, err := orders.Play(harness.Context(t), harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: collector.GatewayURL}, ""))
	require.NoError(t, err)

	events, failed, calls := len(bodies)+len(steps), 0, 0
	for _, post := range harness.Events(t, s.api, events) {
		if post.Failed() {
			failed++
		}
		if post.EventType == agentcat.EventTypeToolCall {
			calls++
		}
	}
	for exporter := range s.intakes() {
		s.awaitDelivery(t, collector, exporter, events)
	}
	require.NoError(t, collector.Stop())

	require.GreaterOrEqual(t, failed, 2)
	assert.Len(t, s.datadog.Logs(), events)
	assert.InDelta(t, events, s.datadog.Sum("mcp.events.count", "service:mcp"), 0)
	assert.InDelta(t, failed, s.datadog.Sum("mcp.errors.count"), 0)
	assert.Len(t, s.sentry.Logs(), events)
	assert.Len(t, s.sentry.Transactions(), events)
	assert.Len(t, s.sentry.Errors(), failed)
	assert.Contains(t, s.sentry.Traffic(), `"function":"<anonymous>","lineno":13,"colno":102,"in_app":true,"abs_path":"file:///srv/orders/server.mjs"}]}`,
		"the failing call is the last frame")
	assert.Len(t, s.posthog.Items(), events+failed+calls)
	for name, intake := range s.intakes() {
		assert.Contains(t, intake.Traffic(), "[redacted", name)
		for _, secret := range []string{token, orders.Email, orders.Password, orders.CarrierKey, "example-token-not-real", "only-for-agentcat", "redactions"} {
			assert.NotContains(t, intake.Traffic(), secret, name)
		}
	}
	assert.NotContains(t, collector.Output(), vendorKey)
}

func TestVendorsGetTheIDsOfTheSDKsWithoutAProject(t *testing.T) {
	t.Parallel()
	s := newVendorStack(t)
	setup := s.setup(t, "")
	setup.Env = append(setup.Env, "AGENTCAT_PROJECT_ID=")
	collector := harness.Start(t, setup)
	harness.Post(t, collector.EventsURL+agentcat.EventsPath, []byte(`[
		{"id":"evt_x","session_id":"ses_x"},
		{"id":"evt_test123","session_id":"ses_session45600000000000000000"},
		{"id":"evt_2rf1E3grYK2Vg9xFt9cIzKrfCnh","session_id":"ses_2bCg3fv09poapZdDQUDJsT2UCvG"}]`))
	for exporter := range s.intakes() {
		s.awaitDelivery(t, collector, exporter, 3)
	}
	assert.Contains(t, s.datadog.Traffic(), `"dd":{"trace_id":"11271983846196588005","span_id":"16362361423372271794"}`)
	assert.Contains(t, s.sentry.Traffic(), `"trace_id":"02b19846c7934e219c6e21962a7d2de5","span_id":"e312c905e6a8c0b2"`)
	assert.Contains(t, s.sentry.Traffic(), `"trace_id":"2081b0c68ad3272daa6c6c350afafa75","span_id":"081147f2fd2f9686"`)
	for _, id := range []string{
		`"uuid":"16abe8cf-1d05-7811-87f2-fd2f9686af87"`, `"$session_id":"6c350afa-fa75-7081-b0c6-8ad3272daa6c"`,
		`"uuid":"01946967-d500-7a34-a23b-3266fc83bf19"`, `"$session_id":"018d2516-ed20-7aa6-bb1b-0022e72f2b09"`,
	} {
		assert.Contains(t, s.posthog.Traffic(), id)
	}
	assert.InDelta(t, 3, collector.Metric(deliveryDropped, `exporter="agentcat"`, `reason="no_project"`), 0)
	assert.Zero(t, s.api.Count())
}

func TestDeadVendorCostsAgentCatNothing(t *testing.T) {
	t.Parallel()
	for _, dead := range []string{"agentcat_datadog", "agentcat_sentry", "agentcat_posthog"} {
		t.Run(dead, func(t *testing.T) {
			const events, capacity = 120, 50
			s := newVendorStack(t)
			s.intakes()[dead].Intercept(func(_ http.ResponseWriter, r *http.Request, _ []byte) bool {
				<-r.Context().Done()
				return true
			})
			setup := s.setup(t, fmt.Sprintf("queue_size: %d, batch: {min_size: 10}", capacity))
			collector := harness.Start(t, setup)
			for sent := 10; sent <= events; sent += 10 {
				status, _ := deliveryPost(t, collector, 10, "ok")
				require.Equal(t, http.StatusAccepted, status)
				harness.Events(t, s.api, sent)
				for exporter := range s.intakes() {
					if exporter != dead {
						s.awaitDelivery(t, collector, exporter, sent)
					}
				}
			}
			assert.InDelta(t, events-capacity, collector.Metric(deliveryDropped, `exporter="`+dead+`"`, `reason="queue_full"`), 0)
			assert.InDelta(t, events-capacity, collector.Metric(deliveryDropped), 0)
			assert.Zero(t, s.api.Repeats())

			// What the vendor's queue took outlives a crash.
			collector.Kill()
			s.intakes()[dead].Intercept(nil)
			s.awaitDelivery(t, harness.Start(t, setup), dead, capacity)
		})
	}
}
