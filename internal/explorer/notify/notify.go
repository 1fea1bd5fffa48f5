// Package notify watches the explorer's findings, and tells webhooks when one opens, comes back or is fixed.
//
// Each webhook has a ledger in the store, with what it has been told and what it has yet to get. One write records a
// change and queues its message, so neither a restart nor an outage loses or repeats one. Of the collectors that share
// a store, the one that holds a webhook's lease serves it.
package notify

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
)

// Options are the settings of a Notifier.
type Options struct {
	Queries *explorer.Queries
	States  storage.StateStore
	// Shared is set if other collectors may use the same store.
	Shared bool
	// Interval is how often findings are looked at.
	Interval time.Duration
	// LinkBase is the explorer's address, as the readers of a message reach it.
	LinkBase string
	Webhooks []Webhook
	// Warn is told why a webhook's messages have begun to wait, or that one was given up. webhook is its index.
	Warn func(webhook int, err error)
}

// quietInterval is how often findings are looked at when there is no webhook, only so that fixes are remembered.
const quietInterval = time.Hour

// Notifier serves the webhooks.
type Notifier struct {
	opts    Options
	senders []*sender

	// looking guards the last look, which all webhooks share. The zero revision is that of an empty store.
	looking  sync.Mutex
	revision triage.Revision
	found    []triage.Finding
}

// New returns a notifier that does nothing until Begin or Run.
func New(opts Options) *Notifier {
	n := &Notifier{opts: opts}
	n.opts.LinkBase = strings.TrimRight(opts.LinkBase, "/")
	holder := rand.Text()
	for i, hook := range opts.Webhooks {
		s := &sender{Notifier: n, index: i, hook: hook}
		if opts.Shared {
			s.lease = &lease{states: opts.States, prefix: "lease/" + hook.key() + "/", holder: holder}
		}
		n.senders = append(n.senders, s)
	}
	return n
}

// Begin gives each new webhook its ledger, so that what arrives afterwards counts as news. If it cannot, Run will.
func (n *Notifier) Begin(ctx context.Context) {
	for _, s := range n.senders {
		_ = s.prepare(ctx) // Run tries again, and warns
	}
}

// Run works until the context ends. A webhook that hangs holds up no other.
func (n *Notifier) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, s := range n.senders {
		running.Go(func() { s.run(ctx) })
	}
	if !n.opts.Shared {
		_ = n.forgetRemovedWebhooks(ctx) // a store that fails says so elsewhere
	}
	for len(n.senders) == 0 && pause(ctx, quietInterval) {
		_, _ = n.look(ctx) // as above
	}
	running.Wait()
}

// forgetRemovedWebhooks keeps a webhook that is switched on again from getting all that happened meanwhile.
func (n *Notifier) forgetRemovedWebhooks(ctx context.Context) error {
	ledgers, err := n.opts.States.States(ctx, ledgerKey)
	for _, state := range ledgers {
		if !slices.ContainsFunc(n.opts.Webhooks, func(hook Webhook) bool { return state.Key == ledgerKey+hook.key() }) {
			err = errors.Join(err, n.opts.States.PutStates(ctx, expired(state)))
		}
	}
	return err
}

func expired(state storage.State) storage.State {
	state = storage.NewState(state.Key, struct{}{}, state.Time)
	// It is in the past on every collector's clock.
	state.Expires = time.Now().Add(-time.Hour).Truncate(time.Microsecond)
	return state
}

var errMigrating = errors.New("the store's events are still being migrated")

// look returns the findings. It judges them again only if the store has changed.
func (n *Notifier) look(ctx context.Context) ([]triage.Finding, error) {
	n.looking.Lock()
	defer n.looking.Unlock()
	revision, err := n.opts.Queries.Revision(ctx)
	switch {
	case err != nil:
		return nil, err
	case revision.Migrating:
		return nil, errMigrating
	case revision != n.revision:
		found, err := n.opts.Queries.Watch(ctx)
		if err != nil {
			return nil, err
		}
		n.found, n.revision = found, revision
	}
	return n.found, nil
}

// pause reports whether the time passed before the context ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
