package agentcatredactprocessor

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processortest"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/metadata"
)

const (
	testSession = "ses_2bLOE2neoYp85KPH9zlHtTvifDJ"
	testEventID = "evt_3NyTTUOn5D1ejsf863JLDTS8Nxo"
	testEmail   = "dana@example.com"
)

var (
	testToken = "ghp" + "_" + strings.Repeat("Zq7", 12)
	testCard  = "4" + strings.Repeat("1", 15)
)

// rig is the processor as a collector builds it, in a logs and a traces pipeline.
type rig struct {
	logs      processor.Logs
	traces    processor.Traces
	sink      *consumertest.LogsSink
	spanSink  *consumertest.TracesSink
	telemetry *componenttest.Telemetry
	logged    *observer.ObservedLogs
}

func loadConfig(yaml string) (*Config, error) {
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(yaml))
	if err != nil {
		return nil, err
	}
	conf, err := retrieved.AsConf()
	if err != nil {
		return nil, err
	}
	cfg := createDefaultConfig().(*Config)
	if err := conf.Unmarshal(cfg); err != nil {
		return nil, err
	}
	return cfg, cfg.Validate()
}

func newRig(t testing.TB, yaml string, options ...FactoryOption) *rig {
	t.Helper()
	cfg, err := loadConfig(yaml)
	require.NoError(t, err)
	core, logged := observer.New(zap.DebugLevel)
	r := &rig{sink: new(consumertest.LogsSink), spanSink: new(consumertest.TracesSink), telemetry: componenttest.NewTelemetry(), logged: logged}
	set := processortest.NewNopSettings(metadata.Type)
	set.TelemetrySettings = r.telemetry.NewTelemetrySettings()
	set.Logger = zap.New(core)
	factory := NewFactory(options...)
	r.logs, err = factory.CreateLogs(t.Context(), set, cfg, r.sink)
	require.NoError(t, err)
	r.traces, err = factory.CreateTraces(t.Context(), set, cfg, r.spanSink)
	require.NoError(t, err)
	return r
}

// passLogs returns what the processor makes of a copy of logs. It checks that a second pass changes nothing.
func (r *rig) passLogs(t require.TestingT, logs plog.Logs) plog.Logs {
	first := r.passOnce(t, logs)
	require.Equal(t, dump(t, first), dump(t, r.passOnce(t, first)), "a second pass changed the logs")
	return first
}

func (r *rig) passOnce(t require.TestingT, logs plog.Logs) plog.Logs {
	r.sink.Reset()
	input := plog.NewLogs()
	logs.CopyTo(input)
	require.NoError(t, r.logs.ConsumeLogs(context.Background(), input))
	if all := r.sink.AllLogs(); len(all) > 0 {
		return all[0]
	}
	return plog.NewLogs()
}

// pass returns what the processor makes of one event, or nil if it drops it.
func (r *rig) pass(t require.TestingT, record *event.Record) *event.Record {
	return firstEvent(r.passLogs(t, eventlog.ToLogs(record)))
}

func (r *rig) passTraces(t require.TestingT, traces ptrace.Traces) ptrace.Traces {
	var dumps []string
	for range 2 {
		r.spanSink.Reset()
		input := ptrace.NewTraces()
		traces.CopyTo(input)
		require.NoError(t, r.traces.ConsumeTraces(context.Background(), input))
		traces = r.spanSink.AllTraces()[0]
		dumps = append(dumps, dumpTraces(t, traces))
	}
	require.Equal(t, dumps[0], dumps[1], "a second pass changed the traces")
	return traces
}

// count returns a metric's values by the value of its one attribute.
func (r *rig) count(t require.TestingT, name string) map[string]int64 {
	found, err := r.telemetry.GetMetric("otelcol_processor_agentcat_" + name)
	require.NoError(t, err)
	counts := map[string]int64{}
	for _, point := range found.Data.(metricdata.Sum[int64]).DataPoints {
		_, value, _ := strings.Cut(point.Attributes.Encoded(attribute.DefaultEncoder()), "=")
		counts[value] = point.Value
	}
	return counts
}

func firstRecord(logs plog.Logs) plog.LogRecord {
	return logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0)
}

func firstEvent(logs plog.Logs) *event.Record {
	if logs.LogRecordCount() == 0 {
		return nil
	}
	return readEvent(firstRecord(logs))
}

// readEvent leaves out the list of redactions, which has tests of its own.
func readEvent(lr plog.LogRecord) *event.Record {
	r := eventlog.Read(lr)
	r.Redactions, r.Credentials = nil, nil
	return r
}

func dump(t require.TestingT, logs plog.Logs) string {
	text, err := new(plog.JSONMarshaler).MarshalLogs(logs)
	require.NoError(t, err)
	return string(text)
}

func dumpTraces(t require.TestingT, traces ptrace.Traces) string {
	text, err := new(ptrace.JSONMarshaler).MarshalTraces(traces)
	require.NoError(t, err)
	return string(text)
}

// toolCall returns an event with the arguments in the shape of Python's SDK. Either payload may be empty.
func toolCall(arguments, response string) *event.Record {
	r := &event.Record{Event: agentcat.Event{
		ID: testEventID, ProjectID: "proj_demo", SessionID: testSession, EventType: agentcat.EventTypeToolCall,
		Timestamp: time.Unix(1_800_000_000, 0).UTC(), ResourceName: "search",
	}}
	if arguments != "" {
		r.Parameters = json.RawMessage(`{"arguments":` + arguments + `}`)
	}
	if response != "" {
		r.Response = json.RawMessage(response)
	}
	return r
}

func quoted(text string) string { return string(rawjson.Quote(text)) }

func textResult(texts ...string) string {
	blocks := make([]string, len(texts))
	for i, text := range texts {
		blocks[i] = `{"type":"text","text":` + quoted(text) + `}`
	}
	return `{"content":[` + strings.Join(blocks, ",") + `]}`
}

func argumentsOf(r *event.Record) string { return string(rawjson.Get(r.Parameters, "arguments")) }

func firstText(r *event.Record) string {
	return rawjson.Objects(rawjson.Get(r.Response, "content"))[0].String("text")
}
