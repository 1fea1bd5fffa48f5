package main

import (
	"context"
	"time"

	"github.com/otelcol-agentcat/collector/internal/spool"
)

// resender sends what is in the spool for our collector, whichever wrapper left it there.
type resender struct {
	reader *spool.Reader
	woken  chan struct{}
	// stopping gets whether to make a last pass.
	stopping chan bool
	stopped  chan struct{}
	abort    context.CancelFunc
}

func newResender(reader *spool.Reader) *resender {
	return &resender{reader: reader, woken: make(chan struct{}, 1), stopping: make(chan bool, 1), stopped: make(chan struct{})}
}

func (r *resender) start() {
	ctx, abort := context.WithCancel(context.Background())
	r.abort = abort
	go r.run(ctx)
}

func (r *resender) run(ctx context.Context) {
	defer close(r.stopped)
	for delays, last := newBackOff(), false; ; {
		// What fails stays in the spool. The publisher warns once it has an event of its own that does.
		if _ = r.reader.Drain(ctx); last {
			return
		}
		select {
		case <-time.After(delays.NextBackOff()):
		case <-r.woken:
			delays.Reset()
		case last = <-r.stopping:
			if !last {
				return
			}
		}
	}
}

// wake starts a pass now, and makes the next ones frequent again.
func (r *resender) wake() {
	select {
	case r.woken <- struct{}{}:
	default:
	}
}

// stop lets a pass go on until ctx is done.
func (r *resender) stop(ctx context.Context, lastPass bool) {
	defer r.abort()
	defer context.AfterFunc(ctx, r.abort)()
	r.stopping <- lastPass
	<-r.stopped
}
