package agentcatexplorerexporter

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/otelcol-agentcat/collector/exporter/agentcatexplorerexporter/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// running is a started exporter.
type running struct {
	*explorerExporter
	t       testing.TB
	metrics *componenttest.Telemetry
	logs    *observer.ObservedLogs
	client  *http.Client
}

func start(t testing.TB, directory, yaml string) *running {
	t.Helper()
	cfg := configFrom(t, yaml)
	cfg.ServerConfig.NetAddr.Endpoint, cfg.SQLite.Directory = "localhost:0", directory
	r := &running{t: t, metrics: componenttest.NewTelemetry(), client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	set := exportertest.NewNopSettings(metadata.Type)
	set.TelemetrySettings = r.metrics.NewTelemetrySettings()
	core, logs := observer.New(zap.InfoLevel)
	set.Logger, r.logs = zap.New(core), logs
	var err error
	r.explorerExporter, err = newExporter(t.Context(), set, cfg)
	require.NoError(t, err)
	require.NoError(t, r.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(r.stop)
	return r
}

func (r *running) stop() {
	if r.server != nil {
		require.NoError(r.t, r.Shutdown(context.Background()))
		r.server = nil
	}
}

func (r *running) status(member string) string {
	resp, err := r.client.Get(fmt.Sprint(r.logs.FilterMessage("Open the explorer here").All()[0].ContextMap()["url"], "/api/v1/status"))
	require.NoError(r.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(r.t, err)
	return rawjson.Text(rawjson.Get(body, member))
}

func (r *running) dropped() map[string]int64 {
	counts := map[string]int64{}
	if m, err := r.metrics.GetMetric("otelcol_exporter_agentcat_dropped_events"); err == nil {
		for _, point := range m.Data.(metricdata.Sum[int64]).DataPoints {
			reason, _ := point.Attributes.Value("reason")
			counts[reason.AsString()] = point.Value
		}
	}
	return counts
}

// calls returns redacted events with these IDs.
func calls(ids ...string) plog.Logs {
	var records []*event.Record
	for _, id := range ids {
		records = append(records, &event.Record{Event: agentcat.Event{ID: id, EventType: agentcat.EventTypeToolCall, Timestamp: time.Now()}})
	}
	logs := eventlog.ToLogs(records...)
	for _, lr := range eventlog.All(logs) {
		lr.Attributes().PutBool(eventlog.AttrRedacted, true)
	}
	return logs
}

func TestOnlyRedactedEventsAreKeptAndEachOnce(t *testing.T) {
	directory := t.TempDir()
	r := start(t, directory, "{}")
	logs := calls("kept", "kept", "unredacted", "forged", "expired", "no event")
	for _, lr := range eventlog.All(logs) {
		switch eventlog.Read(lr).ID {
		case "unredacted":
			lr.Attributes().Remove(eventlog.AttrRedacted)
		case "forged":
			lr.Attributes().PutBool(eventlog.AttrRedacted, false)
		case "expired":
			lr.SetTimestamp(1)
		case "no event":
			lr.Attributes().Clear()
		}
	}
	logs.MarkReadOnly()
	require.NoError(t, r.ConsumeLogs(t.Context(), logs))
	r.stop()
	assert.Equal(t, map[string]int64{"unredacted": 2, "expired": 1}, r.dropped())
	assert.Equal(t, 1, r.logs.FilterMessageSnippet("add agentcat_redact").Len())
	assert.Equal(t, "1", start(t, directory, "{}").status("events"), "shutdown writes what is queued")
}

// stalled takes no write until it is released.
type stalled struct {
	explorer.Store
	release chan struct{}
}

func (s stalled) Write(ctx context.Context, entries []*explorer.Entry) error {
	<-s.release
	return s.Store.Write(ctx, entries)
}

func TestSlowStoreNeverHoldsUpThePipeline(t *testing.T) {
	directory := t.TempDir()
	r := start(t, directory, "sending_queue: {queue_size: 10, batch: {min_size: 1, max_size: 5}}")
	store := stalled{r.store, make(chan struct{})}
	r.store = store
	for i := range 100 {
		require.NoError(t, r.ConsumeLogs(t.Context(), calls(fmt.Sprint(i))))
	}
	close(store.release)
	r.stop()
	assert.Equal(t, map[string]int64{"queue_full": 90}, r.dropped())
	assert.Equal(t, "10", start(t, directory, "{}").status("events"))
}

func TestSecondExporterTakesOverWhenTheFirstEnds(t *testing.T) {
	directory := t.TempDir()
	first, second := start(t, directory, "{}"), start(t, directory, "sending_queue: {enabled: false}")
	require.NoError(t, second.ConsumeLogs(t.Context(), calls("lost")))
	assert.Equal(t, map[string]int64{"store_failed": 1}, second.dropped())
	assert.Contains(t, second.status("problem"), "in use by another collector")

	first.stop()
	require.Eventually(t, func() bool {
		return second.ConsumeLogs(t.Context(), calls("kept")) == nil && second.problem() == nil
	}, 2*time.Minute, 50*time.Millisecond)
	assert.Equal(t, []string{"1", ""}, []string{second.status("events"), second.status("problem")})
}

func TestBusyPortSaysWhatToDo(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, listener.Close()) }()
	cfg := configFrom(t, "endpoint: "+listener.Addr().String())
	cfg.SQLite.Directory = t.TempDir()
	e, err := newExporter(t.Context(), exportertest.NewNopSettings(metadata.Type), cfg)
	require.NoError(t, err)
	require.ErrorContains(t, e.Start(t.Context(), componenttest.NewNopHost()), "choose another endpoint")
	require.NoError(t, e.Shutdown(t.Context()))
}
