package agentcatexplorerexporter

import (
	"context"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// writeBatches moves events from the queue to the store, until a shutdown leaves none. The posts that
// come during one write make up the next batch, and so share a commit.
func (e *explorerExporter) writeBatches() {
	for batch := e.nextBatch(); batch != nil; batch = e.nextBatch() {
		ctx, items := batch.Load()
		for _, group := range e.outbox.Split(items) {
			e.attempt(ctx, group, batch.Stored())
		}
		// retryAt sets the pause while every write fails. This one is for a batch that fails among others that do not.
		batch.Release(e.cfg.RetryConfig.InitialInterval)
	}
}

// nextBatch gives new events their attempt also during a pause between retries, since a sender may be waiting.
func (e *explorerExporter) nextBatch() *sendqueue.Batch {
	for {
		stopping := e.running.Err() != nil
		e.mu.Lock()
		retryAt := e.retryAt
		e.mu.Unlock()
		paused := time.Now().Before(retryAt)
		batch, wake := e.outbox.Take(sendqueue.Want{Retries: !paused})
		if batch != nil || stopping {
			return batch
		}
		if paused && (wake.IsZero() || wake.After(retryAt)) {
			wake = retryAt
		}
		e.outbox.Wait(e.running, wake)
	}
}

// attempt writes the items, and sets the outcome of each.
func (e *explorerExporter) attempt(ctx context.Context, items []*sendqueue.Item, stored bool) {
	// A sender that leaves must not undo the write: it may well not send the events again.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(e.writing, cancel)()
	e.outbox.Helper.InFlight(1)
	defer e.outbox.Helper.InFlight(-1)

	for len(items) > 0 {
		entries := e.firstEntries(items)
		err := e.store.Write(ctx, entries)
		e.noteWrite(err)
		if err != nil {
			e.fail(items, stored, err)
			return
		}
		e.outbox.Delivered(len(entries))
		for _, item := range items[:len(entries)] {
			item.Outcome = sendqueue.Finished
		}
		items = items[len(entries):]
	}
}

// noteWrite takes the result of a write.
func (e *explorerExporter) noteWrite(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err == nil {
		e.writeErr, e.retryAt, e.pauses = nil, time.Time{}, 0
	} else {
		e.writeErr = fmt.Errorf("new events are not being kept: %w", err)
		if now := time.Now(); now.After(e.retryAt) {
			e.retryAt = now.Add(delivery.RetryWait(e.cfg.RetryConfig, e.pauses))
			e.pauses++
		}
	}
	if e.role == RoleMain {
		e.outbox.SetProblem(e.writeErr)
	}
}

// problem returns why the last write failed, or nil if it did not.
func (e *explorerExporter) problem() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.writeErr
}

func (e *explorerExporter) warnUnavailable(err error) {
	e.outbox.Warn("The explorer cannot use its store, and keeps trying. Calls are not affected", zap.Error(err))
}

// fail keeps the items for a retry, or gives them up.
func (e *explorerExporter) fail(items []*sendqueue.Item, stored bool, err error) {
	// A side output's SQLite store may stay broken for good, and with block_on_overflow a full queue would hold up the main output.
	retries := e.role == RoleMain || stored || e.cfg.ClickHouse.HasValue()
	abandoned := 0
	for _, item := range items {
		item.Fail(0)
		if !retries || !delivery.MayRetry(e.cfg.RetryConfig, item.FailingFor()) {
			item.Outcome = sendqueue.Abandoned
			abandoned++
		}
	}
	if abandoned > 0 {
		e.outbox.GaveUp(abandoned, delivery.StoreFailed, zap.Error(err))
	} else {
		e.warnUnavailable(err)
	}
}

// firstEntries returns the entries of as many items as make one write.
func (e *explorerExporter) firstEntries(items []*sendqueue.Item) (entries []*storage.Entry) {
	for size := 0; len(entries) < len(items) && size < maxWriteBytes; {
		entry := e.newEntry(items[len(entries)].Log)
		entries, size = append(entries, entry), size+len(entry.Body)
	}
	return entries
}

// newEntry dates an event from the future by its arrival. It would otherwise be the newest in every list, and never expire.
func (e *explorerExporter) newEntry(lr plog.LogRecord) *storage.Entry {
	r, arrival := eventlog.Read(lr), time.Now()
	if observed := lr.ObservedTimestamp(); observed != 0 && observed.AsTime().Before(arrival) {
		arrival = observed.AsTime()
	}
	if r.Timestamp.After(arrival.Add(storage.MaxClockSkew)) {
		r.Timestamp = arrival
	}
	return storage.NewEntry(r, e.failurePatterns...)
}
