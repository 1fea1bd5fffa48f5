package sendqueue

import (
	"container/heap"
	"container/list"
	"context"
	"iter"
	"time"

	"go.opentelemetry.io/collector/exporter/exporterhelper"
)

// entry is the events of one call of Add. The queue's lock guards its fields.
type entry struct {
	// store is nil for an entry that is only in memory.
	store *store
	slot  uint64
	// data is nil if the entry must be read from its store.
	data []byte
	// inMemory is the entry's place in the cache, or among the entries that have no store.
	inMemory *list.Element

	// events counts those that are not finished. bytes is the size of data.
	events, bytes int
	// progress is nil until an attempt has left events. It then has a value for each event in data.
	progress []Progress
	// unsaved counts the events whose progress data does not show, and which a crash would therefore repeat.
	unsaved   int
	partition string

	// taken is when the entry last left the schedule.
	added, taken time.Time
	// untried says that some of the events have never failed.
	untried bool
	// failures counts the attempts that failed. due is the end of the backoff, and notBefore of a wait that the destination asked for.
	failures       int
	due, notBefore time.Time
	// In the schedule an entry has a place in a list or else an index in a heap. Outside it, someone is working on it.
	scheduled bool
	place     *list.Element
	index     int

	// sender is nil unless the caller of Add waits for the result.
	sender *sender
	// urgent is set if the caller of Keep waits. The entry does not wait for a batch to fill, or for a retry.
	urgent bool
}

type sender struct {
	ctx    context.Context
	result chan error
	// err is set once an event is abandoned.
	err error
}

func (e *entry) size(sizer exporterhelper.RequestSizerType) int64 {
	switch sizer {
	case exporterhelper.RequestSizerTypeItems:
		return int64(e.events)
	case exporterhelper.RequestSizerTypeBytes:
		return int64(e.bytes)
	}
	return 1
}

// schedule has the entries that wait for an attempt.
type schedule struct {
	// untried has those with events that never failed, the oldest first.
	untried list.List
	retries retryHeap
}

func (s *schedule) addUntried(e *entry, front bool) {
	e.scheduled = true
	if front {
		e.place = s.untried.PushFront(e)
		return
	}
	e.place = s.untried.PushBack(e)
	// What came while the entry was out is newer. Were it buried under failing entries, no probe would reach it.
	for before := e.place.Prev(); !e.taken.IsZero() && before != nil && !before.Value.(*entry).added.Before(e.taken); before = e.place.Prev() {
		s.untried.MoveBefore(e.place, before)
	}
}

// addBehindNewest lets the newest entries go first, but only those in memory, so that taking turns reads nothing.
func (s *schedule) addBehindNewest(e *entry) {
	s.addUntried(e, false)
	behind := e.place
	for range maxPassedOver {
		if behind.Prev() == nil || behind.Prev().Value.(*entry).data == nil {
			break
		}
		behind = behind.Prev()
	}
	s.untried.MoveBefore(e.place, behind)
}

func (s *schedule) addRetry(e *entry) {
	e.scheduled = true
	heap.Push(&s.retries, e)
}

func (s *schedule) add(e *entry, front bool) {
	if e.untried {
		s.addUntried(e, front)
	} else {
		s.addRetry(e)
	}
}

func (s *schedule) remove(e *entry) {
	if e.place != nil {
		s.untried.Remove(e.place)
	} else {
		heap.Remove(&s.retries, e.index)
	}
	e.scheduled, e.place, e.taken = false, nil, time.Now()
}

// untriedEntries iterates from the oldest entry, or from the newest.
func (s *schedule) untriedEntries(newestFirst bool) iter.Seq[*entry] {
	first, next := s.untried.Front(), (*list.Element).Next
	if newestFirst {
		first, next = s.untried.Back(), (*list.Element).Prev
	}
	return func(yield func(*entry) bool) {
		for at := first; at != nil && yield(at.Value.(*entry)); {
			at = next(at)
		}
	}
}

// retryHeap has the entry that is due first at index 0.
type retryHeap []*entry

func (h retryHeap) Len() int           { return len(h) }
func (h retryHeap) Less(i, j int) bool { return h[i].due.Before(h[j].due) }

func (h retryHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *retryHeap) Push(x any) {
	e := x.(*entry)
	e.index, *h = len(*h), append(*h, e)
}

func (h *retryHeap) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return e
}

// memory is a set of entries whose data is held, in the order in which they joined.
type memory struct {
	entries list.List
	bytes   int
}

func (m *memory) add(e *entry, data []byte) {
	e.data, e.inMemory = data, m.entries.PushBack(e)
	m.bytes += len(data)
}

func (m *memory) remove(e *entry) {
	if e.inMemory != nil {
		m.entries.Remove(e.inMemory)
		m.bytes -= len(e.data)
		e.data, e.inMemory = nil, nil
	}
}

func (m *memory) oldest() *entry { return m.entries.Front().Value.(*entry) }

func (m *memory) all() (entries []*entry) {
	for at := m.entries.Front(); at != nil; at = at.Next() {
		entries = append(entries, at.Value.(*entry))
	}
	return entries
}
