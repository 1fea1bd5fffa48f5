package notify

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

const (
	// leaseLength is how long a webhook waits after its collector was killed. It must outlast a look or an attempt.
	leaseLength = time.Minute
	// renewAfter is how old a lease may be when such a step begins.
	renewAfter = 15 * time.Second
)

// lease lets one of several collectors serve a webhook. ClickHouse has no compare-and-swap, so each writes a claim of
// its own and then reads all. Of two that claim at once, at least one sees the other, and gives way.
type lease struct {
	states         storage.StateStore
	prefix, holder string
	// claim is our last. held is set while it is the only one.
	claim storage.State
	held  bool
}

// hold takes or renews the lease, and reports whether it has been ours since the last call.
func (l *lease) hold(ctx context.Context) (held, unbroken bool, err error) {
	age := time.Since(l.claim.Time)
	switch {
	case l.held && age < renewAfter:
		return true, true, nil
	case l.held && age < leaseLength-renewAfter:
		err = l.write(ctx)
		l.held = err == nil
		return l.held, l.held, err
	}
	l.held = false
	if taken, err := l.taken(ctx); taken || err != nil {
		return false, false, err
	}
	if err := l.write(ctx); err != nil {
		return false, false, err
	}
	taken, err := l.taken(ctx)
	if l.held = !taken && err == nil; !l.held {
		err = errors.Join(err, l.release(ctx))
	}
	return l.held, false, err
}

func (l *lease) taken(ctx context.Context) (bool, error) {
	claims, err := l.states.States(ctx, l.prefix)
	return slices.ContainsFunc(claims, func(claim storage.State) bool { return claim.Key != l.prefix+l.holder }), err
}

func (l *lease) write(ctx context.Context) error {
	l.claim = storage.NewState(l.prefix+l.holder, struct{}{}, l.claim.Time)
	l.claim.Expires = l.claim.Time.Add(leaseLength)
	return l.states.PutStates(ctx, l.claim)
}

// release lets another collector take over at once.
func (l *lease) release(ctx context.Context) error {
	if l.held = false; !l.claim.Expires.After(time.Now()) {
		return nil
	}
	l.claim = expired(l.claim)
	return l.states.PutStates(ctx, l.claim)
}
