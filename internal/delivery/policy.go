package delivery

import (
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/config/configretry"
)

// This file is the retry policy, as functions without a clock or a lock.

const (
	// failureBurst is how many requests may fail at full speed.
	failureBurst = 256
	// refill is how many more may fail in each interval while the destination takes some: 100 a second.
	refill = 40
	// untriedReserve is how much of that is kept for events that have never failed.
	untriedReserve = 8
	// The interval between refills, and so between probes, is drawn from this range.
	minInterval, maxInterval = 300 * time.Millisecond, 500 * time.Millisecond
	// downAfter is how long requests must fail, with none succeeding, for the destination to count as down.
	downAfter = 3 * time.Second

	// maxBackoffSteps is enough for any useful multiplier to reach max_interval.
	maxBackoffSteps = 1000

	// maxLimitWait is how long an event waits for a rate limit on one of its parts. A longer limit
	// is an exhausted quota, and waiting for it would fill the queue at the cost of the other parts.
	maxLimitWait = 5 * time.Second
)

// budget limits the requests that fail, and leaves those that succeed at full speed. A request
// takes a token. A success gives back two, and a failure none.
//
// One cannot tell a destination that is down from a run of events that it cannot take, except by trying
// others. So at worst one token comes in each interval, for a probe with another event.
type budget struct {
	tokens, capacity int
	refillAt         time.Time
	succeededAt      time.Time
	// failingSince is zero if no request has failed since the last success.
	failingSince time.Time
}

// newBudget returns a full budget for an exporter that may hold so many tokens for requests that are not over.
func newBudget(inFlight int) budget {
	return budget{tokens: failureBurst + inFlight, capacity: failureBurst + inFlight}
}

// at returns the budget with the passing of time applied. random is in [0, 1).
func (b budget) at(now time.Time, random float64) budget {
	if !now.Before(b.refillAt) {
		b.refillAt = now.Add(minInterval + time.Duration(random*float64(maxInterval-minInterval)))
		if b.alive(now) {
			b.tokens = min(b.tokens+refill, b.capacity)
		}
		b.tokens = max(b.tokens, 1)
	}
	if b.down(now) {
		b.tokens = min(b.tokens, 1)
	}
	return b
}

// succeeded returns the budget after the destination gave a request a final answer.
func (b budget) succeeded(now time.Time) budget {
	if !b.alive(now) {
		b.tokens = max(b.tokens, refill)
	}
	b.tokens, b.succeededAt, b.failingSince = min(b.tokens+2, b.capacity), now, time.Time{}
	return b
}

// failed returns the budget after the failure of a request that began at start.
func (b budget) failed(start time.Time) budget {
	if b.failingSince.IsZero() {
		if b.failingSince = start; b.succeededAt.After(start) {
			b.failingSince = b.succeededAt
		}
	}
	return b
}

func (b budget) alive(now time.Time) bool { return now.Sub(b.succeededAt) < downAfter }

func (b budget) down(now time.Time) bool {
	return !b.failingSince.IsZero() && now.Sub(b.failingSince) >= downAfter
}

// allows reports whether a request may start, which is a retry if its events have failed before.
func (b budget) allows(now time.Time, retry bool) bool {
	if retry && b.alive(now) {
		return b.tokens > untriedReserve
	}
	return b.tokens > 0
}

// probing reports whether the next request is the only one until the next interval.
func (b budget) probing(now time.Time) bool { return b.tokens <= 1 && !b.alive(now) }

// scarce reports whether so many requests have failed that the choice of the next event matters.
func (b budget) scarce() bool { return b.tokens < failureBurst/2 }

// RetryWait returns the wait after an attempt that failed, as did so many before it.
func RetryWait(cfg configretry.BackOffConfig, failures int) (wait time.Duration) {
	waits := backoff.ExponentialBackOff{
		InitialInterval: cfg.InitialInterval, MaxInterval: max(cfg.MaxInterval, cfg.InitialInterval),
		Multiplier: cfg.Multiplier, RandomizationFactor: cfg.RandomizationFactor,
	}
	for range 1 + min(failures, maxBackoffSteps) {
		wait = waits.NextBackOff()
	}
	return wait
}

// MayRetry reports whether retry_on_failure allows another attempt at an event that has been failing for so long.
func MayRetry(cfg configretry.BackOffConfig, failingFor time.Duration) bool {
	return cfg.Enabled && (cfg.MaxElapsedTime == 0 || failingFor < cfg.MaxElapsedTime)
}

// waitsForLimit reports whether an event that has been failing for so long waits out a rate limit on one of its parts.
func waitsForLimit(failingFor, limit time.Duration) bool { return failingFor+limit <= maxLimitWait }
