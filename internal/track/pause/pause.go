// Package pause spaces out requests of our own to a server that does not answer them.
package pause

import (
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Pause is a time in which nothing is asked. The zero Pause is over.
type Pause struct {
	until  time.Time
	delays backoff.ExponentialBackOff
}

// Start begins a pause. The first is the shortest, and each further one is twice as long, up to the longest.
func (p *Pause) Start(shortest, longest time.Duration) {
	p.delays.InitialInterval, p.delays.MaxInterval, p.delays.Multiplier = shortest, longest, 2
	p.until = time.Now().Add(p.delays.NextBackOff())
}

// Started reports whether there has been a pause.
func (p *Pause) Started() bool { return !p.until.IsZero() }

// Over reports whether a request may be made.
func (p *Pause) Over() bool { return !time.Now().Before(p.until) }
