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
	// linger gathers a batch, and keeps the workers out of the way of the reply that is being written.
	linger = 20 * time.Millisecond
)

// Item is something that knows its size in bytes.
type Item interface{ Size() int }

// Buffer is a queue that is bounded in bytes, and that workers empty in batches.
type Buffer[T Item] struct {
	limit   int
	deliver func(context.Context, []T)
	abort   context.CancelFunc
	wake    chan struct{}
	closing chan struct{}
	workers sync.WaitGroup

	mu      sync.Mutex
	waiting []batch[T]
	// size includes the batches that are being delivered.
	size   int
	closed bool
}

type batch[T Item] struct {
	items []T
	size  int
	due   time.Time
}

// New starts a buffer of limit bytes. Deliver is called concurrently, and once its context is done it must return at once.
func New[T Item](limit int, deliver func(context.Context, []T)) *Buffer[T] {
	workers := runtime.GOMAXPROCS(0)
	ctx, abort := context.WithCancel(context.Background())
	b := &Buffer[T]{limit: limit, deliver: deliver, abort: abort, wake: make(chan struct{}, workers), closing: make(chan struct{})}
	for range workers {
		b.workers.Go(func() { b.work(ctx) })
	}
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
		b.waiting = append(b.waiting, batch[T]{due: time.Now().Add(linger)})
		select {
		case b.wake <- struct{}{}:
		default:
		}
	}
	last := &b.waiting[len(b.waiting)-1]
	last.items, last.size, b.size = append(last.items, item), last.size+size, b.size+size
	return true
}

func (b *batch[T]) full() bool { return len(b.items) >= maxBatchItems || b.size >= maxBatchBytes }

// Size returns the bytes that are waiting or being delivered.
func (b *Buffer[T]) Size() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.size
}

func (b *Buffer[T]) work(ctx context.Context) {
	for {
		next, wait, closed := b.take()
		if next.items != nil {
			b.deliver(ctx, next.items)
			b.mu.Lock()
			b.size -= next.size
			b.mu.Unlock()
			continue
		}
		if closed {
			return
		}
		select {
		case <-wait:
		case <-b.wake:
		case <-b.closing:
		}
	}
}

// take returns the next batch, or else a channel that fires when the one being gathered is due.
func (b *Buffer[T]) take() (next batch[T], wait <-chan time.Time, closed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == 0 {
		return next, nil, b.closed
	}
	if left := time.Until(b.waiting[0].due); left > 0 && !b.waiting[0].full() && !b.closed {
		return next, time.After(left), false
	}
	next, b.waiting[0] = b.waiting[0], next
	b.waiting = b.waiting[1:]
	return next, nil, b.closed
}

// Close delivers what is left. Once ctx is done, the rest is delivered with a context that is done.
func (b *Buffer[T]) Close(ctx context.Context) {
	b.mu.Lock()
	b.closed = true
	b.mu.Unlock()
	close(b.closing)
	defer b.abort()
	defer context.AfterFunc(ctx, b.abort)()
	b.workers.Wait()
}
