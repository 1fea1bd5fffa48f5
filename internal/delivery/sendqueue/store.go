package sendqueue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-agentcat/collector/internal/boltfile"
)

const (
	// reservedSlots is how far the metadata reaches beyond the slots in use, so that few writes need to change it.
	reservedSlots = 256
	// failurePause is how long a kind of operation is not tried after it failed, as a multiple of the time that it took.
	// bbolt walks its whole file after each failed write.
	failurePause = 10
)

var errClosed = errors.New("the queue is closed")

// store keeps entries in the numbered slots of a storage client. Slots are used again, so however long one
// entry stays, their number is at most the most entries that the queue has ever held.
type store struct {
	client storage.Client
	// name is the file, or the client's ID if the storage has no files.
	name string

	mu                     sync.Mutex
	reads, writes, deletes throttle
	// unusable is set once the store is closed, or its file was found damaged.
	unusable error
	meta     metadata
	used     map[uint64]bool
	// free has slots that were used, and next is the lowest that may never have been.
	free []uint64
	next uint64

	adding  shared[*addition]
	getting shared[[]*storage.Operation]

	deletionsMu sync.Mutex
	deletions   []uint64
}

// throttle remembers the last result of one kind of operation.
type throttle struct {
	err   error
	until time.Time
}

func slotKey(slot uint64) string { return strconv.FormatUint(slot, 10) }

// load calls visit with each entry, whose data is valid only during the call.
func (s *store) load(ctx context.Context, visit func(slot uint64, data []byte)) error {
	message, err := s.client.Get(ctx, metadataKey)
	if err != nil {
		return err
	}
	s.meta, s.used = parseMetadata(message), map[uint64]bool{}
	s.next = s.meta.first
	found := func(slot uint64, data []byte) {
		if data != nil && !s.used[slot] {
			s.used[slot] = true
			visit(slot, data)
		}
	}
	if walker, ok := s.client.(storage.Walker); ok {
		return walker.Walk(ctx, func(key string, data []byte) ([]*storage.Operation, error) {
			if slot, err := strconv.ParseUint(key, 10, 64); err == nil {
				found(slot, data)
			}
			return nil, nil
		})
	}
	for slot := range s.meta.slots() {
		data, err := s.client.Get(ctx, slotKey(slot))
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		found(slot, data)
	}
	return nil
}

// run needs mu.
func (s *store) run(t *throttle, ops ...*storage.Operation) error {
	start := time.Now()
	switch {
	case s.unusable != nil:
		return s.unusable
	case start.Before(t.until):
		return t.err
	}
	if t.err = s.client.Batch(context.Background(), ops...); t.err != nil {
		t.until = time.Now().Add(failurePause * time.Since(start))
	}
	if errors.Is(t.err, boltfile.ErrDamaged) {
		s.unusable = t.err
	}
	return t.err
}

type addition struct {
	data []byte
	slot uint64
}

// add writes a new entry and returns its slot.
func (s *store) add(data []byte) (uint64, error) {
	a := &addition{data: data}
	err := s.adding.do(a, s.addAll)
	return a.slot, err
}

func (s *store) addAll(additions []*addition) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	meta, free, next := s.meta, s.free, s.next
	ops := make([]*storage.Operation, 0, len(additions)+1)
	for _, a := range additions {
		a.slot = s.takeSlot()
		ops = append(ops, storage.SetOperation(slotKey(a.slot), a.data))
		if a.slot >= meta.end {
			meta.end = a.slot + reservedSlots
		}
	}
	if meta.end != s.meta.end {
		ops = append(ops, storage.SetOperation(metadataKey, meta.marshal()))
	}
	if err := s.run(&s.writes, ops...); err != nil {
		for _, a := range additions {
			delete(s.used, a.slot)
		}
		s.free, s.next = free, next
		return err
	}
	s.meta = meta
	return nil
}

// takeSlot marks a slot as used. It needs mu.
func (s *store) takeSlot() (slot uint64) {
	for {
		if last := len(s.free) - 1; last >= 0 {
			slot, s.free = s.free[last], s.free[:last]
		} else {
			slot, s.next = s.next, s.next+1
		}
		if !s.used[slot] {
			s.used[slot] = true
			return slot
		}
	}
}

func (s *store) replace(slot uint64, data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.run(&s.writes, storage.SetOperation(slotKey(slot), data))
}

// get reads entries in one transaction. The value of one that is gone stays nil.
func (s *store) get(ops []*storage.Operation) error {
	// For file_storage a read is a commit too, so a backlog that was read entry by entry would drain at the pace of the syncs.
	err := s.getting.do(ops, func(all [][]*storage.Operation) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.run(&s.reads, slices.Concat(all...)...)
	})
	if errors.Is(err, boltfile.ErrDamaged) {
		return nil
	}
	return err
}

// remove notes an entry for the next flush. A crash before that only repeats its events.
func (s *store) remove(slots ...uint64) {
	s.deletionsMu.Lock()
	defer s.deletionsMu.Unlock()
	s.deletions = append(s.deletions, slots...)
}

// flush deletes the removed entries, or keeps them for the next flush. On a full disk even a deletion
// can fail, and deleting all at once needs the least room.
func (s *store) flush() {
	s.deletionsMu.Lock()
	slots := s.deletions
	s.deletions = nil
	s.deletionsMu.Unlock()
	if len(slots) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(s.deletes.until) {
		s.remove(slots...)
		return
	}
	ops := make([]*storage.Operation, len(slots))
	for i, slot := range slots {
		ops[i] = storage.DeleteOperation(slotKey(slot))
	}
	if s.run(&s.deletes, ops...) != nil {
		s.remove(slots...)
		return
	}
	for _, slot := range slots {
		delete(s.used, slot)
		if slot >= s.meta.first && slot < s.meta.end {
			s.free = append(s.free, slot)
		}
	}
}

// problem returns why the last write or read failed, or nil if both went well.
func (s *store) problem() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.writes.err, s.reads.err)
}

// damaged reports whether the file must be opened anew.
func (s *store) damaged() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Is(s.unusable, boltfile.ErrDamaged)
}

func (s *store) close() error {
	s.mu.Lock()
	s.deletes = throttle{}
	s.mu.Unlock()
	s.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unusable = cmp.Or(s.unusable, errClosed)
	return s.client.Close(context.Background())
}
