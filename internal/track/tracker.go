// Package track does for any MCP server what AgentCat's track() does inside one:
// given a request and later its reply, it says what to forward, what the client
// gets, and which event results. It knows no transport.
//
// A call goes through [Tracker.Request] (exchange.go), where a tool call is looked up
// (package catalog) and stripped (toolcall.go). Its reply (reply.go) gains the session,
// or for tools/list our arguments (package inject, listing.go). What is left is an
// outcome, which becomes an event off the request path (package outcome).
//
// Beside the calls, a tracker follows tasks (task.go) and rounds (callid.go), finds the server's name and version
// (server_identity.go), describes the server (describer.go), and runs a custom collector's hooks (hooks.go).
package track

import (
	"context"
	"slices"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/recentcalls"
	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/catalog"
	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

const (
	maxHandshakes = 10_000
	maxWarnings   = 1_000
)

// Settings are what a tracker needs from its surroundings. The functions are called
// concurrently, and all but Emit may be nil.
type Settings struct {
	// Route tells the server from the others of its gateway, in the same way on every replica.
	Route string
	// Upstream is the server's address, for the events of handshakes that do not reach it.
	Upstream string
	// FallbackName names a server that has not said what it is called.
	FallbackName string
	// MaxPayload is the size above which a request is recorded without its payload.
	MaxPayload int
	// Emit takes what the tracker learned, such as the outcome of each call. It must not block.
	Emit func(outcome.Report)
	// Warn reports a fault in a tool's definition, once for each tool.
	Warn func(message, tool string)
	// Listed is told how each of our own listings ended.
	Listed func(err error)
	// Panicked is told of a panic in tracking. The message at hand passes untouched, and may get no event.
	Panicked func(err error)
	// RecentCalls returns the table in which recorded calls are noted before they are forwarded, or nil.
	RecentCalls func() *recentcalls.Table
	// Hooks run off the request path, once for each recorded call.
	Hooks Hooks
	// HookFailed is told of a hook that gave no value. The error is safe to log.
	HookFailed func(hook string, err error)
}

// Tracker tracks one MCP server. It is safe for concurrent use.
type Tracker struct {
	opts     *options.Resolved
	settings Settings
	// arguments are those that the options add to a tool.
	arguments inject.Arguments
	injector  *inject.Injector

	catalog *catalog.Catalog
	open    *openCalls
	own     ownRequests
	// largePages has an entry for each large page that is being read.
	largePages chan struct{}
	// emptyCursorEnds is set once the server has shown that it ends its lists with an empty cursor.
	emptyCursorEnds atomic.Bool
	// pipeMeta is the _meta of the last request on stdio.
	pipeMeta atomic.Pointer[rawjson.Object]
	// handshakes holds what each legacy session said when it opened.
	handshakes *lru.Cache[string, protocol.Handshake]
	clients    callers.Clients
	// unreachable is set from a handshake that did not reach the server until one that succeeds.
	unreachable atomic.Bool
	identity    serverIdentity
	describer   *describer
	tasks       *outcome.TaskTable
	hookLoad    hookLoad
	background  background
	warned      *lru.Cache[string, struct{}]
}

// New returns a tracker for options that passed [options.Options.Validate]. Close it when done.
func New(opts options.Options, settings Settings) *Tracker {
	resolved := &options.Resolved{Options: opts, SessionHook: settings.Hooks.ResolveSessionID != nil}
	t := &Tracker{
		opts:      resolved,
		settings:  settings,
		open:      newOpenCalls(),
		describer: newDescriber(),
		clients:   callers.NewClients(),
	}
	t.arguments = t.opts.Arguments()
	t.catalog = catalog.New(t.inBackground, resolved.MissingToolName(), inject.MissingToolName)
	t.tasks = outcome.NewTaskTable(func(callID string, creation *outcome.Outcome, end outcome.TaskEnd) {
		// This also runs on timers, where nothing else would catch a panic.
		_ = t.guard(func() { t.emitTaskEnd(callID, creation, end) })
	})
	t.background.closing, t.background.cancel = context.WithCancel(context.Background())
	t.largePages = make(chan struct{}, maxLargePages)
	t.injector = inject.New(inject.Options{
		Arguments:          t.arguments,
		ContextDescription: opts.CustomContextDescription,
		NoticeLast:         opts.SessionNotice == options.NoticeLast,
		SizeLimits:         opts.SchemaSizeLimits,
	})
	t.handshakes, _ = lru.New[string, protocol.Handshake](maxHandshakes) // fails only for a size below 1
	t.warned, _ = lru.New[string, struct{}](maxWarnings)
	return t
}

// Close stops our own requests, records the calls that still wait for a reply, and emits all that was held back.
func (t *Tracker) Close() {
	for _, c := range t.open.all() {
		c.fail(outcome.Unanswered)
	}
	t.tasks.ReleaseAll()
	t.background.close()
}

// EndSession records the calls of a session that can no longer be answered.
func (t *Tracker) EndSession(session string, why *outcome.Failure) {
	for _, c := range t.open.of(session) {
		c.fail(why)
	}
	t.handshakes.Remove(session)
}

// Busy reports whether a call of the session waits for its reply.
func (t *Tracker) Busy(session string) bool {
	return slices.ContainsFunc(t.open.of(session), func(c *call) bool { return !c.placeholder })
}

// guard calls f, and reports a panic in place of passing it on: a fault of ours must not cost the call or the process.
func (t *Tracker) guard(f func()) error {
	err := outcome.CatchPanic(f)
	if err != nil && t.settings.Panicked != nil {
		t.settings.Panicked(err)
	}
	return err
}

// editMessages is [jsonrpc.Edit], but a message on which it or edit panics passes untouched.
func (t *Tracker) editMessages(body []byte, edit func(jsonrpc.Message) rawjson.Pieces) (edited rawjson.Pieces, parsed bool) {
	edited = rawjson.Pieces{body}
	_ = t.guard(func() {
		edited, parsed = jsonrpc.Edit(body, func(message jsonrpc.Message) (out rawjson.Pieces) {
			if t.guard(func() { out = edit(message) }) != nil {
				return rawjson.Pieces{message.Raw}
			}
			return out
		})
	})
	return edited, parsed
}

func (t *Tracker) warnOnce(message, tool string) {
	if seen, _ := t.warned.ContainsOrAdd(runes.Cut(tool, protocol.MaxNameLength)+"\x00"+message, struct{}{}); !seen && t.settings.Warn != nil {
		t.settings.Warn(message, runes.Cut(tool, protocol.MaxNameLength))
	}
}
