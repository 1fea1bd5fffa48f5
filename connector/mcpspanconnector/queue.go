package mcpspanconnector

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/connector/mcpspanconnector/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/lograte"
)

const (
	maxQueueBytes = 32 << 20
	// drainTimeout keeps a dead backend from holding up a shutdown, for which the collector sets no deadline.
	drainTimeout = 5 * time.Second
)

const (
	reasonQueueFull = "queue_full"
	reasonRefused   = "refused"
	reasonShutdown  = "shutdown"
)

// spanQueue stands between the logs pipeline and the traces pipelines, so that neither
// their errors nor their waits reach the sender of an event.
type spanQueue struct {
	next      consumer.Traces
	telemetry *metadata.TelemetryBuilder
	logger    *zap.Logger
	ctx       context.Context
	abort     context.CancelFunc
	worker    sync.WaitGroup

	mu      sync.Mutex
	changed sync.Cond
	waiting []queued
	// size includes the batch that is being delivered.
	size   int
	closed bool
}

type queued struct {
	traces ptrace.Traces
	size   int
}

func newSpanQueue(next consumer.Traces, telemetry *metadata.TelemetryBuilder, logger *zap.Logger) *spanQueue {
	q := &spanQueue{next: next, telemetry: telemetry, logger: lograte.Limit(logger)}
	q.ctx, q.abort = context.WithCancel(context.Background())
	q.changed.L = &q.mu
	return q
}

func (q *spanQueue) Start(context.Context, component.Host) error {
	q.worker.Go(func() {
		for batch, ok := q.take(0); ok; batch, ok = q.take(batch.size) {
			q.deliver(batch.traces)
		}
	})
	return nil
}

// add never waits.
func (q *spanQueue) add(traces ptrace.Traces) {
	size := new(ptrace.ProtoMarshaler).TracesSize(traces)
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed:
		q.drop(traces.SpanCount(), reasonShutdown)
	case q.size > 0 && q.size+size > maxQueueBytes:
		q.drop(traces.SpanCount(), reasonQueueFull)
	default:
		q.waiting, q.size = append(q.waiting, queued{traces, size}), q.size+size
		q.changed.Signal()
	}
}

// take frees the room of the last batch and waits for the next. It returns false once the queue is closed and empty.
func (q *spanQueue) take(delivered int) (next queued, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.size -= delivered
	for len(q.waiting) == 0 {
		if q.closed {
			return next, false
		}
		q.changed.Wait()
	}
	next, q.waiting[0] = q.waiting[0], next
	q.waiting = q.waiting[1:]
	return next, true
}

func (q *spanQueue) deliver(traces ptrace.Traces) {
	n := traces.SpanCount()
	switch {
	case q.ctx.Err() == nil && q.next.ConsumeTraces(q.ctx, traces) == nil:
		q.telemetry.ConnectorMcpSpanSpans.Add(q.ctx, int64(n))
	case q.ctx.Err() != nil:
		q.drop(n, reasonShutdown)
	default:
		q.drop(n, reasonRefused)
	}
}

// drop leaves out the pipeline's error, which may quote a span.
func (q *spanQueue) drop(n int, reason string) {
	q.telemetry.ConnectorMcpSpanDroppedSpans.Add(context.Background(), int64(n), metric.WithAttributes(attribute.String("reason", reason)))
	q.logger.Warn("Dropping spans that the traces pipeline does not take. Their events are not affected.", zap.String("reason", reason))
}

func (q *spanQueue) Shutdown(ctx context.Context) error {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.changed.Signal()

	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	context.AfterFunc(ctx, q.abort)
	q.worker.Wait()
	return nil
}
