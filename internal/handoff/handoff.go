// Package handoff travels in the context with which the receiver hands a batch of events to the pipeline.
package handoff

import (
	"context"
	"errors"
	"sync/atomic"
)

// Handoff is one offer of a batch by the gateway. Nobody is told that its events are kept, as an SDK is by a 202.
type Handoff struct{ passed atomic.Bool }

type key struct{}

// New returns the context for an offer.
func New(ctx context.Context) (context.Context, *Handoff) {
	h := new(Handoff)
	return context.WithValue(ctx, key{}, h), h
}

// Unacknowledged reports whether the events are the gateway's, for which no sender gets an acknowledgement.
func Unacknowledged(ctx context.Context) bool { return ctx.Value(key{}) != nil }

// MarkPassed notes that the batch got past the start of a pipeline, so that an output may have it.
func MarkPassed(ctx context.Context) {
	if h, ok := ctx.Value(key{}).(*Handoff); ok {
		h.passed.Store(true)
	}
}

// Passed reports whether a component called MarkPassed.
func (h *Handoff) Passed() bool { return h.passed.Load() }

// ErrNoProject refuses a [Refusable] batch whole. It is not permanent: the batch is fine for a collector with a project.
var ErrNoProject = errors.New("an event has no project_id, which AgentCat needs: send one, or set the collector's (AGENTCAT_PROJECT_ID)")

type refusableKey struct{}

// Refusable returns the context for a post or for spooled events, which stay with their sender if they are refused.
// Other batches mix the events of many senders, so refusing one for a single event would lose the rest.
func Refusable(ctx context.Context) context.Context {
	return context.WithValue(ctx, refusableKey{}, true)
}

// IsRefusable reports whether the context is from [Refusable].
func IsRefusable(ctx context.Context) bool { return ctx.Value(refusableKey{}) != nil }
