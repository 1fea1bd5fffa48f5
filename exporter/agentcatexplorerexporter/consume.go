package agentcatexplorerexporter

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/handoff"
)

// ConsumeLogs of the main output returns nil once the events are on disk. That of a side output always does.
func (e *explorerExporter) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	admitted := e.admit(ctx, logs)
	n := admitted.LogRecordCount()
	if n == 0 {
		return nil
	}
	e.report.helper.Offered(admitted)
	var err error
	if e.role == RoleMain && !handoff.Unacknowledged(ctx) {
		err = e.queue.Keep(ctx, admitted)
	} else {
		// Nobody is promised these, so they can wait in memory for a batch to fill.
		err = e.queue.Add(ctx, admitted, true)
	}
	switch {
	case err == nil:
	case errors.Is(err, sendqueue.ErrUndelivered):
		// They were counted. The store's error says more.
		err = cmp.Or(e.report.problem(), err)
	case errors.Is(err, exporterhelper.ErrQueueIsFull):
		e.report.notQueued(n, queueFull)
	default:
		e.report.notQueued(n, refused, zap.Error(err))
	}
	if e.role == RoleSide {
		return nil
	}
	return err
}

// admit returns redacted copies of the records to keep. No other reaches the queue, which may be on disk.
func (e *explorerExporter) admit(ctx context.Context, logs plog.Logs) plog.Logs {
	admitted := sendqueue.NewBuilder()
	now := time.Now()
	for resource, lr := range eventlog.All(logs) {
		if !eventlog.IsEvent(lr) {
			e.report.skipped()
			continue
		}
		timestamp := cmp.Or(lr.Timestamp(), lr.ObservedTimestamp(), pcommon.NewTimestampFromTime(now))
		if e.cfg.Retention > 0 && now.Sub(timestamp.AsTime()) > e.cfg.Retention {
			e.report.dropped(1, expired)
			continue
		}
		if !eventlog.IsRedacted(lr) {
			e.report.unredacted()
		}
		redacted, err := eventlog.Redacted(ctx, resource, lr)
		if err != nil {
			e.report.dropped(1, unredactable, zap.Error(err))
			continue
		}
		admitted.Append(&sendqueue.Item{Log: redacted}).SetTimestamp(timestamp)
	}
	return admitted.Logs
}
