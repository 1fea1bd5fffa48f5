package delivery

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/refusal"
)

// attempt is one try at each request that some events need, as far as the budget allows.
type attempt struct {
	*logsExporter
	// probe says that the destination seems down. retry says that the events have failed before.
	probe, retry bool
	// stored says that the events outlive a shutdown.
	stored bool
	// prepaid says that the token for the first request is taken. The exporter's mu guards it.
	prepaid bool
}

// run sets the outcome of each event, and counts those that are delivered or dropped.
func (a *attempt) run(ctx context.Context, items []*sendqueue.Item) {
	a.outbox.Helper.InFlight(1)
	defer a.outbox.Helper.InFlight(-1)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.grace, cancel)()
	if a.stored {
		defer context.AfterFunc(a.stopping, func() { time.AfterFunc(storedGrace, cancel) })()
	}

	var requests []request
	var all []*Event
	for _, group := range a.outbox.Split(items) {
		a.outbox.Helper.Batched(group)
		events := newEvents(group)
		for _, part := range a.destination.Parts {
			requests = append(requests, part.requests(events)...)
		}
		all = append(all, events...)
	}
	if a.probe {
		// An event's parts may go to different hosts, of which only one is down.
		rand.Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
	}
	var wg sync.WaitGroup
	for _, r := range requests {
		select {
		case a.slots <- struct{}{}:
		case <-ctx.Done():
			continue
		}
		if !a.mayStart(ctx, r) {
			<-a.slots
			continue
		}
		wg.Go(func() {
			defer func() { <-a.slots }()
			a.send(ctx, r)
		})
	}
	wg.Wait()
	for _, ev := range all {
		a.settle(ev)
	}
}

// mayStart takes a token for the request, if it can be made now.
func (a *attempt) mayStart(ctx context.Context, r request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if limit := a.holds.left(r.Part); limit > 0 {
		r.limited(limit)
		return false
	}
	// What is stored can wait for the next start. What is not is sent for as long as the grace lasts.
	if ctx.Err() != nil || a.stored && a.stopping.Err() != nil || a.holds.left(AllParts) > 0 {
		return false
	}
	now, prepaid := time.Now(), a.prepaid
	a.prepaid = false
	// A token from before an outage is void: its request may have waited for a slot since then.
	if prepaid && (a.probe || !a.budget.down(now)) {
		return true
	}
	a.budget = a.budget.at(now, rand.Float64())
	if !a.budget.allows(now, a.retry) {
		return false
	}
	a.budget.tokens--
	return true
}

// send makes a request, and then one for each half of it if one of its events may have made it fail.
func (a *attempt) send(ctx context.Context, r request) {
	start := time.Now()
	err := r.Send(ctx, r.pieces)
	if err == nil {
		a.taken(r)
		return
	}
	if split := a.failed(ctx, r, start, err); !split {
		return
	}
	half := len(r.pieces) / 2
	for _, smaller := range []request{{r.Batcher, r.pieces[:half]}, {r.Batcher, r.pieces[half:]}} {
		if a.mayStart(ctx, smaller) {
			a.send(ctx, smaller)
		}
	}
}

func (a *attempt) taken(r request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	route := a.route(r.Part)
	route.takenAt = time.Now()
	a.answered()
	a.noteHealth(r.Part, route.takenAt, nil)
	for _, piece := range r.pieces {
		ev := piece.Event
		ev.item.Done |= uint8(r.Part)
		// A server's description has a path of its own, so it says nothing of whether events are taken.
		if ev.EventType != event.TypeServerInfo {
			route.judge.Taken(cmp.Or(ev.item.Refusals[uint8(r.Part)], new(refusal.History)))
		}
	}
}

// failed notes the failure of a request that began at start. It reports whether to try its halves instead.
func (a *attempt) failed(ctx context.Context, r request, start time.Time, err error) (split bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	f, limit, first := classify(err), a.holds.left(r.Part), r.pieces[0].Event
	final := f.refusal && len(r.pieces) == 1 && a.refused(r.Part, first.item)
	cutShort := ctx.Err() != nil
	if !cutShort {
		a.outbox.requestFailed(f, err, final)
	}
	if final || limit > 0 {
		a.answered()
	} else {
		a.budget = a.budget.failed(start)
		if !cutShort {
			a.noteHealth(r.Part, start, err)
		}
	}
	// It fails alone if the destination has taken requests like it since its events began to fail.
	failsAlone := a.retry && a.route(r.Part).takenAt.After(first.item.FailingSince)
	switch {
	case len(r.pieces) > 1 && (f.divisible || f.suspect && failsAlone):
		return true
	case final:
		a.noteHealth(r.Part, start, nil)
		first.Drop(r.Part, rejected)
	case limit > 0:
		r.limited(limit)
	case !cutShort:
		for _, piece := range r.pieces {
			piece.Event.item.Fail(f.delay)
		}
	}
	return false
}

// refused notes the refusal of a request for one event, and reports whether to give that part of it up. It needs mu.
func (a *attempt) refused(part Part, item *sendqueue.Item) (final bool) {
	if item.Refusals == nil {
		item.Refusals = map[uint8]*refusal.History{}
	}
	history := cmp.Or(item.Refusals[uint8(part)], new(refusal.History))
	item.Refusals[uint8(part)] = history
	return a.route(part).judge.Refused(history)
}

// answered notes a final answer, which ends an outage. It needs mu.
func (a *attempt) answered() {
	now := time.Now()
	if a.budget.down(now) {
		a.outbox.EndBackoffs()
	}
	a.budget = a.budget.succeeded(now)
}

// limited deals with a request whose part the destination does not want for that long. It needs the exporter's mu.
func (r request) limited(limit time.Duration) {
	for _, piece := range r.pieces {
		if ev := piece.Event; waitsForLimit(ev.item.FailingFor(), limit) {
			ev.item.Fail(limit)
		} else {
			ev.Drop(r.Part, rateLimited)
		}
	}
}

// settle turns the results of an event's requests into its outcome.
func (a *attempt) settle(ev *Event) {
	switch item := ev.item; {
	case item.Outcome == sendqueue.Failed:
		if a.stopping.Err() == nil && !MayRetry(a.opts.Retry, item.FailingFor()) {
			item.Outcome = sendqueue.Abandoned
			a.outbox.GaveUp(1, retriesExhausted)
		}
	case ev.needs(ev.parts):
		item.Outcome = sendqueue.Postponed
	case item.Dropped != "":
		item.Outcome = sendqueue.Finished
		a.outbox.GaveUp(1, Reason(item.Dropped))
	default:
		item.Outcome = sendqueue.Finished
		a.outbox.Delivered(1)
	}
}
