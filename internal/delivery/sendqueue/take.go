package sendqueue

import (
	"container/heap"
	"time"
)

// maxPassedOver bounds each search among the entries.
const maxPassedOver = 4096

// Want says what a consumer is ready to try.
type Want struct {
	// Retries allows entries whose events have all failed before. Those that are due come first, unless NewestFirst.
	Retries bool
	// NewestFirst is for when many requests fail: the events that are least likely to be the cause come first.
	NewestFirst bool
	// Single asks for one entry, without waiting for a batch to fill.
	Single bool
}

// Take returns the next batch, which must be released. If there is none, it returns when
// there will be, or the zero time if only a change of the queue can bring one.
func (q *Queue) Take(want Want) (*Batch, time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.stopped {
		return q.takeDraining(), time.Time{}
	}
	now := time.Now()
	var due time.Time
	if want.Retries && len(q.schedule.retries) > 0 {
		due = q.schedule.retries[0].due
		if !due.After(now) && (!want.NewestFirst || q.schedule.untried.Len() == 0) {
			return q.takeRetries(want, now), time.Time{}
		}
	}
	b, ready := q.gatherUntried(want)
	switch {
	case len(b.entries) == 0:
		return nil, due
	case !ready.After(now):
		for _, e := range b.entries {
			q.schedule.remove(e)
		}
		return b, time.Time{}
	case due.IsZero() || due.After(ready):
		return nil, ready
	case due.After(now):
		return nil, due
	}
	return q.takeRetries(want, now), time.Time{}
}

func (b *Batch) add(e *entry) {
	b.entries = append(b.entries, e)
	b.units += e.size(b.queue.batch.Sizer)
	b.bytes += e.bytes
}

// complete reports whether the batch needs no further entry.
func (b *Batch) complete() bool {
	q := b.queue
	return len(b.entries) > 0 && (b.want.Single || b.units >= q.batch.MinSize || q.opts.BatchBytes > 0 && b.bytes >= q.opts.BatchBytes)
}

// matches reports whether an entry is of the batch's partition.
func (b *Batch) matches(e *entry) bool {
	return len(b.entries) == 0 || e.partition == b.entries[0].partition
}

// gatherUntried returns the next batch, whose entries are still in the schedule, and when it may leave.
func (q *Queue) gatherUntried(want Want) (b *Batch, ready time.Time) {
	b = &Batch{queue: q, want: want, untriedOnly: true}
	var passed int
	for e := range q.schedule.untriedEntries(want.NewestFirst) {
		if b.matches(e) {
			flush := e.added
			if !e.urgent {
				flush = flush.Add(q.batch.FlushTimeout)
			}
			if len(b.entries) == 0 || flush.Before(ready) {
				ready = flush
			}
			b.add(e)
		} else {
			passed++
		}
		if b.complete() || passed > maxPassedOver {
			return b, time.Time{}
		}
	}
	return b, ready
}

func (q *Queue) takeRetries(want Want, now time.Time) *Batch {
	b := &Batch{queue: q, want: want}
	for len(q.schedule.retries) > 0 && !b.complete() {
		e := q.schedule.retries[0]
		if e.due.After(now) || !b.matches(e) {
			break
		}
		q.schedule.remove(e)
		b.add(e)
	}
	return b
}

func (q *Queue) takeDraining() *Batch {
	b := &Batch{queue: q}
	for ; len(q.draining) > 0 && !b.complete() && b.matches(q.draining[0]); q.draining = q.draining[1:] {
		if e := q.draining[0]; e.scheduled {
			q.schedule.remove(e)
			b.add(e)
		}
	}
	if len(b.entries) == 0 {
		return nil
	}
	return b
}

// EndBackoffs makes every entry due, apart from the waits that the destination asked for.
func (q *Queue) EndBackoffs() {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	for _, e := range q.schedule.retries {
		if e.due.After(now) {
			e.due = later(now, e.notBefore)
		}
	}
	heap.Init(&q.schedule.retries)
	notify(q.changed)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
