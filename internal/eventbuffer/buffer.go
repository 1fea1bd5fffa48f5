// Package eventbuffer carries finished calls from the request path to the pipeline.
// Adding never waits: a slow or dead pipeline costs events, not calls.
package eventbuffer

import (
	"context"
	"runtime"
	"sync"
	"time"
)

const (
	maxBatchItems = 256
	maxBatchBytes = 4 << 20
	// linger gathers a batch, and keeps its delivery out of the way of the reply that is being written.
	linger = 20 * time.Millisecond
)

// Item is something that knows its size in bytes.
type Item interface{ Size() int }

// Buffer is a queue that is bounded in bytes, and that is emptied in batches.
type Buffer[T Item] struct {
	limit   int
	deliver func(context.Context, []T)
	// ctx is that of the deliveries.
	ctx   context.Context
	abort context.CancelFunc
	// turns has a value for each delivery that is under way.
	turns       chan struct{}
	undelivered sync.WaitGroup

	mu      sync.Mutex
	waiting []batch[T]
	// size includes the batches that are being delivered.
	size   int
	closed bool
}

type batch[T Item] struct {
	items []T
	size  int
	// hurry ends the wait for further items.
	hurry context.CancelFunc
}

// New returns a buffer of limit bytes. Deliver is called concurrently, and once its context is done it must return at once.
func New[T Item](limit int, deliver func(context.Context, []T)) *Buffer[T] {
	b := &Buffer[T]{limit: limit, deliver: deliver, turns: make(chan struct{}, runtime.GOMAXPROCS(0))}
	b.ctx, b.abort = context.WithCancel(context.Background())
	return b
}

// Add queues item, or reports that there is no room.
func (b *Buffer[T]) Add(item T) bool {
	size := item.Size()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed || b.size+size > b.limit {
		return false
	}
	if n := len(b.waiting); n == 0 || b.waiting[n-1].full() {
		lingering, hurry := context.WithTimeout(context.Background(), linger)
		b.waiting = append(b.waiting, batch[T]{hurry: hurry})
		b.undelivered.Add(1)
		context.AfterFunc(lingering, b.deliverOldest)
	}
	last := &b.waiting[len(b.waiting)-1]
	last.items, last.size, b.size = append(last.items, item), last.size+size, b.size+size
	if last.full() {
		last.hurry()
	}
	return true
}

func (b *batch[T]) full() bool { return len(b.items) >= maxBatchItems || b.size >= maxBatchBytes }

// Size returns the bytes that are waiting or being delivered.
func (b *Buffer[T]) Size() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.size
}

// deliverOldest runs once for each batch. A batch goes on gathering items until it has its turn.
func (b *Buffer[T]) deliverOldest() {
	defer b.undelivered.Done()
	b.turns <- struct{}{}
	defer func() { <-b.turns }()
	b.mu.Lock()
	oldest := b.waiting[0]
	b.waiting[0] = batch[T]{} // or the array would keep its items alive
	b.waiting = b.waiting[1:]
	b.mu.Unlock()

	b.deliver(b.ctx, oldest.items)
	b.mu.Lock()
	b.size -= oldest.size
	b.mu.Unlock()
}

// Close delivers what is left. Once ctx is done, the rest is delivered with a context that is done.
func (b *Buffer[T]) Close(ctx context.Context) {
	b.mu.Lock()
	b.closed = true
	for _, waiting := range b.waiting {
		waiting.hurry()
	}
	b.mu.Unlock()
	defer b.abort()
	defer context.AfterFunc(ctx, b.abort)()
	b.undelivered.Wait()
}
