package options

import (
	"cmp"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/track/inject"
)

// Resolved are a tracker's options, with what follows from them. The methods are not those of Options, which is public.
type Resolved struct {
	Options
	// SessionHook reports that Go code resolves sessions.
	SessionHook bool
}

// MissingToolName returns the name under which agents are shown get_more_tools.
func (o *Resolved) MissingToolName() string {
	return cmp.Or(o.MissingTool.Name, inject.MissingToolName)
}

// ListsMissingTool reports whether listings gain that tool.
func (o *Resolved) ListsMissingTool() bool { return o.Mode == ModeInject && o.EnableReportMissing }

// ResolvesSession reports whether sessions come from a source or a hook, and not from an argument of ours.
func (o *Resolved) ResolvesSession() bool { return len(o.ResolveSessionID) > 0 || o.SessionHook }

// Records reports whether a request of that method gets an event.
func (o *Resolved) Records(method string) bool {
	return o.EnableTracing && (slices.Contains(o.Methods, method) || slices.Contains(o.Methods, "*"))
}

// Describes reports whether the server's description is sent.
func (o *Resolved) Describes() bool { return o.SendServerInfo && o.EnableTracing }

// Arguments returns those that the options add to a tool that does not declare them.
func (o *Resolved) Arguments() inject.Arguments {
	var set inject.Arguments
	if o.Mode == ModeObserve {
		return set
	}
	if o.EnableTracing && !o.ResolvesSession() {
		set |= inject.SessionID
	}
	if o.EnableTracing && o.EnableAgentTracking {
		set |= inject.AgentID
	}
	if o.EnableToolCallContext {
		set |= inject.Context
	}
	return set
}
