package sendqueue

import (
	"context"
	"errors"
	"slices"

	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// loaded is an entry with its events decoded.
type loaded struct {
	*entry
	ctx   context.Context
	items []*Item
}

func load(e *entry, data []byte) (loaded, error) {
	ctx, items, err := decode(data)
	if err == nil && e.progress != nil && len(e.progress) != len(items) {
		err = errors.New("the entry has changed in the storage")
	}
	if err != nil {
		return loaded{}, err
	}
	for i, progress := range e.progress {
		items[i].Progress = progress
	}
	return loaded{e, ctx, items}, nil
}

// read returns an operation for each entry, whose Value is the entry's data, or nil if its store has lost it.
func (q *Queue) read(entries ...*entry) ([]*storage.Operation, error) {
	reads := make([]*storage.Operation, len(entries))
	uncached := map[*store][]*storage.Operation{}
	q.mu.Lock()
	for i, e := range entries {
		reads[i] = storage.GetOperation(slotKey(e.slot))
		reads[i].Value = e.data
		if e.data == nil && e.store != nil {
			uncached[e.store] = append(uncached[e.store], reads[i])
		}
	}
	q.mu.Unlock()
	for store, ops := range uncached {
		if err := store.get(ops); err != nil {
			return nil, err
		}
	}
	return reads, nil
}

// readAhead caches the entries of a probe, and those that the next probes will take. For file_storage even a
// read is a write of the file's header, so reading one entry at a time would keep the disk busy through an outage.
func (q *Queue) readAhead(b *Batch) {
	q.mu.Lock()
	if b.entries[0].data != nil {
		q.mu.Unlock()
		return
	}
	next := slices.Values(q.schedule.retries)
	if b.untriedOnly {
		next = q.schedule.untriedEntries(b.want.NewestFirst)
	}
	var ahead []*entry
	bytes := b.entries[0].bytes
	for e := range next {
		if bytes += e.bytes; bytes > cacheBytes/2 {
			break
		}
		ahead = append(ahead, e)
	}
	// Out of the schedule, nobody finishes or rewrites them during the read.
	for _, e := range ahead {
		q.schedule.remove(e)
	}
	q.mu.Unlock()

	entries := append(slices.Clone(b.entries), ahead...)
	reads, _ := q.read(entries...) // the probe's own read meets the same error

	q.mu.Lock()
	defer q.mu.Unlock()
	for i, read := range reads {
		if read.Value != nil {
			q.hold(entries[i], read.Value)
		}
	}
	for _, e := range slices.Backward(ahead) {
		q.schedule.add(e, !b.want.NewestFirst)
	}
	notify(q.changed)
}
