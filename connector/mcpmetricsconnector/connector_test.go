package mcpmetricsconnector

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-agentcat/collector/connector/mcpmetricsconnector/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// rig is a running connector, under synctest's clock.
type rig struct {
	connector.Logs
	t    *testing.T
	sink consumertest.MetricsSink
}

func start(t *testing.T, cfg *Config, next consumer.Metrics) connector.Logs {
	require.NoError(t, confmap.Validate(cfg))
	c, err := NewFactory().CreateLogsToMetrics(t.Context(), connectortest.NewNopSettings(metadata.Type), cfg, next)
	require.NoError(t, err)
	require.NoError(t, c.Start(t.Context(), componenttest.NewNopHost()))
	return c
}

func run(t *testing.T, configure func(*Config), test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		cfg, r := createDefaultConfig().(*Config), &rig{t: t}
		if configure != nil {
			configure(cfg)
		}
		r.Logs = start(t, cfg, &r.sink)
		defer func() { require.NoError(t, r.Shutdown(t.Context())) }()
		test(t, r)
	})
}

func call(tool, client string) *event.Record {
	return &event.Record{Event: agentcat.Event{
		ID: "evt_x", EventType: agentcat.EventTypeToolCall, ResourceName: tool, ClientName: client,
		ServerName: "orders", ServerVersion: "1.4.0", Duration: new(time.Second),
	}}
}

func failed(r *event.Record, facts event.Facts) *event.Record {
	r.Facts = facts
	r.SetError(agentcat.ErrorData{Message: "boom"})
	return r
}

func (r *rig) send(records ...*event.Record) {
	logs := eventlog.ToLogs(records...)
	logs.MarkReadOnly()
	require.NoError(r.t, r.ConsumeLogs(r.t.Context(), logs))
}

// point is a series as one flush had it.
type point struct {
	labels    map[string]any
	calls     int64
	histogram pmetric.HistogramDataPoint
}

type points []point

// after lets time pass, and returns the last flush in it.
func (r *rig) after(d time.Duration) points {
	r.sink.Reset()
	time.Sleep(d)
	synctest.Wait()
	return r.last()
}

func (r *rig) last() (all points) {
	flushes := r.sink.AllMetrics()
	if len(flushes) == 0 {
		return nil
	}
	for _, resource := range flushes[len(flushes)-1].ResourceMetrics().All() {
		metrics := resource.ScopeMetrics().At(0).Metrics()
		for i, count := range metrics.At(0).Sum().DataPoints().All() {
			histogram := metrics.At(1).Histogram().DataPoints().At(i)
			require.True(r.t, count.Attributes().Equal(histogram.Attributes()))
			all = append(all, point{count.Attributes().AsRaw(), count.IntValue(), histogram})
		}
	}
	return all
}

// by sums the calls by one label.
func (all points) by(label string) map[string]int64 {
	sums := map[string]int64{}
	for _, p := range all {
		value, _ := p.labels[label].(string)
		sums[value] += p.calls
	}
	return sums
}

func TestCallsAreCountedAndTimed(t *testing.T) {
	run(t, nil, func(t *testing.T, r *rig) {
		for _, duration := range []*time.Duration{new(10 * time.Millisecond), new(11 * time.Millisecond), new(time.Hour), nil} {
			c := call("find_order", "claude-code")
			c.Duration, c.SessionID, c.Facts = duration, "ses_x", event.Facts{ProtocolVersion: "2026-07-28", Transport: "tcp", RequestID: "7"}
			r.send(c)
		}
		all := r.after(time.Minute)
		require.Len(t, all, 1)
		assert.Equal(t, map[string]any{
			"service.name": "orders", "service.version": "1.4.0", "mcp.method.name": "tools/call", "gen_ai.tool.name": "find_order",
			"mcp.client.name": "claude-code", "mcp.protocol.version": "2026-07-28", "network.transport": "tcp",
		}, all[0].labels)
		assert.EqualValues(t, 4, all[0].calls)
		assert.EqualValues(t, 3, all[0].histogram.Count(), "a call without a duration is not a fast one")
		assert.Equal(t, []uint64{1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}, all[0].histogram.BucketCounts().AsRaw())
		assert.InDelta(t, 3600.021, all[0].histogram.Sum(), 1e-9)
	})
}

func TestOnlyLiveRequestsCountAndOnlyToolsAndPromptsAreNamed(t *testing.T) {
	run(t, nil, func(t *testing.T, r *rig) {
		for _, eventType := range []string{"mcp:prompts/get", "mcp:resources/read", "mcp:tasks/get", agentcat.EventTypeCustom, event.TypeServerInfo} {
			c := call("name", "")
			if c.EventType = eventType; eventType == "mcp:tasks/get" {
				c.Tags = map[string]string{event.TagTask: event.TaskCompleted}
			}
			r.send(c)
		}
		others := eventlog.ToLogs(call("replayed", ""))
		records := others.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords()
		records.At(0).Attributes().PutBool(eventlog.AttrReplayed, true)
		records.AppendEmpty().Body().SetStr("no event")
		require.NoError(t, r.ConsumeLogs(t.Context(), others))

		all := r.after(time.Minute)
		assert.Equal(t, map[string]int64{"prompts/get": 1, "resources/read": 1, "tasks/get": 1}, all.by("mcp.method.name"))
		assert.Equal(t, map[string]int64{"name": 1, "": 2}, all.by("gen_ai.prompt.name"))
		for _, label := range []string{"gen_ai.tool.name", "mcp.resource.uri", "agentcat.resource.name"} {
			assert.Equal(t, map[string]int64{"": 3}, all.by(label))
		}
	})
}

func TestFailuresFollowTheChosenConventions(t *testing.T) {
	coded, none := map[string]int64{"": 2, "-32602": 1, "-32603": 1}, map[string]int64{"": 4}
	for optIn, want := range map[string]struct {
		http              string
		byDefault, latest map[string]int64
	}{"": {"http_401", coded, none}, "rpc": {"401", none, coded}, "rpc/dup": {"401", coded, coded}} {
		t.Setenv("OTEL_SEMCONV_STABILITY_OPT_IN", optIn)
		run(t, nil, func(t *testing.T, r *rig) {
			for _, facts := range []event.Facts{{}, {StatusCode: "-32602"}, {StatusCode: "-32603"}, {ErrorType: "http_401"}} {
				r.send(failed(call("find_order", ""), facts))
			}
			all := r.after(time.Minute)
			assert.Equal(t, map[string]int64{"tool_error": 1, "": 1, "-32603": 1, want.http: 1}, all.by("error.type"))
			assert.Equal(t, want.byDefault, all.by("rpc.response.status_code"))
			assert.Equal(t, want.latest, all.by("rpc.status_code"))
		})
	}
}

func TestNewSeriesIsZeroForLongerThanAScrape(t *testing.T) {
	run(t, nil, func(t *testing.T, r *rig) {
		// The second round is a series that comes back after it expired.
		for range 2 {
			r.send(call("old", ""), call("old", ""))
			for range 7 {
				all := r.after(5 * time.Second)
				require.Equal(t, map[string]int64{"old": 0}, all.by("gen_ai.tool.name"))
				assert.Zero(t, all[0].histogram.Count())
				assert.Zero(t, all[0].histogram.Sum())
				assert.Equal(t, make([]uint64, 15), all[0].histogram.BucketCounts().AsRaw())
			}
			assert.Equal(t, map[string]int64{"old": 2}, r.after(5*time.Second).by("gen_ai.tool.name"))
			r.send(call("old", ""), call("new", ""))
			assert.Equal(t, map[string]int64{"old": 3, "new": 0}, r.after(5*time.Second).by("gen_ai.tool.name"))
			assert.Len(t, r.after(59*time.Minute), 2)
			r.after(time.Minute)
			assert.Empty(t, r.after(time.Minute))
		}
	})
}

func TestValuesComeAtOnceWithoutAScrapeIntervalAndAtShutdown(t *testing.T) {
	run(t, func(c *Config) { c.ScrapeInterval = 0 }, func(t *testing.T, r *rig) {
		r.send(call("find_order", ""))
		assert.Equal(t, map[string]int64{"orders": 1}, r.after(5*time.Second).by("service.name"))
	})
	run(t, nil, func(t *testing.T, r *rig) {
		r.send(call("find_order", ""))
		require.NoError(t, r.Shutdown(t.Context()))
		assert.Equal(t, map[string]int64{"orders": 1}, r.last().by("service.name"))
	})
}

func TestBlockedPipelineHoldsUpNeitherEventsNorShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		blocked, err := consumer.NewMetrics(func(ctx context.Context, _ pmetric.Metrics) error {
			<-ctx.Done()
			return errors.New("gave up")
		})
		require.NoError(t, err)
		r := &rig{t: t, Logs: start(t, createDefaultConfig().(*Config), blocked)}
		r.send(call("find_order", ""))
		time.Sleep(time.Minute)
		began := time.Now()
		r.send(call("find_order", ""))
		require.NoError(t, r.Shutdown(t.Context()))
		assert.Equal(t, lastFlushTimeout, time.Since(began))
	})
}

func TestConfigNamesItsMistakes(t *testing.T) {
	load := func(keys map[string]any) (*Config, error) {
		cfg := createDefaultConfig().(*Config)
		require.NoError(t, confmap.NewFromStringMap(keys).Unmarshal(cfg))
		return cfg, confmap.Validate(cfg)
	}
	for want, keys := range map[string]map[string]any{
		"scrape_interval must not be negative": {"scrape_interval": "-1s"},
		"such as 30s":                          {"scrape_interval": 30},
		"such as 5s":                           {"flush_interval": "0s"},
		"idle_timeout must be at least 1m21s":  {"idle_timeout": "1m"},
		"buckets must be rising":               {"buckets": []any{"2s", "1s"}},
		"with their units":                     {"buckets": []any{1, 2}},
		"limits: a limit must not be negative": {"limits::clients": -1},
	} {
		_, err := load(keys)
		require.ErrorContains(t, err, want)
	}
	cfg, err := load(map[string]any{"buckets": []any{"1s"}, "limits::clients": 0})
	require.NoError(t, err)
	assert.Equal(t, []time.Duration{time.Second}, cfg.Buckets)
	assert.Equal(t, 500, cfg.Limits.Tools)
}

func BenchmarkConsumeLogs(b *testing.B) {
	c, err := NewFactory().CreateLogsToMetrics(b.Context(), connectortest.NewNopSettings(metadata.Type), createDefaultConfig(), consumertest.NewNop())
	require.NoError(b, err)
	logs := eventlog.ToLogs(call("find_order", "claude-code"))
	b.ReportAllocs()
	for b.Loop() {
		_ = c.ConsumeLogs(b.Context(), logs)
	}
}
