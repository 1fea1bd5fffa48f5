package sendqueue

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/xpdata/request"
	"go.uber.org/zap"
)

const (
	// cacheBytes bounds the stored entries that are also held in memory. While the destination keeps up, none is read back.
	cacheBytes = 8 << 20
	// unstoredBytes bounds the entries that wait in memory because the storage did not take them.
	unstoredBytes = 16 << 20
	// itemBytes is the most that counts as one item on disk. It fits an event of the default max_event_size, with its attributes' names.
	itemBytes = 128 << 10
)

var (
	// ErrNotStored means that the storage did not take the events.
	ErrNotStored = errors.New("the disk queue cannot be written")
	// ErrUndelivered tells a sender that waits for the result to offer the events again. They were counted.
	ErrUndelivered = errors.New("the destination did not take the events")
)

// Loss says why the queue gave events up.
type Loss string

// The losses. They are values of the reason attribute.
const (
	SenderLeft Loss = "refused"
	Shutdown   Loss = "shutdown"
	Damaged    Loss = "damaged"
)

// Options describe a queue.
type Options struct {
	// ID is the exporter's.
	ID component.ID
	// Config may be absent. Add then waits for the result, and Consumers entries are worked on at once.
	Config    configoptional.Optional[exporterhelper.QueueBatchConfig]
	Consumers int
	// MaxMemory is the bytes at which a queue without storage is full, unless its own sizer is bytes. Zero is no bound.
	MaxMemory int
	// BatchBytes is the size at which a batch is complete, whatever its min_size. Zero is no bound.
	BatchBytes int
	Logger     *zap.Logger
	// Lost is told of events that the queue gives up. It must not call the queue.
	Lost func(events int, why Loss)
	// Checked is told the state of the storage at the start, and after each change.
	Checked func(Health)
}

// Queue holds events until a consumer has finished them.
type Queue struct {
	opts  Options
	cfg   exporterhelper.QueueBatchConfig
	batch exporterhelper.BatchConfig
	// disk is nil for a queue in memory.
	disk    *disk
	changed chan struct{}

	mu sync.Mutex
	// room is signalled when size falls.
	room sync.Cond
	// size is in the unit of the sizer, and includes the entries that are being worked on.
	size     int64
	schedule schedule
	// unstored has the entries that are only in memory, and cache some of the others.
	unstored, cache memory
	stopped         bool
	// draining has the unstored entries that are still to get their last attempt.
	draining []*entry
}

// New returns an empty queue.
func New(opts Options) *Queue {
	q := &Queue{opts: opts, changed: make(chan struct{}, 1)}
	q.room.L = &q.mu
	q.cfg = exporterhelper.QueueBatchConfig{WaitForResult: true, QueueSize: math.MaxInt64, NumConsumers: opts.Consumers}
	if opts.Config.HasValue() {
		q.cfg = *opts.Config.Get()
	}
	if q.cfg.Sizer == exporterhelper.RequestSizerTypeBytes {
		q.opts.MaxMemory = 0
	}
	if q.cfg.Batch.HasValue() {
		q.batch = *q.cfg.Batch.Get()
	}
	return q
}

// Consumers returns how many batches may be worked on at once.
func (q *Queue) Consumers() int { return q.cfg.NumConsumers }

// Size returns how much the queue holds, in the unit of its sizer.
func (q *Queue) Size() int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.size
}

// Wait returns when Take may have something new, when ctx ends, or at wake unless that is the zero time.
func (q *Queue) Wait(ctx context.Context, wake time.Time) {
	var timer <-chan time.Time
	if !wake.IsZero() {
		timer = time.After(time.Until(wake))
	}
	select {
	case <-timer:
	case <-q.changed:
	case <-ctx.Done():
	}
}

func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Add queues events, and returns once they are in the storage if there is one. If that fails it returns
// ErrNotStored, unless memoryWillDo and a bounded number of bytes can wait in memory instead.
func (q *Queue) Add(ctx context.Context, logs plog.Logs, memoryWillDo bool) error {
	return q.add(ctx, logs, new(entry), memoryWillDo)
}

// Keep queues events, and returns once they would outlive the process: when they are in the storage, or else
// when an attempt has finished them. They get one attempt, at once, and if that fails it returns ErrUndelivered.
func (q *Queue) Keep(ctx context.Context, logs plog.Logs) error {
	return q.add(ctx, logs, &entry{urgent: true}, true)
}

func (q *Queue) add(ctx context.Context, logs plog.Logs, e *entry, memoryWillDo bool) error {
	data, err := request.MarshalLogs(ctx, logs)
	if err != nil {
		return err
	}
	e.events, e.bytes, e.partition, e.untried = logs.LogRecordCount(), len(data), q.partitionOf(ctx), true
	if q.disk != nil {
		// Until the stored entries are counted, nobody knows whether there is room.
		select {
		case <-q.disk.ready:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if err := q.reserve(ctx, e); err != nil {
		return err
	}
	var notStored error
	if q.disk != nil {
		e.store, e.slot, notStored = q.disk.add(data)
	}
	e.urgent = e.urgent && e.store == nil
	if e.urgent || q.cfg.WaitForResult {
		e.sender = &sender{ctx: ctx, result: make(chan error, 1)}
	}
	if err := q.insert(e, data, notStored, memoryWillDo); err != nil || e.sender == nil {
		return err
	}
	return q.awaitResult(ctx, e)
}

func (q *Queue) partitionOf(ctx context.Context) (partition string) {
	for _, key := range q.batch.Partition.MetadataKeys {
		partition += fmt.Sprintf("%q", client.FromContext(ctx).Metadata.Get(key))
	}
	return partition
}

// sizeOf returns the room that an entry takes. On disk a large one counts as several items, or queue_size would not bound
// the file: nothing shortens a server's description. What fits an empty queue by its number of events still does.
func (q *Queue) sizeOf(e *entry) int64 {
	size := e.size(q.cfg.Sizer)
	if q.disk == nil || q.cfg.Sizer != exporterhelper.RequestSizerTypeItems {
		return size
	}
	byBytes := int64(e.bytes+itemBytes-1) / itemBytes
	return max(size, min(byBytes, q.cfg.QueueSize))
}

func (q *Queue) reserve(ctx context.Context, e *entry) error {
	size := q.sizeOf(e)
	if q.cfg.BlockOnOverflow {
		defer context.AfterFunc(ctx, func() {
			q.mu.Lock()
			defer q.mu.Unlock()
			q.room.Broadcast()
		})()
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for ; !q.stopped; q.room.Wait() {
		memoryFull := q.disk == nil && q.opts.MaxMemory > 0 && q.unstored.bytes >= q.opts.MaxMemory
		switch {
		// An urgent entry that is larger than the queue would otherwise be offered again for ever.
		case !memoryFull && size <= q.cfg.QueueSize-q.size, e.urgent && q.size == 0:
			q.size += size
			return nil
		case !q.cfg.BlockOnOverflow || size > q.cfg.QueueSize:
			return exporterhelper.ErrQueueIsFull
		case ctx.Err() != nil:
			return fmt.Errorf("%w: %w", exporterhelper.ErrQueueIsFull, ctx.Err())
		}
	}
	return errClosed
}

// insert schedules an entry for which room was reserved, or gives the room back.
func (q *Queue) insert(e *entry, data []byte, notStored error, memoryWillDo bool) (err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case notStored != nil && (!memoryWillDo || q.unstored.bytes+len(data) > unstoredBytes):
		err = fmt.Errorf("%w: %w", ErrNotStored, notStored)
	case e.store == nil && q.stopped:
		err = errClosed
	}
	if err != nil {
		q.shrink(q.sizeOf(e))
		return err
	}
	e.added = time.Now()
	q.hold(e, data)
	q.schedule.addUntried(e, false)
	notify(q.changed)
	return nil
}

func (q *Queue) awaitResult(ctx context.Context, e *entry) error {
	defer context.AfterFunc(ctx, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		// During an attempt, its end gives the result.
		if e.scheduled {
			q.schedule.remove(e)
			q.lose(e, SenderLeft)
		}
	})()
	return <-e.sender.result
}

// The methods below need mu.

func (q *Queue) shrink(size int64) {
	q.size -= size
	q.room.Broadcast()
}

func (q *Queue) memoryOf(e *entry) *memory {
	if e.store == nil {
		return &q.unstored
	}
	return &q.cache
}

// hold keeps an entry's data in memory: for good if it has no store, and otherwise until newer ones push it out.
func (q *Queue) hold(e *entry, data []byte) {
	q.memoryOf(e).remove(e)
	q.memoryOf(e).add(e, data)
	for q.cache.bytes > cacheBytes && q.cache.entries.Len() > 1 {
		q.cache.remove(q.cache.oldest())
	}
}

// forget ends an entry that is not in the schedule. It stays in its store.
func (q *Queue) forget(e *entry) {
	q.shrink(q.sizeOf(e))
	q.memoryOf(e).remove(e)
	e.events = 0
	if e.sender != nil {
		e.sender.result <- e.sender.err
	}
}

func (q *Queue) lose(e *entry, why Loss) {
	q.opts.Lost(e.events, why)
	if e.sender != nil {
		e.sender.err = ErrUndelivered
	}
	q.forget(e)
}
