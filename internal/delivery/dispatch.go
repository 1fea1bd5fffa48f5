package delivery

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
)

// dispatch starts an attempt at each batch that the queue has and the budget allows, until shutdown leaves none.
func (e *logsExporter) dispatch() {
	var wg sync.WaitGroup
	defer wg.Wait()
	consumers := make(chan struct{}, e.queue.Consumers())
	for {
		consumers <- struct{}{}
		batch, probe := e.next()
		if batch == nil {
			return
		}
		if batch.Retry() {
			e.retrying.Add(1)
		}
		wg.Go(func() {
			e.consume(batch, probe)
			<-consumers
		})
	}
}

// next waits for a batch, and takes the token for its first request.
func (e *logsExporter) next() (batch *sendqueue.Batch, probe bool) {
	// Retries that hang until their timeout must leave some consumers to new events.
	maxRetrying := int64(max(e.queue.Consumers()*7/8, 1))
	for {
		stopping, now := e.stopping.Err() != nil, time.Now()
		wake := now.Add(e.holds.left(AllParts))
		if e.grace.Err() != nil {
			return nil, false
		}
		if !wake.After(now) {
			budget, ok := e.pacer.acquire(now, false)
			wake = budget.refillAt
			if ok {
				want := sendqueue.Want{
					Retries: budget.allows(now, true) && e.retrying.Load() < maxRetrying, NewestFirst: budget.scarce(), Single: budget.probing(now),
				}
				batch, ready := e.queue.Take(want)
				if batch != nil {
					return batch, want.Single
				}
				if e.pacer.refund(); want.Retries || !ready.IsZero() && ready.Before(wake) {
					wake = ready
				}
			}
		}
		if stopping {
			return nil, false
		}
		var timer <-chan time.Time
		if !wake.IsZero() {
			timer = time.After(time.Until(wake))
		}
		select {
		case <-timer:
		case <-e.queue.Changed():
		case <-e.stopping.Done():
		}
	}
}

// consume makes one attempt at a batch.
func (e *logsExporter) consume(batch *sendqueue.Batch, probe bool) {
	ctx, items := batch.Load()
	wait := retryWait(e.opts.Retry, batch.Failures())
	if batch.Retry() {
		// An attempt may run out of tokens, so the same events must not always come first.
		rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	}
	if probe && len(items) > 1 {
		// One event tells as much as many, for less work. The others have not had their turn.
		items, wait = items[len(items)-1:], wait/time.Duration(len(items))
	}
	a := attempt{logsExporter: e, prepaid: true, probe: probe, retry: batch.Retry(), stored: batch.Stored()}
	a.run(ctx, items)
	if batch.Retry() {
		e.retrying.Add(-1)
	}
	batch.Release(wait)
}
