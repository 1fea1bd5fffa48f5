package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

const (
	// stepTimeout bounds each step, so that it ends within the lease.
	stepTimeout = 30 * time.Second
	// lastWriteTimeout is how long a shutdown waits to record a delivery, or to give up a lease.
	lastWriteTimeout = time.Second
)

// sender serves one webhook.
type sender struct {
	*Notifier
	index int
	hook  Webhook
	// lease is nil where no other collector uses the store.
	lease *lease

	// ledger is nil until it is read. unsaved is set while the store has an older one, of the time stored.
	ledger  *ledger
	unsaved bool
	stored  time.Time
	// body is that of the message with the ID worded, which stays the same through its retries.
	body   []byte
	worded string
}

var errStandby = errors.New("another collector serves this webhook")

func (s *sender) run(ctx context.Context) {
	retries := backoff.NewExponentialBackOff()
	retries.InitialInterval, retries.MaxInterval = min(s.opts.Interval, time.Second), max(s.opts.Interval, time.Second)
	var nextLook, nextTry time.Time
	var failing bool
	for ctx.Err() == nil {
		var lookErr, sendErr error
		wake := time.Now().Add(s.opts.Interval)
		if lookErr = s.prepare(ctx); lookErr == nil && !time.Now().Before(nextLook) {
			nextLook, lookErr = wake, s.note(ctx)
		}
		if s.ledger != nil && len(s.ledger.Waiting) > 0 && !time.Now().Before(nextTry) {
			if sendErr = s.sendFirst(ctx); sendErr == nil {
				retries.Reset()
				failing = false
				continue
			}
			nextTry = time.Now().Add(retries.NextBackOff())
		}
		err := errors.Join(lookErr, sendErr)
		if err != nil && !failing && ctx.Err() == nil && !errors.Is(err, errStandby) && !errors.Is(err, errMigrating) {
			failing = true
			s.opts.Warn(s.index, err)
		} else if err == nil && len(s.ledger.Waiting) == 0 {
			failing = false
		}
		for _, t := range []time.Time{nextLook, nextTry} {
			if t.After(time.Now()) && t.Before(wake) {
				wake = t
			}
		}
		wait := time.Until(wake)
		if s.lease != nil {
			// Collectors that started together must not keep claiming at the same moment.
			wait = min(wait, renewAfter) + rand.N(min(s.opts.Interval, time.Second)/2+1)
		}
		pause(ctx, wait)
	}
	if s.lease != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWriteTimeout)
		defer cancel()
		_ = s.lease.release(ctx) // it expires by itself
	}
}

// prepare returns nil once we hold the lease, and the store has our ledger.
func (s *sender) prepare(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	if s.lease != nil {
		held, unbroken, err := s.lease.hold(ctx)
		if !unbroken {
			s.ledger, s.unsaved = nil, false
		}
		if !held {
			return cmp.Or(err, errStandby)
		}
	}
	if s.ledger == nil {
		if err := s.load(ctx); err != nil {
			return err
		}
	}
	return s.save(ctx)
}

func (s *sender) load(ctx context.Context) error {
	states, err := s.opts.States.States(ctx, ledgerKey+s.hook.key())
	if err != nil {
		return err
	}
	if len(states) > 0 {
		var l ledger
		if err := json.Unmarshal(states[0].Value, &l); err != nil {
			return fmt.Errorf("the webhook's stored state is damaged: %w", err)
		}
		s.ledger, s.stored = &l, states[0].Time
		return nil
	}
	found, err := s.look(ctx)
	if err == nil {
		s.ledger, s.unsaved = newLedger(found, time.Now().UTC()), true
	}
	return err
}

func (s *sender) save(ctx context.Context) error {
	if !s.unsaved {
		return nil
	}
	state := storage.NewState(ledgerKey+s.hook.key(), s.ledger, s.stored)
	err := s.opts.States.PutStates(ctx, state)
	s.stored, s.unsaved = state.Time, err != nil
	return err
}

// note looks at the findings, and queues their changes.
func (s *sender) note(ctx context.Context) error {
	step, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	found, err := s.look(step)
	if err != nil {
		return err
	}
	s.unsaved = s.ledger.note(found, time.Now().UTC())
	return s.prepare(ctx)
}

// sendFirst tries the oldest message. It returns nil once that no longer waits.
func (s *sender) sendFirst(ctx context.Context) error {
	// Nothing is sent that the store does not have, or a restart would give it another ID.
	if err := s.prepare(ctx); err != nil || len(s.ledger.Waiting) == 0 {
		return err
	}
	step, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	c := s.ledger.Waiting[0]
	err := s.send(step, &c)
	if _, refused := errors.AsType[*backoff.PermanentError](err); refused {
		s.opts.Warn(s.index, err)
	} else if err != nil {
		return err
	}
	s.ledger.Waiting, s.unsaved = slices.Delete(s.ledger.Waiting, 0, 1), true
	// A delivery is recorded even if shutdown has begun.
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWriteTimeout)
	defer cancel()
	if s.save(last) != nil {
		return s.prepare(ctx)
	}
	return nil
}

// send passes over a finding that has been ignored or erased while its message waited.
func (s *sender) send(ctx context.Context, c *change) (err error) {
	if t := s.ledger.Told[c.Finding]; t.Status == findings.Ignored || !t.Gone.IsZero() {
		return nil
	}
	if s.worded != c.ID {
		var f triage.Finding
		if c.Finding != "" {
			f, err = s.opts.Queries.Finding(ctx, c.Finding)
		}
		if errors.Is(err, query.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		s.body, s.worded = bodyOf(c, &f, s.opts.LinkBase), c.ID
	}
	return s.hook.post(ctx, c.ID, s.body)
}
