package delivery

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
)

// movePause is the longest that a consumer rests before it moves failing events to the queue's
// tail. It bounds both the rate of failing requests and the wait of the events behind them.
const movePause = 500 * time.Millisecond

var (
	// errSettled ends an entry of which some events were not delivered, but were counted or queued again.
	errSettled = errors.New("not every event was delivered")
	// errUnfinished tells a sender that waits for the result to offer the events again. They were counted.
	errUnfinished = errors.New("the destination did not take the events")
	// errInterrupted leaves an entry in a disk queue.
	errInterrupted = errors.New("interrupted by shutdown")
)

// deliver consumes an entry of the queue. It returns once each event is delivered, counted as dropped or
// stored again, or with errInterrupted. Until then the entry stays in the queue, and so survives a crash.
func (e *logsExporter) deliver(ctx context.Context, logs plog.Logs) error {
	events := readEvents(logs)
	if err := e.retry(ctx, slices.Clone(events)); err != nil {
		return err
	}
	var err error
	for _, ev := range events {
		if e.queue.siding == nil && ev.dropped != "" && ev.again {
			return consumererror.NewPermanent(errUnfinished)
		}
		if ev.dropped != "" || ev.again {
			err = consumererror.NewPermanent(errSettled)
		}
	}
	return err
}

func (e *logsExporter) retry(ctx context.Context, events []*Event) error {
	cfg := e.opts.Retry
	delays := backoff.ExponentialBackOff{
		InitialInterval: cfg.InitialInterval, RandomizationFactor: cfg.RandomizationFactor, Multiplier: cfg.Multiplier, MaxInterval: cfg.MaxInterval,
	}
	for successes := e.successes.Load(); ; {
		a := e.attempt(ctx, events, successes)
		successes = e.successes.Load()
		events = slices.DeleteFunc(events, func(ev *Event) bool {
			if ev.again && !e.exhausted(ev) {
				return false
			}
			if ev.dropped == "" {
				e.report.delivered()
			} else {
				e.report.dropped(1, ev.dropped)
			}
			return true
		})
		switch {
		case len(events) == 0:
			return nil
		case ctx.Err() != nil:
			e.abandon(events, refused)
			return nil
		case e.stopping.Err() != nil:
			return e.leave(ctx, events)
		case e.rest(ctx, events, delays.NextBackOff(), a):
			return nil
		}
		// An attempt may stop early, so the same events must not always come first.
		rand.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	}
}

// exhausted drops an event that retry_on_failure allows no further attempt, and reports whether it did.
func (e *logsExporter) exhausted(ev *Event) bool {
	if e.stopping.Err() != nil {
		return false
	}
	if ev.failingSince.IsZero() {
		ev.failingSince = time.Now()
	}
	cfg := e.opts.Retry
	if cfg.Enabled && (cfg.MaxElapsedTime == 0 || time.Since(ev.failingSince) < cfg.MaxElapsedTime) {
		return false
	}
	ev.Drop(AllParts, retriesExhausted)
	return true
}

// rest waits for the next attempt, or moves the events to the queue's tail and returns true.
//
// Backing off holds a consumer. That costs nothing when no request can succeed. Otherwise only
// a quarter of the consumers may do so, or events that fail for ever would come to hold them all.
func (e *logsExporter) rest(ctx context.Context, events []*Event, delay time.Duration, a *attempt) (moved bool) {
	if hold := e.holds.left(AllParts); hold > 0 || a.general || e.queue.siding == nil {
		e.sleep(ctx, max(delay, a.delay, hold))
		return false
	}
	select {
	case e.seats <- struct{}{}:
		e.sleep(ctx, max(delay, a.delay))
		<-e.seats
		return false
	default:
		return e.sleep(ctx, max(min(delay, movePause), a.delay)) && e.queue.moveToTail(ctx, events)
	}
}

// sleep reports whether the whole time passed.
func (e *logsExporter) sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
	case <-e.stopping.Done():
	}
	return false
}

// leave ends the delivery of events at shutdown.
func (e *logsExporter) leave(ctx context.Context, events []*Event) error {
	if !e.queue.durable() {
		e.abandon(events, shutdown)
		return nil
	}
	// Unlike the entry, a copy knows what has been sent.
	if e.queue.moveToTail(ctx, events) {
		return nil
	}
	return errInterrupted
}

func (e *logsExporter) abandon(events []*Event, reason Reason) {
	for _, ev := range events {
		ev.Drop(AllParts, reason)
	}
	e.report.dropped(len(events), reason)
}
