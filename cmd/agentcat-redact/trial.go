package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/trace/noop"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// trial is the real processor, with a report in place of the exporters.
type trial struct {
	report
	logs   processor.Logs
	traces processor.Traces
	// shown gets what would leave. It is nil unless that was asked for.
	shown io.Writer
	// tool names the tool of a result that comes without an event.
	tool string
	// form is that of what the processor is working on.
	form form
}

// try runs the processor over the files. The report's figures are the processor's own metrics.
func try(ctx context.Context, o options, stdin io.Reader, stdout io.Writer) (*report, error) {
	cfg, err := loadConfig(ctx, o.configs, o.processor)
	if err != nil {
		return nil, err
	}
	t := &trial{tool: o.tool, report: report{rules: cfg.Rules, redactions: map[string]int{}, credentials: map[string]int{}}}
	if o.show {
		t.shown = stdout
	}
	reader := metric.NewManualReader()
	settings := processor.Settings{ID: component.NewID(factory.Type()), TelemetrySettings: component.TelemetrySettings{
		Logger: zap.NewNop(), TracerProvider: noop.NewTracerProvider(), MeterProvider: metric.NewMeterProvider(metric.WithReader(reader)),
	}}
	// These fail only when given nil.
	logs, _ := consumer.NewLogs(t.takeLogs)
	traces, _ := consumer.NewTraces(t.takeTraces)
	var logsErr, tracesErr error
	t.logs, logsErr = factory.CreateLogs(ctx, settings, cfg, logs)
	t.traces, tracesErr = factory.CreateTraces(ctx, settings, cfg, traces)
	if err := errors.Join(logsErr, tracesErr); err != nil {
		return nil, err
	}
	for _, name := range o.files {
		data, err := readFile(name, stdin)
		if err != nil {
			return nil, err
		}
		if err := t.feed(ctx, data); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	var collected metricdata.ResourceMetrics
	if err := reader.Collect(ctx, &collected); err != nil {
		return nil, err
	}
	t.metrics = countsOf(collected)
	return &t.report, nil
}

func (t *trial) consume(ctx context.Context, logs plog.Logs, form form) error {
	t.form = form
	t.nameless = t.nameless || form != inEvent && t.tool == ""
	for _, lr := range eventlog.All(logs) {
		if !eventlog.IsEvent(lr) {
			t.otherRecords++
			continue
		}
		t.events++
		if _, ok := lr.Attributes().Get(eventlog.AttrRedacted); ok {
			t.redactedBefore++
		}
		// The report is about this configuration, and not the one that wrote the file.
		lr.Attributes().Remove(eventlog.AttrRedactions)
		lr.Attributes().Remove(eventlog.AttrCredentials)
	}
	return t.logs.ConsumeLogs(ctx, logs)
}

func (t *trial) takeLogs(_ context.Context, logs plog.Logs) error {
	for _, lr := range eventlog.All(logs) {
		r := eventlog.Read(lr)
		if r == nil {
			continue
		}
		for _, entry := range r.Redactions {
			t.redactions[entry]++
		}
		for _, entry := range r.Credentials {
			t.credentials[entry]++
		}
		if t.shown == nil {
			continue
		}
		if err := t.show(t.display(r)); err != nil {
			return err
		}
	}
	return nil
}

// display returns an event in the form in which it came.
func (t *trial) display(r *event.Record) ([]byte, error) {
	blocks, _ := rawjson.ParseArray(rawjson.Get(r.Response, "content"))
	switch {
	case t.form == plainText && len(blocks) == 1:
		return []byte(rawjson.String(rawjson.Get(blocks[0], "text"))), nil
	case t.form != inEvent && r.Error == nil:
		return rawjson.Compact(r.Response), nil
	case r.EventType == event.TypeServerInfo:
		return rawjson.Compact(r.ServerInfo), nil
	}
	body, err := r.Event.MarshalJSON()
	return rawjson.Compact(body), err
}

func (t *trial) takeTraces(_ context.Context, traces ptrace.Traces) error {
	if t.shown == nil {
		return nil
	}
	return t.show(new(ptrace.JSONMarshaler).MarshalTraces(traces))
}

// show prints text, unless making it has failed.
func (t *trial) show(text []byte, err error) error {
	if err != nil {
		return err
	}
	_, err = io.WriteString(t.shown, printable(strings.TrimRight(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n"), "\n\t")+"\n\n")
	return err
}

// printable spells the control characters that are not kept as escapes, so that an event's text cannot steer the terminal.
func printable(text, kept string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && !strings.ContainsRune(kept, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
