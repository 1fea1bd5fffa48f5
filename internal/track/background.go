package track

import (
	"context"
	"sync"
)

// background is the work that goes on beside the calls.
type background struct {
	mu      sync.Mutex
	running int
	work    sync.WaitGroup

	closing context.Context
	cancel  context.CancelFunc
}

// inBackground runs work on a goroutine of its own, whose context ends when the tracker closes. It
// reports false if the tracker is closed. While it closes, work that is running may still start more.
func (t *Tracker) inBackground(work func(context.Context)) bool {
	b := &t.background
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closing.Err() != nil && b.running == 0 {
		return false
	}
	b.running++
	b.work.Go(func() {
		work(b.closing)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.running--
	})
	return true
}

// close waits for all work.
func (b *background) close() {
	b.mu.Lock()
	b.cancel()
	b.mu.Unlock()
	b.work.Wait()
}
