package agentcatreceiver

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventbuffer"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/lograte"
	"github.com/otelcol-agentcat/collector/internal/track"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/metadata"
)

// A batch that the pipeline refuses for now, as memory_limiter does, is offered again after 100 ms, 200 ms and so on: 25 s in all.
const (
	firstRetryDelay = 100 * time.Millisecond
	maxRetries      = 8
)

// recorder makes events of the gateway's calls and hands them to the pipeline, off the request path.
type recorder struct {
	gatewayMetrics
	next   consumer.Logs
	report *receiverhelper.ObsReport
	logger *zap.Logger
	buffer *eventbuffer.Buffer[*track.Outcome]
}

func newRecorder(set receiver.Settings, telemetry *metadata.TelemetryBuilder, next consumer.Logs, bufferSize int) (*recorder, error) {
	report, err := newReport(set, listenerGateway)
	if err != nil {
		return nil, err
	}
	r := &recorder{gatewayMetrics: gatewayMetrics{telemetry}, next: next, report: report, logger: lograte.Limit(set.Logger)}
	r.buffer = eventbuffer.New(bufferSize, r.deliver)
	err = telemetry.RegisterReceiverAgentcatBufferSizeCallback(func(_ context.Context, o metric.Int64Observer) error {
		o.Observe(int64(r.buffer.Size()))
		return nil
	})
	if err != nil {
		r.close(context.Background())
		return nil, err
	}
	return r, nil
}

// Finished implements gateway.Observer.
func (r *recorder) Finished(outcome *track.Outcome) {
	if !r.buffer.Add(outcome) {
		r.called(1)
		r.drop(1, "buffer_full", errors.New("the pipeline is slower than the calls, or event_buffer_size is too small"))
	}
}

func (r *recorder) deliver(ctx context.Context, outcomes []*track.Outcome) {
	r.called(len(outcomes))
	if ctx.Err() != nil {
		r.drop(len(outcomes), "shutdown", ctx.Err())
		return
	}
	records := make([]*event.Record, len(outcomes))
	for i, outcome := range outcomes {
		records[i] = outcome.Record()
	}
	op := r.report.StartLogsOp(ctx)
	reason, err := r.offer(op, records)
	r.report.EndLogsOp(op, metadata.Type.String(), len(records), err)
	if err != nil {
		r.drop(len(records), reason, err)
	}
}

func (r *recorder) offer(ctx context.Context, records []*event.Record) (reason string, err error) {
	for retries := 0; ; retries++ {
		// The logs are made anew, since the pipeline owns those that it was given.
		err = r.next.ConsumeLogs(ctx, eventlog.ToLogs(records...))
		switch {
		case errors.Is(err, exporterhelper.ErrQueueIsFull):
			// The other exporters have the batch, and would get it twice.
			return "queue_full", err
		case err == nil || consumererror.IsPermanent(err) || retries == maxRetries:
			return "refused", err
		}
		select {
		case <-time.After(firstRetryDelay << retries):
		case <-ctx.Done():
			return "shutdown", err
		}
	}
}

func (r *recorder) drop(n int, reason string, err error) {
	r.dropped(n, reason)
	r.logger.Warn("Dropping events of the gateway; calls are not affected", zap.String("reason", reason), zap.Error(err))
}

func (r *recorder) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	r.buffer.Close(ctx)
}
