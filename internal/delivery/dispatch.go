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
	consumers := make(chan struct{}, e.outbox.Consumers())
	for {
		consumers <- struct{}{}
		batch, probe := e.next()
		if batch == nil {
			return
		}
		wg.Go(func() {
			e.consume(batch, probe)
			<-consumers
		})
	}
}

// next waits for a batch, and takes the token for its first request.
func (e *logsExporter) next() (batch *sendqueue.Batch, probe bool) {
	for e.grace.Err() == nil {
		stopping := e.stopping.Err() != nil
		batch, probe, wake := e.take()
		if batch != nil || stopping {
			return batch, probe
		}
		e.outbox.Wait(e.stopping, wake)
	}
	return nil, false
}

// take is next without the wait. If there is no batch, it returns when to look again, as the queue does.
func (e *logsExporter) take() (batch *sendqueue.Batch, probe bool, wake time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	if hold := e.holds.left(AllParts); hold > 0 {
		return nil, false, now.Add(hold)
	}
	e.budget = e.budget.at(now, rand.Float64())
	if !e.budget.allows(now, false) {
		return nil, false, e.budget.refillAt
	}
	// Retries that hang until their timeout must leave some consumers to new events.
	retries := e.budget.allows(now, true) && e.retrying < max(e.outbox.Consumers()*7/8, 1)
	want := sendqueue.Want{Retries: retries, NewestFirst: e.budget.scarce(), Single: e.budget.probing(now)}
	batch, wake = e.outbox.Take(want)
	if batch != nil {
		e.budget.tokens--
		if batch.Retry() {
			e.retrying++
		}
	} else if !retries && (wake.IsZero() || wake.After(e.budget.refillAt)) {
		wake = e.budget.refillAt
	}
	return batch, want.Single, wake
}

// consume makes one attempt at a batch.
func (e *logsExporter) consume(batch *sendqueue.Batch, probe bool) {
	ctx, items := batch.Load()
	wait := RetryWait(e.opts.Retry, batch.Failures())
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
	e.mu.Lock()
	if a.prepaid {
		// No request has used the token.
		e.budget.tokens = min(e.budget.tokens+1, e.budget.capacity)
	}
	if batch.Retry() {
		e.retrying--
	}
	e.mu.Unlock()
	batch.Release(wait)
}
