package prometheus

import (
	"maps"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

// slowScrapes leaves room for a loaded machine on which Prometheus misses several of its scrapes.
const slowScrapes = "AGENTCAT_SCRAPE_INTERVAL=10s"

// perSecond turns calls into their rate over the dashboard's window.
func perSecond(calls values) values {
	for key := range calls {
		calls[key] /= 600
	}
	return calls
}

// ofCalls are the right results of the queries about what shop.play did.
func ofCalls(calls recorded, unauthorized string) map[string]values {
	// The two calls that got no result have no version, since nothing says who answered them.
	failedByVersion := values{"orders": 0, "orders 1.4.0": 0, "orders 1.5.0": 6.0 / 13, "reports 2.0": 0}
	withVersion := func(name string, r *event.Record) string { return strings.TrimSpace(name + " " + r.ServerVersion) }
	return map[string]values{
		"Calls A":  {"": 41},
		"Failed A": {"": 6.0 / 41},
		"p95 A":    calls.p95(func(*event.Record) string { return "" }),

		"Calls by tool A":           perSecond(values{"search orders": 18, "refund orders": 17, "invented orders": 1, "export reports": 5}),
		"Failed by tool A":          {"search orders": 0, "refund orders": 6.0 / 17, "invented orders": 0, "export reports": 0},
		"p95 by tool A":             calls.p95(func(r *event.Record) string { return r.ResourceName + " " + r.ServerName }),
		"Errors by type A":          perSecond(values{"tool_error": 6, unauthorized: 1}),
		"JSON-RPC errors by code A": perSecond(values{"-32602": 1}),

		"Calls by client A":  perSecond(values{"cursor": 30, "claude-code": 6, "batch": 5}),
		"Failed by client A": {"cursor": 6.0 / 30, "claude-code": 0, "batch": 0},
		"p95 by client A":    calls.p95(func(r *event.Record) string { return r.ClientName }),

		"Calls by version A":  perSecond(values{"orders": 2, "orders 1.4.0": 21, "orders 1.5.0": 13, "reports 2.0": 5}),
		"Failed by version A": failedByVersion,
		"p95 by version A":    calls.p95(func(r *event.Record) string { return withVersion(r.ServerName, r) }),

		"Which tool is slow?":                 calls.p95(func(r *event.Record) string { return r.ResourceName }),
		"Which client is slow?":               calls.p95(func(r *event.Record) string { return r.ResourceName + " " + r.ClientName }),
		"Did the release slow anything down?": calls.p95(func(r *event.Record) string { return withVersion(r.ResourceName, r) }),
		"Did the release break anything?":     failedByVersion,

		"MCPToolFailing": {"refund orders": 6.0 / 17},
		"MCPToolSlow":    {"export reports": 29},
	}
}

// ofFaults are the right results of the queries about what startFaulty did. Retries are as many as the collector says.
func ofFaults(c *harness.Collector) map[string]values {
	failedRequests, failedListings := c.Metric("otelcol_exporter_agentcat_failed_requests"), c.Metric("otelcol_receiver_agentcat_tool_listings")
	counters := values{
		"connector_mcp_span_dropped_spans refused":                     11,
		"exporter_agentcat_dropped_events agentcat/damaged no_project": 3,
		"exporter_agentcat_dropped_events agentcat/down no_project":    3,
		"503 exporter_agentcat_failed_requests agentcat/down":          failedRequests,
		"exporter_agentcat_unredacted_events agentcat/damaged":         9,
		"processor_agentcat_dropped_events rule":                       1,
		"receiver_agentcat_refused_requests gateway no_route":          1,
		"receiver_agentcat_stalled_clients":                            1,
		"receiver_agentcat_tool_listings failure":                      failedListings,
		"receiver_agentcat_uninspected_messages unparsed_request":      1,
		"receiver_agentcat_upstream_failures":                          2,
	}
	return map[string]values{
		"Events delivered A":    {"agentcat/damaged": 9},
		"Events lost A":         {"no_project": 6},
		"Queues A":              {"agentcat/down": 0.8, "agentcat/damaged": 0},
		"Failed deliveries A":   {"503 agentcat/down": failedRequests},
		"Requests not served A": {"no_route": 1},
		"Requests not served B": {"": 2},

		"What was dropped in the last 10 minutes?": {"exporter_agentcat_dropped_events no_project": 6, "processor_agentcat_dropped_events rule": 1},

		"agentcat:counters:total":       counters,
		"agentcat:counters:increase10m": counters,
		"AgentCatCollectorDown":         {"": 0},
		"AgentCatEventsLost": {
			"exporter_agentcat_dropped_events agentcat/damaged no_project": 3, "exporter_agentcat_dropped_events agentcat/down no_project": 3,
		},
		"AgentCatEventsUnredacted":    {"agentcat/damaged": 9},
		"AgentCatStorageProblem":      {"agentcat/damaged damaged": 1},
		"AgentCatQueueFilling":        {"agentcat/down": 0.8},
		"AgentCatDeliveryFailing":     {"503 agentcat/down": failedRequests},
		"AgentCatSpansLost":           {"refused": 11},
		"AgentCatUpstreamUnreachable": {"": 2},
		"AgentCatServersFileInvalid":  {"": 1},
		"AgentCatToolListingsFailing": {"": failedListings},
		"AgentCatRequestsRefused":     {"gateway no_route": 1},
		"AgentCatMessagesUninspected": {"unparsed_request": 1},
		"AgentCatClientsCutOff":       {"": 1},
	}
}

func TestEveryQueryGivesTheRightValues(t *testing.T) {
	t.Parallel()
	faulty, queries := startFaulty(t), shippedQueries(t)
	for name, conventions := range map[string]struct{ optIn, unauthorized string }{
		"default": {"", "http_401"}, "latest": {"rpc", "401"}, "both": {"rpc/dup", "401"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shop := startShop(t, slowScrapes, "OTEL_SEMCONV_STABILITY_OPT_IN="+conventions.optIn)
			down := strings.TrimPrefix(harness.Serve(t, http.NotFoundHandler()), "http://")
			prometheus := startPrometheus(t, shop.calls, ownMetrics(shop.Collector), ownMetrics(faulty), down)
			shop.play()
			calls := shop.recorded()
			prometheus.await(t, "sum(mcp_server_operation_calls_total)", callsPlayed)

			// A scrape may fail on a loaded machine.
			require.EventuallyWithT(t, func(c *assert.CollectT) {
				want := ofCalls(calls, conventions.unauthorized)
				maps.Copy(want, ofFaults(faulty))
				want["Memory A"] = values{"": shop.Metric("otelcol_process_memory_rss") + faulty.Metric("otelcol_process_memory_rss")}
				checkQueries(c, prometheus, queries, want)
				checkAlertsAreActive(c, prometheus, readRules(t))
			}, harness.Patience/2, time.Second)
			assert.Greater(t, ofCalls(calls, "")["p95 by client A"]["claude-code"], 1.0, "its calls sleep for longer")
			checkVariables(t, prometheus)
			checkIdleSeries(t, prometheus, queries)
		})
	}
}

func checkQueries(c *assert.CollectT, prometheus server, queries map[string]string, want map[string]values) {
	require.ElementsMatch(c, slices.Collect(maps.Keys(queries)), slices.Collect(maps.Keys(want)), "every query needs its right values")
	at, err := prometheus.lastScrape()
	require.NoError(c, err)
	for name, query := range queries {
		got, err := prometheus.query(query, at)
		require.NoError(c, err, name)
		// These two change from one moment to the next.
		delete(got, "process_uptime")
		delta := 1e-9
		if name == "Memory A" {
			delta = want[name][""] / 10
		}
		assert.InDeltaMapValues(c, want[name], got, delta, "%s: got %v, want %v", name, got, want[name])
	}
}

// checkAlertsAreActive asks Prometheus's own evaluation of the rules. Those with a "for" are still pending.
func checkAlertsAreActive(c *assert.CollectT, prometheus server, rules []rule) {
	active, err := prometheus.query("group by (alertname) (ALERTS)", "")
	require.NoError(c, err)
	for _, rule := range rules {
		if rule.Alert != "" {
			assert.Contains(c, active, rule.Alert)
		}
	}
}

// checkVariables makes the request that Grafana makes for label_values.
func checkVariables(t *testing.T, prometheus server) {
	d, got := readDashboard(t), map[string][]string{}
	for _, variable := range d.Templating.List {
		if variable.Type == "query" {
			parts := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(d.expand(variable.Query))
			require.NotNil(t, parts, variable.Query)
			choices, err := get[[]string](prometheus, "label/"+parts[2]+"/values", url.Values{"match[]": {parts[1]}})
			require.NoError(t, err)
			got[variable.Name] = choices
		}
	}
	assert.Equal(t, map[string][]string{"server": {"orders", "reports"}, "tool": {"export", "invented", "refund", "search"}}, got)
}

// checkIdleSeries runs the queries over a window that has samples and no call, where 0/0 would give NaN.
func checkIdleSeries(t *testing.T, prometheus server, queries map[string]string) {
	var at string
	harness.Until(t, "a window has no call", func() bool {
		at, _ = prometheus.lastScrape()
		rate, _ := prometheus.query("sum(rate(mcp_server_operation_calls_total[3s]))", at)
		return maps.Equal(rate, values{"": 0})
	})
	for name, query := range queries {
		got, err := prometheus.query(regexp.MustCompile(`\[\w+\]`).ReplaceAllString(query, "[3s]"), at)
		require.NoError(t, err, name)
		assert.False(t, slices.ContainsFunc(slices.Collect(maps.Values(got)), math.IsNaN), "%s: %v", name, got)
	}
}

// The plain p95 query shows what the time at 0 is for.
func TestFirstBurstIsLostOnlyWithoutTheTimeAtZero(t *testing.T) {
	t.Parallel()
	for setting, lost := range map[string]bool{"AGENTCAT_SCRAPE_INTERVAL=0s": true, slowScrapes: false} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			shop := startShop(t, setting)
			prometheus := startPrometheus(t, shop.calls, ownMetrics(shop.Collector))
			post(t, shop.Collector, 20, `{"event_type":"mcp:tools/call","resource_name":"search","duration":1500}`)
			prometheus.await(t, "sum(mcp_server_operation_duration_seconds_count and count_over_time(mcp_server_operation_duration_seconds_count[5m]) > 1)", 20)

			got, err := prometheus.query("histogram_quantile(0.95, sum by (le, gen_ai_tool_name) (rate(mcp_server_operation_duration_seconds_bucket[5m])))", "")
			require.NoError(t, err)
			if lost {
				assert.True(t, math.IsNaN(got["search"]), got)
			} else {
				assert.InDelta(t, 1.95, got["search"], 1e-9)
			}
			alerts, err := prometheus.query(`ALERTS{alertname!="AgentCatCollectorDown"}`, "")
			require.NoError(t, err)
			assert.Empty(t, alerts, "configs/metrics.yaml raises no alert by itself")
		})
	}
}
