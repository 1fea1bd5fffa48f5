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
// there will be, or the zero time if that depends on Changed.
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
	entries, ready := q.gatherUntried(want)
	switch {
	case len(entries) == 0:
		return nil, due
	case ready.After(now) && !due.IsZero() && !due.After(now):
		return q.takeRetries(want, now), time.Time{}
	case ready.After(now) && !due.IsZero() && due.Before(ready):
		return nil, due
	case ready.After(now):
		return nil, ready
	}
	for _, e := range entries {
		q.schedule.remove(e)
	}
	return &Batch{queue: q, entries: entries, want: want, untriedOnly: true}, time.Time{}
}

// batchSize is the size of a batch that is being gathered, in the unit of its sizer and in bytes.
type batchSize struct {
	units int64
	bytes int
}

func (q *Queue) grown(size batchSize, e *entry) batchSize {
	return batchSize{size.units + e.size(q.batch.Sizer), size.bytes + e.bytes}
}

func (q *Queue) complete(size batchSize) bool {
	return size.units >= q.batch.MinSize || q.opts.BatchBytes > 0 && size.bytes >= q.opts.BatchBytes
}

// gatherUntried returns the entries of the next batch, and when it may leave.
func (q *Queue) gatherUntried(want Want) (entries []*entry, ready time.Time) {
	var size batchSize
	var passed int
	for e := range q.schedule.untriedEntries(want.NewestFirst) {
		if len(entries) > 0 && e.partition != entries[0].partition {
			if passed++; passed > maxPassedOver {
				return entries, time.Time{}
			}
			continue
		}
		flush := e.added
		if !e.urgent {
			flush = flush.Add(q.batch.FlushTimeout)
		}
		if len(entries) == 0 || flush.Before(ready) {
			ready = flush
		}
		entries, size = append(entries, e), q.grown(size, e)
		if want.Single || q.complete(size) {
			return entries, time.Time{}
		}
	}
	return entries, ready
}

func (q *Queue) takeRetries(want Want, now time.Time) *Batch {
	b := &Batch{queue: q, want: want}
	for size := (batchSize{}); len(q.schedule.retries) > 0; {
		e := q.schedule.retries[0]
		if len(b.entries) > 0 && (want.Single || q.complete(size) || e.due.After(now) || e.partition != b.entries[0].partition) {
			break
		}
		q.schedule.remove(e)
		b.entries, size = append(b.entries, e), q.grown(size, e)
	}
	return b
}

func (q *Queue) takeDraining() *Batch {
	b := &Batch{queue: q}
	for size := (batchSize{}); len(q.draining) > 0; q.draining = q.draining[1:] {
		e := q.draining[0]
		if len(b.entries) > 0 && (q.complete(size) || e.partition != b.entries[0].partition) {
			break
		}
		if e.scheduled {
			q.schedule.remove(e)
			b.entries, size = append(b.entries, e), q.grown(size, e)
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
