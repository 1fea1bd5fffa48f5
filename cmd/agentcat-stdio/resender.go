package main

import (
	"context"
	"sync"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/spool"
)

// startResending sends what is in the spool for our collector, whichever wrapper left it there, until the publisher closes.
// The function that it returns makes a last pass if the collector can be reached, and lets a pass go on until ctx is done.
func (p *publisher) startResending(reader *spool.Reader) (finish func(ctx context.Context)) {
	running, abort := context.WithCancel(context.Background())
	var passes sync.WaitGroup
	passes.Go(func() {
		for delays := newBackOff(); ; {
			// What fails stays in the spool. The publisher warns once it has an event of its own that does.
			_ = reader.Drain(running)
			select {
			case <-time.After(delays.NextBackOff()):
			case <-p.reachedChanged:
				delays.Reset()
			case <-p.closing:
				return
			}
		}
	})
	return func(ctx context.Context) {
		context.AfterFunc(ctx, abort)
		passes.Wait()
		if p.reached.Load() {
			_ = reader.Drain(ctx)
		}
	}
}

// resend leaves events in the spool while the user's rules are not known, since they would lose their payloads.
func (p *publisher) resend(ctx context.Context, records []*event.Record) (int, error) {
	p.redaction.refresh()
	if _, err := p.redaction.current(); err != nil {
		return 0, err
	}
	return p.send(ctx, records)
}

// lostInSpool does not wait for our exit, since the count is no longer on the disk.
func (p *publisher) lostInSpool(n int, why spool.Loss) {
	cause := map[spool.Loss]string{spool.Full: "the spool's size limit", spool.Damaged: "damage in the spool"}[why]
	p.notices.logger.Printf("events lost to %s: %d", cause, n)
}
