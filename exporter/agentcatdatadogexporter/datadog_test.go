package agentcatdatadogexporter

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/deliverytest"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin/vendors"
)

const key = "not-a-real-key"

func newDatadogStandIn(t *testing.T) *vendors.Datadog {
	dd := vendors.NewDatadog(key)
	t.Cleanup(func() {
		dd.Close()
		assert.Empty(t, dd.Faults())
	})
	return dd
}

func config(dd *vendors.Datadog, queue string) string {
	return fmt.Sprintf("api_key: %s\nservice: shop\nenv: prod\nlogs_endpoint: %s\nmetrics_endpoint: %[2]s/api/v1/series\n", key, dd.URL) +
		"sending_queue: {batch: {flush_timeout: 5ms}, " + queue + "}" + deliverytest.Fast
}

func TestPayloads(t *testing.T) {
	dd := newDatadogStandIn(t)
	rig := deliverytest.Start(t, NewFactory(), config(dd, ""))
	at := time.Now()
	rig.Send(deliverytest.FailedCall(at))
	rig.Settle(1)

	const errorJSON = `{"message":"no such order","type":"RangeError","stack":"at refund"}`
	require.Len(t, dd.Logs(), 1)
	assert.JSONEq(t, fmt.Sprintf(`{
		"message": "mcp:tools/call - refund", "service": "shop", "ddsource": "agentcat", "timestamp": %d, "status": "error",
		"ddtags": "env:prod,event_type:mcp:tools.call,resource:refund,error:true,source:agentcat,agentcat.region:eu",
		"dd": {"trace_id": "11271983846196588005", "span_id": "16362361423372271794"},
		"mcp": {
			"session_id": "ses_x", "event_id": "evt_x", "event_type": "mcp:tools/call", "resource": "refund", "duration_ms": 250,
			"user_intent": "Undo a double charge", "actor_id": "u-17", "actor_name": "Dana",
			"client_name": "agent", "client_version": "2.0", "server_name": "orders", "server_version": "1.4.0",
			"is_error": true, "error": %s, "tags": {"region": "eu"}, "properties": {"flags": ["a"]}
		},
		"error": {"message": %[2]q}
	}`, at.UnixMilli(), errorJSON), string(dd.Logs()[0]))
	for metric, kindAndValue := range map[string][2]string{
		"mcp.events.count": {"count", "1"}, "mcp.event.duration": {"gauge", "250"}, "mcp.errors.count": {"count", "1"},
	} {
		assert.Contains(t, dd.Traffic(), fmt.Sprintf(
			`{"metric":%q,"type":%q,"points":[[%d,%s]],"tags":["service:shop","env:prod","event_type:mcp:tools.call","resource:refund","collector_instance:`,
			metric, kindAndValue[0], at.Unix(), kindAndValue[1]))
	}
}

func TestUsersTextStaysText(t *testing.T) {
	dd := newDatadogStandIn(t)
	rig := deliverytest.Start(t, NewFactory(), config(dd, ""))
	rig.Send(deliverytest.AwkwardCall())
	rig.Settle(1)
	require.Len(t, dd.Logs(), 1)
	assert.Equal(t, []string{
		"env:prod", "event_type:mcp:tools.call", `resource:a_env:evil_{"type":"attachment"}`, "error:true", "source:agentcat",
		"agentcat.$price:5", "agentcat.my_key_x:1_source:evil__next",
	}, strings.Split(rawjson.String(rawjson.Get(dd.Logs()[0], "ddtags")), ","))
	assert.Equal(t, `{"message":"a bare string"}`, string(rawjson.Get(dd.Logs()[0], "error")))
}

func TestCountsOfOneSecondAddUp(t *testing.T) {
	dd := newDatadogStandIn(t)
	// Every other request for metrics fails.
	var requests atomic.Int32
	dd.Intercept(func(w http.ResponseWriter, r *http.Request, _ []byte) bool {
		fail := r.URL.Path == "/api/v1/series" && requests.Add(1)%2 == 1
		if fail {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return fail
	})
	replicas := []*deliverytest.Rig{deliverytest.Start(t, NewFactory(), config(dd, "")), deliverytest.Start(t, NewFactory(), config(dd, "num_consumers: 1"))}
	at := time.Now()
	for batch, tool := range []string{"getUser", "getuser", "GetUser"} {
		for _, rig := range replicas {
			records := deliverytest.Calls(tool, 4)
			for _, r := range records {
				r.Timestamp, r.Duration = at, new(time.Duration(batch+1)*10*time.Millisecond)
			}
			records[0].IsError = new(true)
			rig.Send(records...)
			rig.Settle(4 * (batch + 1))
		}
	}
	assert.InDelta(t, 24, dd.Sum("mcp.events.count", "resource:getuser"), 0)
	assert.InDelta(t, 6, dd.Sum("mcp.errors.count"), 0)
	assert.InDelta(t, 2*20, dd.Sum("mcp.event.duration"), 0, "each replica sends its mean")
	assert.Len(t, dd.Logs(), 24, "a failure of the metrics does not repeat the logs")
}

func TestPartThatWasSentIsNotRepeatedAfterARestart(t *testing.T) {
	dd, dir := newDatadogStandIn(t), t.TempDir()
	dd.Intercept(func(w http.ResponseWriter, r *http.Request, _ []byte) bool {
		if r.URL.Path == "/api/v1/series" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		return r.URL.Path == "/api/v1/series"
	})
	rig := deliverytest.StartIn(t, dir, NewFactory(), config(dd, "storage: file_storage"))
	rig.Send(deliverytest.Calls("tool", 10)...)
	rig.Until("the logs arrive", func() bool { return len(dd.Logs()) == 10 })
	rig.Stop()

	dd.Intercept(nil)
	deliverytest.StartIn(t, dir, NewFactory(), config(dd, "storage: file_storage")).Settle(10)
	assert.Len(t, dd.Logs(), 10)
	assert.InDelta(t, 10, dd.Sum("mcp.events.count"), 0)
}

func TestLargeBatchesKeepToTheLimits(t *testing.T) {
	dd := newDatadogStandIn(t)
	rig := deliverytest.Start(t, NewFactory(), strings.Replace(config(dd, ""), "5ms}", "5ms, max_size: 0}", 1)+"timeout: 5m")
	records := deliverytest.Calls("", 2500)
	for i, r := range records {
		r.ResourceName = fmt.Sprint(i, strings.Repeat("😀", 300*(i/1250)))
		r.IsError, r.Duration = new(true), new(123456789*time.Nanosecond)
	}
	for _, r := range records[1500:1512] {
		r.UserIntent = strings.Repeat("x", 900_000)
	}
	records[0].UserIntent = strings.Repeat("x", 1_000_000)
	rig.Send(records...)
	rig.Settle(2500)
	assert.Len(t, dd.Logs(), 2499)
	assert.Equal(t, 1, rig.Dropped("too_large"))
	assert.InDelta(t, 2500, dd.Sum("mcp.events.count"), 0)
	assert.Less(t, dd.Requests(), 25)
}

func TestRejectedEventDoesNotTakeItsBatchAlong(t *testing.T) {
	dd := newDatadogStandIn(t)
	dd.Intercept(func(w http.ResponseWriter, _ *http.Request, body []byte) bool {
		if bytes.Contains(body, []byte("poison")) {
			w.WriteHeader(http.StatusBadRequest)
		}
		return bytes.Contains(body, []byte("poison"))
	})
	rig := deliverytest.Start(t, NewFactory(), config(dd, ""))
	records := deliverytest.Calls("tool", 100)
	records[37].UserIntent = "poison"
	rig.Send(records...)
	rig.Settle(99)
	others := rig.UntilRejected(1)
	assert.Len(t, dd.Logs(), 99+others)
	assert.Equal(t, 1, rig.Dropped("rejected"))
	assert.NotContains(t, rig.Logged(), "poison")
}

func TestEventThatKeepsFailingDoesNotKeepItsBatch(t *testing.T) {
	dd := newDatadogStandIn(t)
	dd.Intercept(func(w http.ResponseWriter, _ *http.Request, body []byte) bool {
		if bytes.Contains(body, []byte("poison")) {
			w.WriteHeader(http.StatusInternalServerError)
		}
		return bytes.Contains(body, []byte("poison"))
	})
	rig := deliverytest.Start(t, NewFactory(), config(dd, ""))
	records := deliverytest.Calls("tool", 100)
	records[37].UserIntent = "poison"
	rig.Send(records...)
	rig.Until("the batch has failed", func() bool { return rig.Count("agentcat_failed_requests") > 0 })
	rig.Send(deliverytest.Calls("other", 1)...)
	rig.Settle(100)
	assert.Len(t, dd.Logs(), 100)

	dd.Intercept(nil)
	rig.Settle(101)
	assert.Len(t, dd.Logs(), 101)
}

func TestWhatDatadogWouldDiscardIsCounted(t *testing.T) {
	dd := newDatadogStandIn(t)
	rig := deliverytest.Start(t, NewFactory(), config(dd, ""))
	records := deliverytest.Calls("tool", 4)
	for i, age := range []time.Duration{59 * time.Minute, 2 * time.Hour, 19 * time.Hour, -time.Hour} {
		records[i].Timestamp = time.Now().Add(-age)
	}
	rig.Send(records...)
	rig.Settle(4)
	assert.Len(t, dd.Logs(), 3)
	assert.InDelta(t, 1, dd.Sum("mcp.events.count"), 0)
	assert.Equal(t, 3, rig.Dropped("timestamp_out_of_range"))
}

func TestKindsOfRecord(t *testing.T) {
	dd := newDatadogStandIn(t)
	rig := deliverytest.Start(t, NewFactory(), config(dd, ""))
	records := deliverytest.Calls("file:///report", 2)
	records[0].EventType, records[0].ProjectID, records[0].Origin = "mcp:resources/read", "", event.OriginSpan
	records[1].EventType = event.TypeServerInfo
	logs := eventlog.ToLogs(records...)
	for _, lr := range eventlog.All(logs) {
		lr.SetTraceID([16]byte{15: 7})
		lr.SetSpanID([8]byte{7: 9})
	}
	require.NoError(t, rig.ConsumeLogs(t.Context(), logs))
	rig.Settle(1)
	require.Len(t, dd.Logs(), 1)
	assert.Equal(t, `{"trace_id":"7","span_id":"9"}`, string(rawjson.Get(dd.Logs()[0], "dd")), "an event made from a span has its IDs")
	assert.InDelta(t, 1, dd.Sum("mcp.events.count"), 0)
	assert.Zero(t, dd.Sum("mcp.events.count", "resource:file:///report"), "a URI is no tag of a metric")
	assert.Equal(t, 1, rig.Count("agentcat_skipped_records"))
	assert.Contains(t, rig.Logged(), "add agentcat_redact")
}

func TestFullQueueDropsWithoutAnError(t *testing.T) {
	dd := newDatadogStandIn(t)
	dd.Intercept(func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	rig := deliverytest.Start(t, NewFactory(), config(dd, "queue_size: 500"))
	rig.Send(deliverytest.Calls("tool", 500)...)
	rig.Until("a request fails", func() bool { return rig.Count("agentcat_failed_requests") > 0 })
	rig.Send(deliverytest.Calls("tool", 7)...)
	assert.Equal(t, 7, rig.Dropped("queue_full"))
	rig.Stop()
	assert.LessOrEqual(t, dd.Requests(), 2, "the rate limit holds, at shutdown too")
	assert.Equal(t, 500, rig.Dropped("shutdown"))
	assert.NotContains(t, rig.Logged(), key)
}

func TestConfig(t *testing.T) {
	for _, site := range []string{"datadoghq.eu", "https://datadoghq.eu/", "https://app.datadoghq.eu", " DatadogHQ.eu\n"} {
		cfg := &Config{APIKey: key + "\n", Service: "s", Site: site}
		require.NoError(t, cfg.Validate())
		assert.Equal(t, "https://http-intake.logs.datadoghq.eu/api/v2/logs", cfg.logsURL())
		assert.Equal(t, "https://api.datadoghq.eu/api/v1/series", cfg.metricsURL())
	}
	for yaml, want := range map[string]string{
		"{service: s, site: x}":                                      "api_key:",
		"{api_key: 'hunter2 x', service: s, site: x}":                "api_key:",
		"{api_key: hunter2, site: x}":                                "service:",
		"{api_key: hunter2, service: s}":                             "site:",
		"{api_key: hunter2, service: s, site: x/y}":                  "site:",
		"{api_key: hunter2, service: s, logs_endpoint: 'http://x'}":  "site:",
		"{api_key: hunter2, service: s, site: x, logs_endpoint: x}":  "logs_endpoint:",
		"{api_key: hunter2, service: s, metrics_endpoint: x}":        "metrics_endpoint:",
		"{api_key: hunter2, service: s, site: x, endpoint: 'http:'}": "endpoint: remove it",
	} {
		_, err := deliverytest.Load(t, NewFactory(), yaml)
		require.ErrorContains(t, err, want, yaml)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
