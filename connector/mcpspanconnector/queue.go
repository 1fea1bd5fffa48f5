package mcpspanconnector

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/connector/mcpspanconnector/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/eventbuffer"
)

const (
	maxQueueBytes = 32 << 20
	// drainTimeout keeps a dead backend from holding up a shutdown, for which the collector sets no deadline.
	drainTimeout = 5 * time.Second
)

// spanQueue stands between the logs pipeline and the traces pipelines, so that neither
// their errors nor their waits reach the sender of an event.
type spanQueue struct {
	component.StartFunc
	next      consumer.Traces
	telemetry *metadata.TelemetryBuilder
	logger    *zap.Logger
	buffer    *eventbuffer.Buffer[queued]
}

type queued struct {
	traces ptrace.Traces
	size   int
}

func (q queued) Size() int { return q.size }

// add never waits.
func (q *spanQueue) add(traces ptrace.Traces) {
	if !q.buffer.Add(queued{traces, new(ptrace.ProtoMarshaler).TracesSize(traces)}) {
		q.drop(traces.SpanCount(), "queue_full")
	}
}

// deliver does not merge its batches, so that an exporter with room for some of them takes those.
func (q *spanQueue) deliver(ctx context.Context, batches []queued) {
	for _, batch := range batches {
		switch n := batch.traces.SpanCount(); {
		case ctx.Err() == nil && q.next.ConsumeTraces(ctx, batch.traces) == nil:
			q.telemetry.ConnectorMcpSpanSpans.Add(ctx, int64(n))
		case ctx.Err() != nil:
			q.drop(n, "shutdown")
		default:
			q.drop(n, "refused")
		}
	}
}

// drop leaves out the pipeline's error, which may quote a span.
func (q *spanQueue) drop(n int, reason string) {
	q.telemetry.ConnectorMcpSpanDroppedSpans.Add(context.Background(), int64(n), metric.WithAttributes(attribute.String("reason", reason)))
	q.logger.Warn("Dropping spans that the traces pipeline does not take. Their events are not affected.", zap.String("reason", reason))
}

func (q *spanQueue) Shutdown(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	q.buffer.Close(ctx)
	return nil
}
