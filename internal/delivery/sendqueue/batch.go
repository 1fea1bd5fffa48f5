package sendqueue

import (
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/xpdata/request"
)

// rereadDelay is how long an entry waits after the storage failed to return it.
const rereadDelay = 5 * time.Second

// Batch is some entries, taken for one attempt. They keep their room in the queue, and their place in the storage.
type Batch struct {
	queue   *Queue
	entries []*entry
	want    Want
	// untriedOnly leaves out the events that have failed, whose backoff may not be over.
	untriedOnly bool
	// units and bytes are the size of the entries, the first in the unit of the batch's sizer.
	units int64
	bytes int

	loaded []loaded
}

// Retry reports whether the batch may have events that failed before.
func (b *Batch) Retry() bool { return !b.untriedOnly }

// Stored reports whether all of the batch would outlive the process.
func (b *Batch) Stored() bool {
	return !slices.ContainsFunc(b.entries, func(e *entry) bool { return e.store == nil })
}

// Failures returns how many attempts at the batch have failed before.
func (b *Batch) Failures() (n int) {
	for _, e := range b.entries {
		n = max(n, e.failures)
	}
	return n
}

// Load returns the events to try, and the context for their requests. It leaves out what the storage does not return.
func (b *Batch) Load() (context.Context, []*Item) {
	q := b.queue
	if b.want.Single {
		q.readAhead(b)
	}
	reads, err := q.read(b.entries...)
	if err != nil {
		b.postpone()
		return context.Background(), nil
	}
	var items []*Item
	for i, e := range b.entries {
		l, err := load(e, reads[i].Value)
		if err != nil {
			q.mu.Lock()
			q.lose(e, Damaged)
			q.mu.Unlock()
			continue
		}
		b.loaded = append(b.loaded, l)
		for _, item := range l.items {
			if !item.finished && (!b.untriedOnly || item.FailingSince.IsZero()) {
				item.tried, item.doneBefore = true, item.Done
				items = append(items, item)
			}
		}
	}
	switch {
	case len(b.loaded) == 1 && b.loaded[0].sender != nil:
		return b.loaded[0].sender.ctx, items
	case len(b.loaded) == 1 || len(b.loaded) > 1 && len(q.batch.Partition.MetadataKeys) > 0:
		return b.loaded[0].ctx, items
	}
	// One sender's metadata must not go out with another's events.
	return context.Background(), items
}

func (b *Batch) postpone() {
	b.queue.mu.Lock()
	defer b.queue.mu.Unlock()
	for _, e := range b.entries {
		e.due = time.Now().Add(rereadDelay)
		b.queue.schedule.addRetry(e)
	}
	b.entries = nil
}

// Split returns the events in groups that keep to the batch's max_size.
func (q *Queue) Split(items []*Item) (groups [][]*Item) {
	var sizer plog.ProtoMarshaler
	var total int64
	for _, item := range items {
		size := int64(1)
		if q.batch.Sizer == exporterhelper.RequestSizerTypeBytes {
			size = int64(sizer.LogRecordSize(item.Log))
		}
		if total += size; groups == nil || q.batch.MaxSize > 0 && total > q.batch.MaxSize {
			groups, total = append(groups, nil), size
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], item)
	}
	return groups
}

// Release follows Load and the attempt. Entries with failed events are due again after backoff.
func (b *Batch) Release(backoff time.Duration) {
	now := time.Now()
	for _, l := range b.loaded {
		b.release(l, now, backoff)
	}
	notify(b.queue.changed)
}

// tally is what an attempt made of one entry.
type tally struct {
	// left counts the unfinished events, and advanced those of which a part was done.
	left, advanced             int
	untried, failed, abandoned bool
	retryAfter                 time.Duration
}

func tallyOf(items []*Item) (t tally) {
	for _, item := range items {
		if item.tried {
			item.finished = item.Outcome == Finished || item.Outcome == Abandoned
			if item.finished || item.Done != item.doneBefore {
				t.advanced++
			}
			t.failed, t.abandoned = t.failed || item.Outcome == Failed, t.abandoned || item.Outcome == Abandoned
			t.retryAfter = max(t.retryAfter, item.RetryAfter)
		}
		if !item.finished {
			t.left++
			t.untried = t.untried || item.FailingSince.IsZero()
		}
	}
	return t
}

func (b *Batch) release(l loaded, now time.Time, backoff time.Duration) {
	q, e, t := b.queue, l.entry, tallyOf(l.items)
	if t.left > 0 {
		e.progress = make([]Progress, len(l.items))
		for i, item := range l.items {
			e.progress[i] = item.Progress
		}
		// Waiting until half of it is out of date keeps the bytes written linear in the entry's size.
		e.unsaved += t.advanced
		if 2*e.unsaved >= len(l.items) {
			q.rewrite(l)
		}
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	if t.abandoned && e.sender != nil {
		e.sender.err = ErrUndelivered
	}
	if t.left == 0 {
		q.forget(e)
		if e.store != nil {
			e.store.remove(e.slot)
			notify(q.disk.wake)
		}
		return
	}
	q.resize(e, t.left, e.bytes)
	if e.sender != nil && e.sender.ctx.Err() != nil || e.urgent && t.failed {
		q.lose(e, SenderLeft)
		return
	}
	if t.failed {
		e.failures++
		e.notBefore = later(e.notBefore, now.Add(t.retryAfter))
		e.due = later(now.Add(backoff), e.notBefore)
	}
	e.untried = t.untried
	if t.untried && t.failed && b.want.NewestFirst {
		// The rest of its events are likely to fail too, and would take every probe.
		q.schedule.addBehindNewest(e)
	} else {
		q.schedule.add(e, !b.want.NewestFirst)
	}
}

// rewrite replaces an entry by its unfinished events. If that fails, the entry stays as it is, with its progress in memory.
func (q *Queue) rewrite(l loaded) {
	data, err := request.MarshalLogs(l.ctx, unfinished(l.items))
	if err != nil || l.store != nil && l.store.replace(l.slot, data) != nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	l.progress, l.unsaved = slices.DeleteFunc(l.progress, func(p Progress) bool { return p.finished }), 0
	q.hold(l.entry, data)
	q.resize(l.entry, l.events, len(data))
}

// resize needs mu.
func (q *Queue) resize(e *entry, events, bytes int) {
	before := q.sizeOf(e)
	e.events, e.bytes = events, bytes
	q.shrink(before - q.sizeOf(e))
}
