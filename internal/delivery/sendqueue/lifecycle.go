package sendqueue

import (
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// saveTimeout bounds how long Close spends on writing progress, whose loss only repeats events.
const saveTimeout = 2 * time.Second

// Start opens the storage, if there is one. Only a mistake in the configuration is an error: while the
// storage cannot be opened the queue goes on trying, and says so through Checked.
func (q *Queue) Start(host component.Host) error {
	if !q.cfg.StorageID.HasValue() {
		return nil
	}
	id := q.cfg.StorageID.Get().ComponentID()
	extension, ok := host.GetExtensions()[id].(storage.Extension)
	if !ok {
		return fmt.Errorf("sending_queue::storage: %s is not a storage extension that is listed in service::extensions", id)
	}
	q.disk = &disk{queue: q, extension: extension, wake: make(chan struct{}, 1), err: errLoading}
	q.disk.start()
	return nil
}

// Stop refuses further events. From here on Take returns each entry that is only in memory, once, and no other.
func (q *Queue) Stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped, q.draining = true, q.unstored.all()
	q.room.Broadcast()
	notify(q.changed)
}

// Close follows Stop, once every batch is released. What is only in memory and cannot be stored is lost.
func (q *Queue) Close() error {
	if q.disk != nil {
		q.disk.cancel()
		q.disk.wg.Wait()
		q.storeUnstored()
		q.saveProgress()
	}
	q.mu.Lock()
	for _, e := range q.unstored.all() {
		q.schedule.remove(e)
		q.lose(e, Shutdown)
	}
	q.mu.Unlock()
	if q.disk == nil || q.disk.store == nil {
		return nil
	}
	return q.disk.store.close()
}

// storeUnstored moves entries that waited in memory to the storage, until a write fails.
func (q *Queue) storeUnstored() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range q.unstored.all() {
		if !e.scheduled {
			continue
		}
		q.schedule.remove(e)
		data := e.data
		q.mu.Unlock()
		store, slot, err := q.disk.add(data)
		q.mu.Lock()
		q.schedule.add(e, true)
		notify(q.changed)
		if err != nil {
			return
		}
		q.unstored.remove(e)
		e.store, e.slot = store, slot
		q.hold(e, data)
	}
}

// saveProgress rewrites the entries that were delivered in part, so that the next start does not send those parts again.
func (q *Queue) saveProgress() {
	q.mu.Lock()
	entries := append(slices.Collect(q.schedule.untriedEntries(false)), q.schedule.retries...)
	entries = slices.DeleteFunc(entries, func(e *entry) bool { return e.unsaved == 0 || e.store == nil })
	q.mu.Unlock()

	deadline := time.Now().Add(saveTimeout)
	for _, e := range entries {
		reads, err := q.read(e)
		if err != nil || time.Now().After(deadline) {
			return
		}
		if loaded, err := load(e, reads[0].Value); err == nil {
			q.rewrite(loaded)
		}
	}
}
