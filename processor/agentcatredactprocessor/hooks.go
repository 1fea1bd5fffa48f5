package agentcatredactprocessor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/payload"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/scan"
)

// hooks are the functions that a custom collector gave to the factory. Either may be nil.
type hooks struct {
	event eventHook
	text  func(context.Context, string) (string, error)
}

type eventHook = func(context.Context, *agentcat.Event) (*agentcat.Event, error)

func (p pass) callHooks(r *event.Record) error {
	if p.hooks.event != nil && r.EventType != event.TypeServerInfo {
		if err := p.callEventHook(r); err != nil {
			return err
		}
	}
	if p.hooks.text == nil {
		return nil
	}
	return p.callTextHook(r)
}

// guard makes a hook's error or panic the reason to drop the event. Their text is lost, since it may quote the event.
func guard[T any](ctx context.Context, hook func(context.Context, T) (T, error), in T) (out T, err error) {
	defer func() {
		if recover() != nil || err != nil {
			err = hookError
		}
	}()
	return hook(ctx, in)
}

// ownPayloads copies them. A hook may write to what it gets or returns, and log records share these bytes.
func (p pass) ownPayloads(r *event.Record) {
	for _, f := range p.payloadsOf(r) {
		*f.at = bytes.Clone(*f.at)
	}
}

func (p pass) callEventHook(r *event.Record) error {
	fixed, source := r.Event, r.Tags[event.TagSessionSource]
	p.ownPayloads(r)
	changed, err := guard(p.ctx, p.hooks.event, new(r.Event))
	if err != nil {
		return err
	}
	if changed == nil {
		return byHook
	}
	r.Event = *changed
	p.ownPayloads(r)
	r.ID, r.SessionID, r.ProjectID, r.EventType, r.Timestamp = fixed.ID, fixed.SessionID, fixed.ProjectID, fixed.EventType, fixed.Timestamp
	// The hook may have given every event the same map.
	r.Tags = make(map[string]string, len(changed.Tags)+1)
	maps.Copy(r.Tags, changed.Tags)
	if isSessionSource(source) {
		r.Tags[event.TagSessionSource] = source
	}
	return nil
}

func (p pass) callTextHook(r *event.Record) (err error) {
	for _, f := range textsOf(r) {
		if f.set == scan.All && err == nil {
			*f.at, err = p.hookText(*f.at)
		}
	}
	for key, value := range r.Tags {
		if (key != event.TagSessionSource || !isSessionSource(value)) && err == nil {
			r.Tags[key], err = p.hookText(value)
		}
	}
	if address, addressErr := p.hookText(r.IPAddress); address != r.IPAddress {
		r.IPAddress, err = "", cmp.Or(err, addressErr)
	}
	fields := p.payloadsOf(r)
	for _, f := range append(fields[:], payloadField{serverInfoField, &r.ServerInfo}) {
		if f.Set != scan.All || len(*f.at) == 0 || err != nil {
			continue
		}
		changed, hookErr := payload.MapStrings(*f.at, func(key, text string) (string, error) {
			if f.Field == serverInfoField && slices.Contains([]string{"project_id", "server_name", "server_version", "name"}, key) {
				return text, nil
			}
			return p.hookText(text)
		})
		// Invalid JSON stays, for the next step to refuse.
		if !errors.Is(hookErr, payload.ErrInvalid) {
			*f.at, err = changed, hookErr
		}
	}
	return err
}

func (p pass) hookText(text string) (string, error) {
	if p.hooks.text == nil || text == "" || scan.IsID([]byte(text)) || scan.IsMask([]byte(text)) {
		return text, nil
	}
	return guard(p.ctx, p.hooks.text, text)
}
