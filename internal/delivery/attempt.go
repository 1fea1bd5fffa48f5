package delivery

import (
	"cmp"
	"context"
	"math/bits"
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

	// mu guards prepaid, and the progress of the events.
	mu sync.Mutex
	// prepaid says that the token for the first request is taken.
	prepaid bool
}

// run sets the outcome of each event, and counts those that are delivered or dropped.
func (a *attempt) run(ctx context.Context, items []*sendqueue.Item) {
	a.report.helper.InFlight(1)
	defer a.report.helper.InFlight(-1)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.grace, cancel)()
	if a.stored {
		defer context.AfterFunc(a.stopping, func() { time.AfterFunc(storedGrace, cancel) })()
	}

	var requests []Request
	var all []*Event
	for _, group := range a.queue.Split(items) {
		a.report.helper.Batched(group)
		events := newEvents(group)
		requests, all = append(requests, a.destination.Requests(events)...), append(all, events...)
	}
	if a.probe {
		// An event's parts may go to different hosts, of which only one is down.
		rand.Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
	}
	var wg sync.WaitGroup
	for _, request := range requests {
		select {
		case a.slots <- struct{}{}:
		case <-ctx.Done():
			a.mark(request, func(ev *Event) { ev.postponed = true })
			continue
		}
		if !a.mayStart(ctx, request) {
			<-a.slots
			continue
		}
		wg.Go(func() {
			defer func() { <-a.slots }()
			a.send(ctx, request)
		})
	}
	wg.Wait()
	if a.prepaid {
		a.pacer.refund()
	}
	for _, ev := range all {
		a.settle(ev)
	}
}

// mayStart takes a token for the request, or marks its events as not sent.
func (a *attempt) mayStart(ctx context.Context, r Request) bool {
	if limit := a.holds.left(r.Part); limit > 0 {
		a.limited(r, limit)
		return false
	}
	// What is stored can wait for the next start. What is not is sent for as long as the grace lasts.
	over := ctx.Err() != nil || a.stored && a.stopping.Err() != nil
	if over || a.holds.left(AllParts) > 0 || !a.takeToken() {
		a.mark(r, func(ev *Event) { ev.postponed = true })
		return false
	}
	return true
}

func (a *attempt) takeToken() bool {
	a.mu.Lock()
	prepaid := a.prepaid
	a.prepaid = false
	a.mu.Unlock()
	// A token from before an outage is void: its request may have waited for a slot since then.
	if prepaid && (a.probe || !a.pacer.down()) {
		return true
	}
	_, ok := a.pacer.acquire(time.Now(), a.retry)
	return ok
}

func (a *attempt) send(ctx context.Context, r Request) {
	start := time.Now()
	err := r.Send(ctx, r.Pieces)
	if err == nil {
		a.taken(r)
		return
	}
	f, limit := classify(err), a.holds.left(r.Part)
	final := f.refusal && len(r.Pieces) == 1 && a.refused(r.Part, r.Pieces[0].Event)
	if ctx.Err() == nil {
		a.report.failed(f, err, final)
	}
	if final || limit > 0 {
		a.answered(r.Part, false)
	} else {
		a.pacer.failed(start)
		if ctx.Err() == nil {
			a.health.failed(r.Part, start, err)
		}
	}
	switch half := len(r.Pieces) / 2; {
	case half > 0 && (f.divisible || f.suspect && a.failsAlone(r)):
		for _, pieces := range [][]Piece{r.Pieces[:half], r.Pieces[half:]} {
			if smaller := (Request{Part: r.Part, Pieces: pieces, Send: r.Send}); a.mayStart(ctx, smaller) {
				a.send(ctx, smaller)
			}
		}
	case final:
		a.health.answered(r.Part)
		a.mark(r, func(ev *Event) { ev.Drop(r.Part, rejected) })
	case limit > 0:
		a.limited(r, limit)
	case ctx.Err() != nil:
		a.mark(r, func(ev *Event) { ev.postponed = true })
	default:
		a.mark(r, func(ev *Event) { ev.fail(f.delay) })
	}
}

func (a *attempt) taken(r Request) {
	a.answered(r.Part, true)
	a.health.answered(r.Part)
	a.mark(r, func(ev *Event) {
		ev.item.Done |= uint8(r.Part)
		// A server's description has a path of its own, so it says nothing of whether events are taken.
		if ev.EventType != event.TypeServerInfo {
			a.judges.of(r.Part).Taken(cmp.Or(ev.item.Refusals[uint8(r.Part)], new(refusal.History)))
		}
	})
}

// refused notes the refusal of a request for one event, and reports whether to give that part of it up.
func (a *attempt) refused(part Part, ev *Event) (final bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if ev.item.Refusals == nil {
		ev.item.Refusals = map[uint8]*refusal.History{}
	}
	history := cmp.Or(ev.item.Refusals[uint8(part)], new(refusal.History))
	ev.item.Refusals[uint8(part)] = history
	return a.judges.of(part).Refused(history)
}

// judges has one for each part, since an event's parts may go to different hosts.
type judges [8]refusal.Judge

func (j *judges) of(part Part) *refusal.Judge { return &j[bits.TrailingZeros8(uint8(part))] }

func (a *attempt) answered(part Part, taken bool) {
	if a.pacer.succeeded(part, taken) {
		a.queue.EndBackoffs()
	}
}

// failsAlone reports whether the destination has taken requests like this one since its events began to fail.
func (a *attempt) failsAlone(r Request) bool {
	a.mu.Lock()
	since := r.Pieces[0].Event.item.FailingSince
	a.mu.Unlock()
	return a.retry && a.pacer.takenSince(r.Part, since)
}

// limited deals with a request whose part the destination does not want for that long.
func (a *attempt) limited(r Request, limit time.Duration) {
	a.mark(r, func(ev *Event) {
		if waitsForLimit(ev.failingFor(), limit) {
			ev.fail(limit)
		} else {
			ev.Drop(r.Part, rateLimited)
		}
	})
}

func (a *attempt) mark(r Request, change func(*Event)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, piece := range r.Pieces {
		change(piece.Event)
	}
}

// settle turns the results of an event's requests into its outcome.
func (a *attempt) settle(ev *Event) {
	item := ev.item
	switch {
	case ev.failed && a.stopping.Err() == nil && !mayRetry(a.opts.Retry, ev.failingFor()):
		item.Outcome = sendqueue.Abandoned
		a.report.gaveUp(1, retriesExhausted)
	case ev.failed:
		item.Outcome = sendqueue.Failed
	case ev.postponed:
		item.Outcome = sendqueue.Postponed
	case item.Dropped != "":
		item.Outcome = sendqueue.Finished
		a.report.gaveUp(1, Reason(item.Dropped))
	default:
		item.Outcome = sendqueue.Finished
		a.report.delivered()
	}
}
