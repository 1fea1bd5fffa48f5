// Package outcome holds a finished call, and makes its event off the request path (record.go).
// It also joins a task's end to the call that created it (task_table.go).
package outcome

import (
	"encoding/json"
	"time"

	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

// Overhead is about what an ordinary outcome holds besides its messages and headers.
const Overhead = 2048

// Outcome is the [Report] of a finished call. It holds the messages as they were, and a copy
// of what the tracker knew when the call ended. record.go makes the event of it.
type Outcome struct {
	Request
	Ending
	// Opts are shared, and never change.
	Opts     *options.Resolved
	Duration time.Duration
	// Accepted reports that the server took the caller's credentials.
	Accepted bool
	// Session is the transport's, and Handshake is what was said when it opened.
	Session   string
	Handshake protocol.Handshake
	// Server has the name that the event gets.
	Server protocol.Implementation
	// FallbackSession is for a tool call whose session is left to resolve_session_id, in case that finds none.
	FallbackSession string

	// Hooked runs the hooks. It is nil once HookValues are set.
	Hooked     func() HookValues
	HookValues HookValues

	CreatesTask bool
	// Task is set for a task's outcome, which is no call of its own. The rest
	// is then the call that created the task if we saw it, else the one that saw it end.
	Task *TaskEnd
}

// Ending says how a call ended. One of its fields is set.
type Ending struct {
	// Reply is the server's own, without what we add for the client.
	Reply       jsonrpc.Message
	Failure     *Failure
	Uninspected bool
}

// IsCall reports whether a report is about a request, and not about a task's outcome or the server.
func IsCall(report Report) bool {
	o, ok := report.(*Outcome)
	return ok && o.Task == nil
}

// Size implements [Report].
func (o *Outcome) Size() int {
	size := max(Overhead, o.Reply.IndexSize()) + max(len(o.Message.Raw), len(o.Meta.Raw)) + len(o.Reply.Raw) + len(o.Intent) + len(o.Name)
	for _, values := range o.Header {
		for _, value := range values {
			size += len(value)
		}
	}
	return size
}

// UserIdentity is the user behind a call.
type UserIdentity struct {
	UserID, UserName string
	// UserData is a JSON object, or nil.
	UserData json.RawMessage
}

// HookValues are what the hooks returned.
type HookValues struct {
	User       *UserIdentity
	SessionKey string
	Tags       map[string]string
	Properties json.RawMessage
}
