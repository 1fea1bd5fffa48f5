package redact

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/redact/payload"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// Hooks are the functions that a custom collector adds. Either may be nil.
type Hooks struct {
	Event EventHook
	// Text gets each string that patterns run over, before the detectors do.
	Text func(context.Context, string) (string, error)
	// Failed is told which of the two failed, and how: "error" or "panic", with the value's type. It may be nil.
	Failed func(hook, kind string)
}

// EventHook gets an event after the rules, and returns the event to go on with, or nil to drop it.
type EventHook = func(context.Context, *agentcat.Event) (*agentcat.Event, error)

func (p *Pass) callHooks(r *event.Record) error {
	if p.Hooks.Event != nil && r.EventType != event.TypeServerInfo {
		if err := p.callEventHook(r); err != nil {
			return err
		}
	}
	if p.Hooks.Text == nil {
		return nil
	}
	return p.callTextHook(r)
}

// guard makes a hook's error or panic the reason to drop the event. Only their type is told, since their text may quote the event.
func guard[T any](p *Pass, name string, hook func(context.Context, T) (T, error), in T) (out T, err error) {
	defer func() {
		var kind string
		if value := recover(); value != nil {
			kind = fmt.Sprintf("panic (%T)", value)
		} else if err != nil {
			kind = "error (" + typeOf(err) + ")"
		} else {
			return
		}
		if err = HookError; p.Hooks.Failed != nil {
			p.Hooks.Failed(name, kind)
		}
	}()
	return hook(p.ctx, in)
}

// typeOf returns the type of the innermost cause, or the name of a context's error, whose type says nothing.
func typeOf(err error) string {
	if errors.Is(err, context.Canceled) {
		return "context.Canceled"
	}
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		err = cause
	}
	return fmt.Sprintf("%T", err)
}

// clonePayloads copies them, since a hook may write to what it gets or returns, and log records share these bytes.
func clonePayloads(r *event.Record) {
	for _, f := range bodyPayloads {
		*f.Of(r) = bytes.Clone(*f.Of(r))
	}
}

func (p *Pass) callEventHook(r *event.Record) error {
	fixed, source := r.Event, r.Tags[event.TagSessionSource]
	clonePayloads(r)
	// The hook may keep what it gets, and the record's map serves the next event too.
	given := r.Event
	if given.Tags = nil; len(r.Tags) > 0 {
		given.Tags = maps.Clone(r.Tags)
	}
	changed, err := guard(p, "event", p.Hooks.Event, &given)
	if err != nil {
		return err
	}
	if changed == nil {
		return ByHook
	}
	r.Event = *changed
	clonePayloads(r)
	r.ID, r.SessionID, r.ProjectID, r.EventType, r.Timestamp = fixed.ID, fixed.SessionID, fixed.ProjectID, fixed.EventType, fixed.Timestamp
	// The hook may have given every event the same map.
	r.Tags = make(map[string]string, len(changed.Tags)+1)
	maps.Copy(r.Tags, changed.Tags)
	if isSessionSource(source) {
		r.Tags[event.TagSessionSource] = source
	}
	return nil
}

func (p *Pass) callTextHook(r *event.Record) error {
	for i := range event.Texts {
		f := &event.Texts[i]
		if f.Class != event.ClassAddress && textSet(f.Class, r) != scan.All {
			continue
		}
		changed, err := p.HookText(*f.Of(r))
		if err != nil {
			return err
		}
		if f.Class == event.ClassAddress && changed != *f.Of(r) {
			changed = ""
		}
		*f.Of(r) = changed
	}
	for key, value := range r.Tags {
		if key == event.TagSessionSource && isSessionSource(value) {
			continue
		}
		var err error
		if r.Tags[key], err = p.HookText(value); err != nil {
			return err
		}
	}
	for i := range event.Payloads {
		if err := p.hookPayload(&event.Payloads[i], r); err != nil {
			return err
		}
	}
	return nil
}

// serverInfoNames are the keys of a server's description whose values analytics group by.
var serverInfoNames = []string{"project_id", "server_name", "server_version", "name"}

func (p *Pass) hookPayload(f *event.PayloadField, r *event.Record) error {
	raw := f.Of(r)
	if len(*raw) == 0 || p.treatment(f).Set != scan.All {
		return nil
	}
	changed, err := payload.MapStrings(*raw, func(key, text string) (string, error) {
		if f.Place != event.InBody && slices.Contains(serverInfoNames, key) {
			return text, nil
		}
		return p.HookText(text)
	})
	// Invalid JSON stays, for the next step to refuse.
	if errors.Is(err, payload.ErrInvalid) {
		return nil
	}
	*raw = changed
	return err
}

// HookText returns what the text hook makes of text.
func (p *Pass) HookText(text string) (string, error) {
	if p.Hooks.Text == nil || text == "" || scan.IsID([]byte(text)) || scan.IsMask([]byte(text)) {
		return text, nil
	}
	return guard(p, "text", p.Hooks.Text, text)
}
