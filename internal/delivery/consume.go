package delivery

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/handoff"
	"github.com/otelcol-agentcat/collector/internal/neighbours"
)

// directTimeout bounds how long a sender waits for events that go out without being stored.
const directTimeout = 5 * time.Second

// ConsumeLogs returns nil once the events are kept. A side output always does.
func (e *logsExporter) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	handoff.MarkPassed(ctx)
	if e.onlyOutput && handoff.IsRefusable(ctx) && e.lacksProject(logs) {
		return handoff.ErrNoProject
	}
	admitted := e.outbox.Admit(ctx, logs, e.destination.Admit)
	n := admitted.LogRecordCount()
	if n == 0 {
		return nil
	}
	// Memory will do for events whose keeping is promised to nobody.
	acknowledged := !e.opts.SideOutput && !handoff.Unacknowledged(ctx)
	err := e.outbox.Add(ctx, admitted, !acknowledged)
	if acknowledged && errors.Is(err, sendqueue.ErrNotStored) {
		return e.sendDirectly(ctx, admitted, err)
	}
	e.outbox.CountRefused(n, err)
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
	items = slices.DeleteFunc(items, func(item *sendqueue.Item) bool { return item.Outcome == sendqueue.Abandoned })
	e.outbox.CountRefused(len(items), notStored)
	return notStored
}

// isOnlyOutput reports whether all of the collector's exporters are known to be of one type.
func isOnlyOutput(host component.Host, kind component.Type) bool {
	exporters := neighbours.Exporters(host)
	for id := range exporters {
		if id.Type() != kind {
			return false
		}
	}
	return len(exporters) > 0
}

// lacksProject reports whether the destination would drop an event for want of a project.
// The receiver cannot tell, since a processor may give an event its project.
func (e *logsExporter) lacksProject(logs plog.Logs) bool {
	for _, lr := range eventlog.All(logs) {
		if eventlog.IsEvent(lr) && e.destination.Admit(headOf(lr)) == NoProject {
			return true
		}
	}
	return false
}
