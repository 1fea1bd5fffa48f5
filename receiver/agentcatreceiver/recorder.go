package agentcatreceiver

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventbuffer"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/handoff"
	"github.com/otelcol-agentcat/collector/internal/lograte"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/metadata"
)

// recorder makes events of the gateway's calls and hands them to the pipeline, off the request path.
type recorder struct {
	telemetry *metadata.TelemetryBuilder
	next      consumer.Logs
	report    *receiverhelper.ObsReport
	logger    *zap.Logger
	buffer    *eventbuffer.Buffer[outcome.Report]
}

func newRecorder(set receiver.Settings, telemetry *metadata.TelemetryBuilder, next consumer.Logs, bufferSize int) (*recorder, error) {
	report, err := newReport(set, transportGateway)
	if err != nil {
		return nil, err
	}
	r := &recorder{telemetry: telemetry, next: next, report: report, logger: lograte.Limit(set.Logger)}
	r.buffer = eventbuffer.New(bufferSize, r.deliver)
	return r, nil
}

// Emit never waits.
func (r *recorder) Emit(report outcome.Report) {
	if !r.buffer.Add(report) {
		r.countCalls(report)
		r.drop(1, "buffer_full", errors.New("the pipeline is slower than the calls, or event_buffer_size is too small"))
	}
}

// countCalls leaves out the reports that are not about a call.
func (r *recorder) countCalls(reports ...outcome.Report) {
	calls := 0
	for _, report := range reports {
		if outcome.IsCall(report) {
			calls++
		}
	}
	r.telemetry.ReceiverAgentcatCalls.Add(context.Background(), int64(calls))
}

func (r *recorder) deliver(ctx context.Context, reports []outcome.Report) {
	r.countCalls(reports...)
	if ctx.Err() != nil {
		r.drop(len(reports), "shutdown", ctx.Err())
		return
	}
	records, logs := r.toLogs(outcome.Records(reports, r.panicked))
	if len(records) == 0 {
		return
	}
	op := r.report.StartLogsOp(ctx)
	reason, err := r.offer(op, logs, records)
	r.report.EndLogsOp(op, metadata.Type.String(), len(records), err)
	if err != nil {
		r.drop(len(records), reason, err)
	}
}

// toLogs drops the records that cause a panic, and returns the others with their logs.
func (r *recorder) toLogs(records []*event.Record) (kept []*event.Record, logs plog.Logs) {
	if outcome.CatchPanic(func() { logs = eventlog.ToLogs(records...) }) == nil {
		return records, logs
	}
	kept = slices.DeleteFunc(records, func(record *event.Record) bool {
		err := outcome.CatchPanic(func() { eventlog.ToLogs(record) })
		if err != nil {
			r.panicked(err)
		}
		return err != nil
	})
	return kept, eventlog.ToLogs(kept...)
}

func (r *recorder) panicked(err error) {
	r.telemetry.ReceiverAgentcatDroppedEvents.Add(context.Background(), 1, with("reason", "panic"))
	r.logger.Error("Making an event failed, so it is dropped: please report this fault", zap.Error(err))
}

// offer repeats a batch only if no output can have it. The pipeline joins its outputs' errors
// into one, so after any other failure the healthy outputs would get the events twice.
func (r *recorder) offer(ctx context.Context, logs plog.Logs, records []*event.Record) (reason string, err error) {
	for pauses := newMemoryBackOff(); ; {
		offerCtx, offer := handoff.New(ctx)
		err = r.next.ConsumeLogs(offerCtx, logs)
		pause := pauses.NextBackOff()
		switch {
		case errors.Is(err, exporterhelper.ErrQueueIsFull):
			return "queue_full", err
		case offer.Passed() || !isShortOfMemory(err) || pause >= pauses.MaxInterval:
			return "refused", err
		}
		select {
		case <-time.After(pause):
			// The logs are made anew, since the pipeline owns those that it was given.
			logs = eventlog.ToLogs(records...)
		case <-ctx.Done():
			return "shutdown", err
		}
	}
}

func (r *recorder) drop(n int, reason string, err error) {
	r.telemetry.ReceiverAgentcatDroppedEvents.Add(context.Background(), int64(n), with("reason", reason))
	r.logger.Warn("Dropping events of the gateway; calls are not affected", zap.String("reason", reason), zap.Error(err))
}

func (r *recorder) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	r.buffer.Close(ctx)
}
