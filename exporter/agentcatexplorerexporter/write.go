package agentcatexplorerexporter

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// writeBatches moves events from the queue to the store, until a shutdown leaves none. The posts that
// come during one write make up the next batch, and so share a commit.
func (e *explorerExporter) writeBatches() {
	for batch := e.nextBatch(); batch != nil; batch = e.nextBatch() {
		ctx, items := batch.Load()
		for _, group := range e.queue.Split(items) {
			e.attempt(ctx, group, batch.Stored())
		}
		// The pacer sets the pause while every write fails. This one is for a batch that fails among others that do not.
		batch.Release(e.cfg.RetryConfig.InitialInterval)
	}
}

// nextBatch gives new events their attempt also during a pause between retries, since a sender may be waiting.
func (e *explorerExporter) nextBatch() *sendqueue.Batch {
	for {
		stopping, pause := e.running.Err() != nil, e.retries.pause()
		batch, due := e.queue.Take(sendqueue.Want{Retries: pause <= 0})
		if batch != nil || stopping {
			return batch
		}
		var ready, pauseOver <-chan time.Time
		if !due.IsZero() {
			ready = time.After(time.Until(due))
		}
		if pause > 0 {
			pauseOver = time.After(pause)
		}
		select {
		case <-ready:
		case <-pauseOver:
		case <-e.queue.Changed():
		case <-e.running.Done():
		}
	}
}

// attempt writes the items, and sets the outcome of each.
func (e *explorerExporter) attempt(ctx context.Context, items []*sendqueue.Item, stored bool) {
	// A sender that leaves must not undo the write: it may well not send the events again.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(e.writing, cancel)()
	e.report.helper.InFlight(1)
	defer e.report.helper.InFlight(-1)

	for len(items) > 0 {
		entries := e.firstEntries(items)
		err := e.store.Write(ctx, entries)
		e.retries.record(err)
		e.report.written(len(entries), err)
		if err != nil {
			e.fail(items, stored, err)
			return
		}
		for _, item := range items[:len(entries)] {
			item.Outcome = sendqueue.Finished
		}
		items = items[len(entries):]
	}
}

// fail keeps the items for a retry, or gives them up.
func (e *explorerExporter) fail(items []*sendqueue.Item, stored bool, err error) {
	// A side output's SQLite store may stay broken for good, and with block_on_overflow a full queue would hold up the main output.
	retries := e.role == RoleMain || stored || e.cfg.ClickHouse.HasValue()
	now, abandoned := time.Now(), 0
	for _, item := range items {
		if item.FailingSince.IsZero() {
			item.FailingSince = now
		}
		item.Outcome = sendqueue.Failed
		if !retries || !e.retries.allows(now.Sub(item.FailingSince)) {
			item.Outcome = sendqueue.Abandoned
			abandoned++
		}
	}
	if abandoned > 0 {
		e.report.gaveUp(abandoned, storeFailed, zap.Error(err))
	} else {
		e.report.unavailable(err)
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
