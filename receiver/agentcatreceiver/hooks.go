package agentcatreceiver

import (
	"context"
	"encoding/json"

	"github.com/otelcol-agentcat/collector/internal/track"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
)

type (
	// HookRequest is the request that a hook is asked about.
	HookRequest = track.HookRequest
	// UserIdentity is the user behind a call.
	UserIdentity = outcome.UserIdentity
)

// FactoryOption adds a hook to every gateway that the factory makes.
//
// A hook runs once for each recorded call, after the call has ended, and from many goroutines. Its value wins over
// that of the configured sources. If it returns an error, panics or takes over 5 s, the event goes on without the value.
type FactoryOption interface{ apply(*track.Hooks) }

type optionFunc func(*track.Hooks)

func (f optionFunc) apply(h *track.Hooks) { f(h) }

// WithIdentify is the SDKs' identify. The function returns the user behind a call, or nil.
func WithIdentify(hook func(context.Context, *HookRequest) (*UserIdentity, error)) FactoryOption {
	return optionFunc(func(h *track.Hooks) { h.Identify = hook })
}

// WithResolveSessionID is the SDKs' resolveSessionId. The function returns a value from which the session is
// derived, or "" for a session of that one call. With it, no tool gains the argument session_id.
func WithResolveSessionID(hook func(context.Context, *HookRequest) (string, error)) FactoryOption {
	return optionFunc(func(h *track.Hooks) { h.ResolveSessionID = hook })
}

// WithEventTags is the SDKs' eventTags. A tag that is invalid, or that tracking sets itself, is left out.
func WithEventTags(hook func(context.Context, *HookRequest) (map[string]string, error)) FactoryOption {
	return optionFunc(func(h *track.Hooks) { h.EventTags = hook })
}

// WithEventProperties is the SDKs' eventProperties. The function returns a JSON object, or nil.
func WithEventProperties(hook func(context.Context, *HookRequest) (json.RawMessage, error)) FactoryOption {
	return optionFunc(func(h *track.Hooks) { h.EventProperties = hook })
}
