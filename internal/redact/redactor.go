// Package redact takes an event and gives a redacted one. What it does to each field follows from the
// field's class in the table of package event. It imports no collector package.
//
// Redacting an event again, with the same options, changes nothing.
package redact

import (
	"context"
	"errors"
	"sync"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/redact/payload"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// Reason is why an event or a field is dropped. It is the only error that
// a Redactor returns, because any other might quote the event.
type Reason string

func (r Reason) Error() string { return string(r) }

// The reasons. The processor's README explains each.
const (
	ByRule      Reason = "rule"
	RuleError   Reason = "rule_error"
	ByHook      Reason = "hook"
	HookError   Reason = "hook_error"
	InvalidJSON Reason = "invalid_json"
	InvalidTag  Reason = "invalid_tag"
	TooLarge    Reason = "too_large"
	Unsettled   Reason = "unsettled"
	Internal    Reason = "internal_error"
)

// Observer counts what a Redactor does. It is called from many goroutines.
type Observer interface {
	// Masked gets the report on an event that was kept. It must not keep the report.
	Masked(ctx context.Context, report *payload.Report)
	DroppedEvent(ctx context.Context, why Reason)
	DroppedFields(ctx context.Context, why Reason, n int)
}

// Options configure a Redactor. Start from [DefaultOptions].
type Options struct {
	Scan scan.Options
	// HashIdentity replaces the user's id and name by their hashes.
	HashIdentity bool
	// Limits bound each payload.
	Limits payload.Limits
	// MaxEventSize bounds the JSON that the AgentCat API gets, in bytes.
	MaxEventSize int
	Hooks        Hooks
	// Observer may be nil.
	Observer Observer
}

// DefaultOptions are those of an agentcat_redact processor with no settings.
func DefaultOptions() Options {
	return Options{
		Scan:         scan.Options{Detectors: []scan.Kind{scan.Secrets, scan.Email, scan.PaymentCard}},
		Limits:       payload.Limits{String: 32768, Depth: 20, Items: 100},
		MaxEventSize: 102400,
	}
}

// Redactor redacts events. It is safe for concurrent use.
type Redactor struct {
	scanner      *scan.Scanner
	hashIdentity bool
	limits       payload.Limits
	maxEvent     int
	hooks        Hooks
	observer     Observer
	// scanAll has large payloads scanned whole. Tests compare the shortcuts with that.
	scanAll bool
	// passes are reused for their buffers and for what they learned about keys.
	passes sync.Pool
}

// New returns a Redactor.
func New(o Options) *Redactor {
	r := &Redactor{
		scanner: scan.New(o.Scan), hashIdentity: o.HashIdentity, limits: o.Limits, maxEvent: o.MaxEventSize, hooks: o.Hooks, observer: o.Observer,
	}
	r.passes.New = func() any { return &Pass{Redactor: r, payloads: payload.NewRedactor(r.scanner)} }
	return r
}

// Default returns a Redactor with the [DefaultOptions].
func Default() *Redactor { return New(DefaultOptions()) }

// Event redacts record in place, though it never writes to the bytes of a payload. A record without a session gets
// the one of its SessionKey or its TransportSession. After an error, which is a [Reason], record must be discarded.
func (r *Redactor) Event(ctx context.Context, record *event.Record) error {
	return r.Run(ctx, func(p *Pass) error {
		if NeedsSession(record) && !DeriveSession(record, record.SessionKey) {
			DeriveSession(record, record.TransportSession)
		}
		return p.Record(record, nil)
	})
}

// Run is for a caller that has more to redact than a record, such as a span. It gives work a Pass, which work must not
// keep, and tells the observer the outcome. A panic in work costs that event alone, and is returned as [Internal].
func (r *Redactor) Run(ctx context.Context, work func(*Pass) error) (err error) {
	defer func() {
		// The panic's value is not kept, since it may quote the event. Nor is the Pass, whose state is unknown.
		if recover() != nil {
			err = Internal
		}
		if err == nil {
			return
		}
		why, known := errors.AsType[Reason](err)
		if !known {
			why = Internal
		}
		if err = why; r.observer != nil {
			r.observer.DroppedEvent(ctx, why)
		}
	}()
	p := r.passes.Get().(*Pass)
	p.ctx, p.Hooks = ctx, r.hooks
	if err = work(p); err == nil && r.observer != nil {
		r.observer.Masked(ctx, &p.payloads.Report)
	}
	p.payloads.Reset()
	p.ctx, p.Hooks, p.found = nil, Hooks{}, p.found[:0]
	r.passes.Put(p)
	return err
}
