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
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/otelcol-agentcat/collector/exporter/agentcatexplorerexporter/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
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
	return startIn(t, componenttest.NewNopHost(), directory, yaml)
}

func startIn(t testing.TB, host component.Host, directory, yaml string) *running {
	t.Helper()
	cfg := configFrom(t, yaml)
	cfg.ServerConfig.NetAddr.Endpoint, cfg.SQLite.Directory = "localhost:0", directory
	r := &running{t: t, metrics: componenttest.NewTelemetry(), client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	set := exportertest.NewNopSettings(metadata.Type)
	set.ID = component.NewID(metadata.Type)
	set.TelemetrySettings = r.metrics.NewTelemetrySettings()
	core, logs := observer.New(zap.InfoLevel)
	set.Logger, r.logs = zap.New(core), logs
	var err error
	r.explorerExporter, err = newExporter(set, cfg)
	require.NoError(t, err)
	require.NoError(t, r.Start(t.Context(), host))
	t.Cleanup(r.stop)
	return r
}

func (r *running) stop() {
	if r.running.Err() == nil {
		require.NoError(r.t, r.Shutdown(context.Background()))
	}
}

func (r *running) url() string {
	return fmt.Sprint(r.logs.FilterMessage("Open the explorer here").All()[0].ContextMap()["url"])
}

func (r *running) status(member string) string {
	resp, err := r.client.Get(r.url() + "/api/v1/status")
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

func (r *running) export() (records []*event.Record) {
	for e, err := range explorer.New(r.store, explorer.Options{}).Export(r.t.Context(), query.Filter{}) {
		require.NoError(r.t, err)
		records = append(records, e.Record)
	}
	return records
}

func TestEachEventIsKeptOnceAndRedacted(t *testing.T) {
	r := start(t, t.TempDir(), "{}")
	logs := calls("kept", "kept", "unredacted", "forged", "expired", "no event")
	for _, lr := range eventlog.All(logs) {
		switch record := eventlog.Read(lr); record.ID {
		case "unredacted", "forged":
			record.UserIntent = "Write to dana@example.com"
			eventlog.Write(lr, record)
			lr.Attributes().Remove(eventlog.AttrRedacted)
			if record.ID == "forged" {
				lr.Attributes().PutBool(eventlog.AttrRedacted, false)
			}
		case "expired":
			lr.SetTimestamp(1)
		case "no event":
			lr.Attributes().Clear()
		}
	}
	logs.MarkReadOnly()
	require.NoError(t, r.ConsumeLogs(t.Context(), logs))
	intents := map[string]string{}
	for _, record := range r.export() {
		intents[record.ID] = record.UserIntent
	}
	assert.Equal(t, map[string]string{"kept": "", "unredacted": "Write to [redacted:email]", "forged": "Write to [redacted:email]"}, intents)
	assert.Equal(t, map[string]int64{"expired": 1}, r.dropped())
	assert.Equal(t, 1, r.logs.FilterMessageSnippet("add agentcat_redact").Len())
}

func TestEventFromTheFutureIsDatedByItsArrival(t *testing.T) {
	r, arrival := start(t, t.TempDir(), "{}"), time.Now().Add(-time.Hour).UTC().Truncate(time.Second)
	claimed := map[string]time.Time{"2200": time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC), "skewed": arrival.Add(time.Minute)}
	logs := calls("2200", "skewed")
	for _, lr := range eventlog.All(logs) {
		lr.SetObservedTimestamp(pcommon.NewTimestampFromTime(arrival))
		lr.SetTimestamp(pcommon.NewTimestampFromTime(claimed[eventlog.Read(lr).ID]))
	}
	require.NoError(t, r.ConsumeLogs(t.Context(), logs))
	got := map[string]time.Time{}
	for _, record := range r.export() {
		got[record.ID] = record.Timestamp.UTC()
	}
	assert.Equal(t, map[string]time.Time{"2200": arrival, "skewed": claimed["skewed"]}, got)
}

func TestLogNamesTheStore(t *testing.T) {
	directory := t.TempDir()
	assert.Equal(t, map[string]any{"directory": directory, "role": "main"}, start(t, directory, "{}").logs.All()[0].ContextMap())
}

func TestBusyPortSaysWhatToDo(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, listener.Close()) }()
	cfg := configFrom(t, "endpoint: "+listener.Addr().String())
	cfg.SQLite.Directory = t.TempDir()
	e, err := newExporter(exportertest.NewNopSettings(metadata.Type), cfg)
	require.NoError(t, err)
	require.ErrorContains(t, e.Start(t.Context(), componenttest.NewNopHost()), "choose another endpoint")
	require.NoError(t, e.Shutdown(t.Context()))
}

func TestFailurePatternsHoldForCallsFromThenOn(t *testing.T) {
	directory := t.TempDir()
	for i, yaml := range []string{`{role: main}`, `{role: main, failure_patterns: ['^Ticket \d+ not found']}`, `{role: main}`} {
		r := start(t, directory, yaml)
		require.NoError(t, r.ConsumeLogs(t.Context(), eventlog.ToLogs(&event.Record{Event: agentcat.Event{
			ID: fmt.Sprint("evt_", i), EventType: agentcat.EventTypeToolCall, Timestamp: time.Now(),
			Response: []byte(`{"content":[{"type":"text","text":"Ticket 7 not found"}]}`),
		}})))
		r.stop()
	}
	rows, err := start(t, directory, `{}`).store.Rows(t.Context(), storage.RowQuery{OldestFirst: true, Limit: 3})
	require.NoError(t, err)
	assert.Equal(t, []string{"", "Ticket <n> not found", ""}, []string{rows[0].ErrorGroup, rows[1].ErrorGroup, rows[2].ErrorGroup})
	assert.Equal(t, storage.OutcomeHiddenFailure, rows[1].Outcome)
}
