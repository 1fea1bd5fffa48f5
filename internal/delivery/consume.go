package delivery

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/handoff"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// directTimeout bounds how long a sender waits for events that go out without being stored.
const directTimeout = 5 * time.Second

// ConsumeLogs returns nil once the events are kept. A side output always does.
func (e *logsExporter) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	handoff.MarkPassed(ctx)
	if e.onlyOutput && handoff.IsRefusable(ctx) && e.lacksProject(logs) {
		return handoff.ErrNoProject
	}
	admitted := e.admit(ctx, logs)
	n := admitted.LogRecordCount()
	if n == 0 {
		return nil
	}
	// Memory will do for events whose keeping is promised to nobody.
	acknowledged := !e.opts.SideOutput && !handoff.Unacknowledged(ctx)
	e.report.helper.Offered(admitted)
	err := e.queue.Add(ctx, admitted, !acknowledged)
	switch {
	case err == nil || errors.Is(err, sendqueue.ErrUndelivered):
	case errors.Is(err, exporterhelper.ErrQueueIsFull):
		e.report.notQueued(n, queueFull)
	case errors.Is(err, sendqueue.ErrNotStored) && acknowledged:
		err = e.sendDirectly(ctx, admitted, err)
	default:
		e.report.notQueued(n, refused, zap.Error(err))
	}
	if e.opts.SideOutput {
		return nil
	}
	return err
}

// sendDirectly makes one attempt at events that the storage did not take. An event that the destination
// has is as safe as one on disk, so the sender gets notStored only if some are left.
func (e *logsExporter) sendDirectly(ctx context.Context, logs plog.Logs, notStored error) error {
	ctx, cancel := context.WithTimeout(ctx, directTimeout)
	defer cancel()
	items := sendqueue.Items(logs)
	(&attempt{logsExporter: e}).run(ctx, items)

	items = slices.DeleteFunc(items, func(item *sendqueue.Item) bool { return item.Outcome == sendqueue.Finished })
	if len(items) == 0 {
		return nil
	}
	// The attempt has counted those that it abandoned.
	if items = slices.DeleteFunc(items, func(item *sendqueue.Item) bool { return item.Outcome == sendqueue.Abandoned }); len(items) > 0 {
		e.report.notQueued(len(items), refused, zap.Error(notStored))
	}
	return notStored
}

// admit returns redacted copies of the records that the destination wants. No other record reaches the queue.
func (e *logsExporter) admit(ctx context.Context, logs plog.Logs) plog.Logs {
	admitted := sendqueue.NewBuilder()
	for _, item := range sendqueue.Items(logs) {
		if !e.wants(item.Log) {
			continue
		}
		passed := eventlog.IsRedacted(item.Log)
		if !passed {
			e.report.unredacted()
			var err error
			if item.Log, err = eventlog.Redacted(ctx, item.Source.Resource.Resource(), item.Log); err != nil {
				e.report.dropped(1, unredactable, zap.Error(err))
				continue
			}
		}
		// Only the processor redacts a resource.
		if !passed || !e.opts.KeepResources {
			item.Source = sendqueue.Source{}
		}
		queued := admitted.Append(item)
		queued.SetTimestamp(cmp.Or(queued.Timestamp(), queued.ObservedTimestamp(), pcommon.NewTimestampFromTime(time.Now())))
	}
	return admitted.Logs
}

// wants counts a record that is not for the queue.
func (e *logsExporter) wants(lr plog.LogRecord) bool {
	reason := Skipped
	if eventlog.IsEvent(lr) {
		reason = e.destination.Admit(headOf(lr))
	}
	switch reason {
	case Admitted:
	case Skipped:
		e.report.skipped()
	default:
		e.report.dropped(1, reason)
	}
	return reason == Admitted
}

func headOf(lr plog.LogRecord) Head {
	project := eventlog.Text(lr.Attributes(), eventlog.AttrProjectID)
	if project == "" {
		project = rawjson.String(rawjson.Get([]byte(eventlog.Text(lr.Attributes(), eventlog.AttrServerInfo)), "project_id"))
	}
	return Head{EventType: lr.EventName(), ProjectID: project}
}
