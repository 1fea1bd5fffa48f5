// Package deliverytest runs an exporter for a test, with real file storage, and shows its metrics and its log.
package deliverytest

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/otelcol-agentcat/collector/extension/filestorageextension"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// Fast is configuration that makes retries quick.
const Fast = "\nretry_on_failure: {initial_interval: 5ms, max_interval: 20ms}\n"

// Load returns the factory's default configuration with the YAML over it, and whether that is valid.
func Load(t testing.TB, factory exporter.Factory, yaml string) (component.Config, error) {
	t.Helper()
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(yaml))
	require.NoError(t, err)
	conf, err := retrieved.AsConf()
	require.NoError(t, err)
	cfg := factory.CreateDefaultConfig()
	require.NoError(t, conf.Unmarshal(cfg))
	return cfg, confmap.Validate(cfg)
}

// Rig is a started exporter.
type Rig struct {
	exporter.Logs
	// Log has what the exporter logged, at any level.
	Log *observer.ObservedLogs

	t         testing.TB
	telemetry *componenttest.Telemetry
	host      *host
	stop      sync.Once
}

type host struct {
	id      component.ID
	storage storage.Extension
	status  atomic.Pointer[componentstatus.Event]
}

func (h *host) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{component.MustNewID("file_storage"): h.storage}
}

// GetExporters makes the rig's exporter the only output.
func (h *host) GetExporters() map[pipeline.Signal]map[component.ID]component.Component {
	return map[pipeline.Signal]map[component.ID]component.Component{pipeline.SignalLogs: {h.id: nil}}
}

func (h *host) Report(event *componentstatus.Event) { h.status.Store(event) }

// Start runs an exporter.
func Start(t testing.TB, factory exporter.Factory, yaml string) *Rig {
	t.Helper()
	return StartIn(t, t.TempDir(), factory, yaml)
}

// StartIn runs an exporter beside an extension, file_storage, that keeps its files in dir.
func StartIn(t testing.TB, dir string, factory exporter.Factory, yaml string) *Rig {
	t.Helper()
	return StartOn(t, FileStorage(t, dir), factory, yaml)
}

// FileStorage returns the distribution's file_storage extension.
func FileStorage(t testing.TB, dir string) storage.Extension {
	t.Helper()
	return newStorage(t, filestorageextension.NewFactory(), dir)
}

// OriginalFileStorage returns the collector's file_storage extension, which has no guard.
func OriginalFileStorage(t testing.TB, dir string) storage.Extension {
	t.Helper()
	return newStorage(t, filestorage.NewFactory(), dir)
}

func newStorage(t testing.TB, factory extension.Factory, dir string) storage.Extension {
	t.Helper()
	cfg := factory.CreateDefaultConfig().(*filestorage.Config)
	// A test cannot cut the power, so it need not wait for the disk.
	cfg.Directory, cfg.FSync = dir, false
	extension, err := factory.Create(t.Context(), extensiontest.NewNopSettings(factory.Type()), cfg)
	require.NoError(t, err)
	return extension.(storage.Extension)
}

// StartOn runs an exporter beside an extension, which it knows as file_storage.
func StartOn(t testing.TB, extension storage.Extension, factory exporter.Factory, yaml string) *Rig {
	t.Helper()
	cfg, err := Load(t, factory, yaml)
	require.NoError(t, err)
	core, log := observer.New(zap.DebugLevel)
	r := &Rig{Log: log, t: t, host: &host{id: component.NewID(factory.Type()), storage: extension}, telemetry: componenttest.NewTelemetry()}
	set := exportertest.NewNopSettings(factory.Type())
	set.ID, set.TelemetrySettings = component.NewID(factory.Type()), r.telemetry.NewTelemetrySettings()
	set.Logger = zap.New(core)
	set.Resource.Attributes().PutStr("service.instance.id", agentcat.NewID("test"))
	r.Logs, err = factory.CreateLogs(t.Context(), set, cfg)
	require.NoError(t, err)
	t.Cleanup(r.Stop)
	require.NoError(t, r.Start(t.Context(), r.host))
	return r
}

// Stop shuts the exporter down. The end of the test does so too.
func (r *Rig) Stop() { r.StopWithin(time.Minute) }

// StopWithin shuts the exporter down with a deadline.
func (r *Rig) StopWithin(d time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	r.stop.Do(func() { require.NoError(r.t, r.Shutdown(ctx)) })
}

// Send hands the exporter the records as one batch, which it must take.
func (r *Rig) Send(records ...*event.Record) {
	r.t.Helper()
	require.NoError(r.t, r.ConsumeLogs(r.t.Context(), Redacted(records...)))
}

// Count returns the sum of the series of otelcol_exporter_<name>. With a key and a value, only those that have them count.
func (r *Rig) Count(name string, keyValue ...string) (total int) {
	metric, err := r.telemetry.GetMetric("otelcol_exporter_" + name)
	if err != nil {
		return 0
	}
	sum, _ := metric.Data.(metricdata.Sum[int64])
	gauge, _ := metric.Data.(metricdata.Gauge[int64])
	for _, point := range append(sum.DataPoints, gauge.DataPoints...) {
		if len(keyValue) == 0 {
			total += int(point.Value)
		} else if value, _ := point.Attributes.Value(attribute.Key(keyValue[0])); value.AsString() == keyValue[1] {
			total += int(point.Value)
		}
	}
	return total
}

// Delivered returns how many events the exporter counted as delivered.
func (r *Rig) Delivered() int { return r.Count("agentcat_delivered_events") }

// Dropped returns how many events the exporter counted as dropped for that reason.
func (r *Rig) Dropped(reason string) int { return r.Count("agentcat_dropped_events", "reason", reason) }

// Health returns the error in the status that the exporter last reported, or "" if all is well.
func (r *Rig) Health() string {
	if event := r.host.status.Load(); event != nil && event.Err() != nil {
		return event.Err().Error()
	}
	return ""
}

// Settle waits until n events are delivered or dropped.
func (r *Rig) Settle(n int) {
	r.t.Helper()
	r.Until(fmt.Sprint(n, " events are settled"), func() bool { return r.Delivered()+r.Count("agentcat_dropped_events") >= n })
}

// UntilRejected sends one good event after another until n are rejected, and returns how many it sent.
func (r *Rig) UntilRejected(n int) (sent int) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); r.Dropped("rejected") < n; sent++ {
		require.True(r.t, time.Now().Before(deadline), "gave up waiting until %d events are rejected", n)
		before := r.Delivered()
		r.Send(Calls("good", 1)...)
		r.Until("a good event is delivered", func() bool { return r.Delivered() > before })
	}
	return sent
}

// Until waits for something that must happen. Its deadline is no measure of speed.
func (r *Rig) Until(what string, done func() bool) {
	r.t.Helper()
	require.Eventually(r.t, done, time.Minute, 10*time.Millisecond, "gave up waiting until %s", what)
}

// Logged returns all messages and their fields as text.
func (r *Rig) Logged() (text string) {
	for _, entry := range r.Log.All() {
		text += fmt.Sprintln(entry.Message, entry.ContextMap())
	}
	return text
}

// Redacted returns the records as logs that have passed agentcat_redact.
func Redacted(records ...*event.Record) plog.Logs {
	logs := eventlog.ToLogs(records...)
	for _, lr := range eventlog.All(logs) {
		lr.Attributes().PutBool(eventlog.AttrRedacted, true)
	}
	return logs
}

// Calls returns n calls of a tool, made now.
func Calls(tool string, n int) []*event.Record {
	records := make([]*event.Record, n)
	for i := range records {
		records[i] = &event.Record{Event: agentcat.Event{
			ID: agentcat.NewID(agentcat.PrefixEvent), ProjectID: "proj_test", EventType: agentcat.EventTypeToolCall,
			ResourceName: tool, Timestamp: time.Now(),
		}}
	}
	return records
}

// FailedCall returns a tool call with every field that a vendor is sent.
func FailedCall(at time.Time) *event.Record {
	return &event.Record{Event: agentcat.Event{
		ID: "evt_x", SessionID: "ses_x", ProjectID: "proj_test", EventType: agentcat.EventTypeToolCall, ResourceName: "refund",
		Timestamp: at, Duration: new(250 * time.Millisecond), UserIntent: "Undo a double charge", IsError: new(true),
		Parameters: []byte(`{"order":9007199254740993}`), Response: []byte(`{"isError":true}`),
		Error:                []byte(`{"message":"no such order","type":"RangeError","stack":"at refund"}`),
		IdentifyActorGivenID: "u-17", IdentifyActorName: "Dana", IdentifyData: []byte(`{"plan":"pro"}`),
		ServerName: "orders", ServerVersion: "1.4.0", ClientName: "agent", ClientVersion: "2.0",
		Tags: map[string]string{"region": "eu"}, Properties: []byte(`{"flags":["a"]}`),
	}}
}

// AwkwardCall returns a failed call whose texts would break a tag list, an envelope or a strict parser.
func AwkwardCall() *event.Record {
	r := FailedCall(time.Now())
	r.ResourceName = "a,env:evil\n{\"type\":\"attachment\"}"
	r.Tags = map[string]string{"My Key:x": "1,source:evil\r\nnext", "$price": "5", "empty": ""}
	r.Parameters = []byte("{\n  \"half\": \"a\\ud83d...\"\n}")
	r.Properties = []byte("{\n  \"half\": \"a\\ud83d...\"\n}")
	r.Response, r.Error = []byte("not JSON\n"), []byte(`"a bare string"`)
	return r
}
