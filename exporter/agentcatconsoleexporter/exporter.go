package agentcatconsoleexporter

import (
	"context"
	"os"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/otelcol-agentcat/collector/exporter/agentcatconsoleexporter/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/console"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
)

type consoleExporter struct {
	id      component.ID
	metrics *metadata.TelemetryBuilder
	printer *console.Printer
}

func (e *consoleExporter) start(context.Context, component.Host) error {
	e.printer = console.New(os.Stdout)
	return nil
}

func (e *consoleExporter) shutdown(context.Context) error {
	if e.printer != nil {
		e.printer.Close()
	}
	e.metrics.Shutdown()
	return nil
}

// print never fails, since the sender would then repeat events that the other outputs have.
func (e *consoleExporter) print(ctx context.Context, logs plog.Logs) error {
	now := time.Now()
	for _, r := range e.records(ctx, logs) {
		if !e.printer.Print(line(r, now) + "\n") {
			e.dropped(ctx, "queue_full")
		}
	}
	return nil
}

// records returns the events that get a line, redacted and oldest first.
func (e *consoleExporter) records(ctx context.Context, logs plog.Logs) []*event.Record {
	var records []*event.Record
	for resource, lr := range eventlog.All(logs) {
		// A replay would bury the calls that the reader is watching.
		if eventlog.IsReplayed(lr) || !eventlog.IsEvent(lr) {
			continue
		}
		redacted, err := eventlog.Redacted(ctx, resource, lr)
		if err != nil {
			e.dropped(ctx, "unredacted")
			continue
		}
		if r := eventlog.Read(redacted); r.EventType != event.TypeServerInfo {
			records = append(records, r)
		}
	}
	slices.SortStableFunc(records, func(a, b *event.Record) int { return a.Timestamp.Compare(b.Timestamp) })
	return records
}

func (e *consoleExporter) dropped(ctx context.Context, reason string) {
	labels := metric.WithAttributes(attribute.String("exporter", e.id.String()), attribute.String("reason", reason))
	e.metrics.ExporterAgentcatDroppedEvents.Add(ctx, 1, labels)
}
