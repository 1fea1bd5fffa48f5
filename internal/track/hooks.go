package track

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
)

const (
	// HookTimeout is how long an event waits for a hook.
	HookTimeout = 5 * time.Second
	// maxHookRuns bounds the runs of one hook that have not returned, and maxHookBytes the outcomes that wait for hooks.
	maxHookRuns  = 1024
	maxHookBytes = 64 << 20
)

// Hooks are track()'s callbacks. Any may be nil.
type Hooks struct {
	Identify         func(context.Context, *HookRequest) (*outcome.UserIdentity, error)
	ResolveSessionID func(context.Context, *HookRequest) (string, error)
	EventTags        func(context.Context, *HookRequest) (map[string]string, error)
	EventProperties  func(context.Context, *HookRequest) (json.RawMessage, error)
}

func (h *Hooks) hasAny() bool {
	return h.Identify != nil || h.ResolveSessionID != nil || h.EventTags != nil || h.EventProperties != nil
}

// HookRequest is the request that a hook is asked about. Each run of a hook gets a copy of its own.
type HookRequest struct {
	// Server is the name that the event has for the server.
	Server string
	// Method is the MCP method. Name is that of the tool or prompt, or the resource's URI.
	Method, Name string
	// Params are as the client sent them, with our arguments. They are nil above max_inspect_size.
	Params json.RawMessage
	// Header has all of the HTTP request's headers, credentials included.
	Header http.Header
	// TransportSession is the Mcp-Session-Id, if there is one.
	TransportSession string
	// Address is the caller's IP address.
	Address string
	// Accepted reports that the server took the request. If not, nothing has vouched for its credentials.
	Accepted bool
	// Auth returns, as JSON, an attribute that the listener's authenticator found, or nil.
	Auth func(name string) json.RawMessage
}

// hookLoad is what the hooks hold at present.
type hookLoad struct {
	identify, session, tags, properties atomic.Int32
	bytes                               atomic.Int64
}

var (
	errHookBusy    = errors.New("too many of its runs have not returned")
	errHookTimeout = errors.New("it did not return in time")
	errHookFailed  = errors.New("it returned an error")
	errHookObject  = errors.New("it returned JSON that is not an object")
)

// hookValuesOf returns what runs the hooks for a call, once however many events the call has. It is nil if there are no hooks.
func (t *Tracker) hookValuesOf(o *outcome.Outcome) func() outcome.HookValues {
	hooks, load := &t.settings.Hooks, &t.hookLoad
	if !hooks.hasAny() {
		return nil
	}
	call := *o
	call.Ending = outcome.Ending{}
	return sync.OnceValue(func() (v outcome.HookValues) {
		call.Server.Name = t.serverName(cmp.Or(call.Server.Name, t.lastServer().Name))
		// They run side by side, so that a hook that hangs costs the others nothing.
		var all sync.WaitGroup
		all.Go(func() { v.SessionKey = runHook(t, &call, "resolveSessionId", &load.session, hooks.ResolveSessionID) })
		all.Go(func() { v.Tags = runHook(t, &call, "eventTags", &load.tags, hooks.EventTags) })
		all.Go(func() {
			v.Properties = t.hookObject("eventProperties", runHook(t, &call, "eventProperties", &load.properties, hooks.EventProperties))
		})
		if user := runHook(t, &call, "identify", &load.identify, hooks.Identify); user != nil {
			v.User = &outcome.UserIdentity{UserID: user.UserID, UserName: user.UserName, UserData: t.hookObject("identify", user.UserData)}
		}
		all.Wait()
		v.Tags = maps.Clone(v.Tags)
		return v
	})
}

// runHook returns the hook's value, or the zero value if it fails, panics or hangs.
func runHook[V any](
	t *Tracker, o *outcome.Outcome, name string, runs *atomic.Int32, hook func(context.Context, *HookRequest) (V, error),
) (none V) {
	if hook == nil {
		return none
	}
	if runs.Add(1) > maxHookRuns {
		runs.Add(-1)
		t.hookFailed(name, errHookBusy)
		return none
	}
	ctx, cancel := context.WithTimeout(context.Background(), HookTimeout)
	defer cancel()
	type answer struct {
		value V
		err   error
	}
	answers := make(chan answer, 1)
	go func() {
		// The hook's own error is not passed on, since it may quote the request.
		a := answer{err: errHookFailed}
		defer func() { runs.Add(-1); answers <- a }()
		if err := outcome.CatchPanic(func() {
			if value, err := hook(ctx, hookRequest(o)); err == nil {
				a = answer{value: value}
			}
		}); err != nil {
			a.err = err
		}
	}()
	select {
	case a := <-answers:
		t.hookFailed(name, a.err)
		return a.value
	case <-ctx.Done():
		t.hookFailed(name, errHookTimeout)
		return none
	}
}

func (t *Tracker) hookObject(name string, raw json.RawMessage) json.RawMessage {
	if _, ok := rawjson.ParseObject(raw); !ok && len(raw) > 0 && string(raw) != "null" {
		t.hookFailed(name, errHookObject)
	} else if ok {
		return bytes.Clone(raw)
	}
	return nil
}

func (t *Tracker) hookFailed(name string, err error) {
	if err != nil && t.settings.HookFailed != nil {
		t.settings.HookFailed(name, err)
	}
}

func hookRequest(o *outcome.Outcome) *HookRequest {
	auth := o.Auth
	return &HookRequest{
		Server: o.Server.Name, Method: o.Method, Name: o.Name, Params: bytes.Clone(o.Params.Raw), Header: o.Header.Clone(),
		TransportSession: o.Session, Address: o.Address, Accepted: o.Accepted,
		Auth: func(name string) json.RawMessage {
			if auth == nil || !rawjson.Present(auth(name)) {
				return nil
			}
			return auth(name)
		},
	}
}

// emitWithHooks emits an outcome, with the hooks' values if there is room to wait for them.
func (t *Tracker) emitWithHooks(o *outcome.Outcome) {
	if o.Hooked == nil {
		t.settings.Emit(o)
		return
	}
	size := int64(o.Size())
	finish := func(context.Context) {
		defer t.hookLoad.bytes.Add(-size)
		o.HookValues = o.Hooked()
		o.Hooked = nil
		_ = t.guard(func() { t.settings.Emit(o) })
	}
	if t.hookLoad.bytes.Add(size) > maxHookBytes || !t.inBackground(finish) {
		t.hookLoad.bytes.Add(-size)
		t.hookFailed("all", errHookBusy)
		o.Hooked = nil
		t.settings.Emit(o)
	}
}
