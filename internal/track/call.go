package track

import (
	"sync/atomic"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/recentcalls"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

// call is one request, from when it is read until its outcome is emitted.
type call struct {
	// Request does not change once it is forwarded.
	outcome.Request
	tracker *Tracker
	caller  *callers.Caller
	// key is that of the request's ID.
	key string
	// placeholder is set for a request whose reply is of no use to us, and that only holds its ID.
	placeholder bool
	// serverHasMissingTool is set for a listing whose earlier pages have a tool with the name of ours.
	serverHasMissingTool bool
	// endRecent is set for a call that is noted among the recent calls.
	endRecent func()

	// sharesID is set once another call of the session is open with the same ID.
	sharesID atomic.Bool
	accepted atomic.Bool
	// assigned is the session that the reply to initialize opened.
	assigned atomic.Pointer[string]
	finished atomic.Bool

	// expiry belongs to openCalls, and is set once the call is detached.
	expiry *time.Timer
}

// answer finishes the call with the server's reply, and returns what the client gets.
func (c *call) answer(reply jsonrpc.Message) []byte {
	// After a panic the call would stay open, and later be recorded as unanswered.
	defer c.discard()
	if c.ReportsMissing {
		reply = c.missingToolReply(reply)
	}
	t, edited := c.tracker, reply.Raw
	kind, lists := listKindOf(c.Method)
	switch {
	case c.Method == protocol.MethodToolCall && t.opts.Mode == options.ModeInject:
		edited = t.injector.EditReply(reply, c.Injected)
	case c.Method == protocol.MethodToolList:
		edited = c.editListing(reply)
	case lists && t.opts.Describes():
		c.describeListing(kind, reply)
	case c.Method == protocol.MethodInitialize || c.Method == protocol.MethodDiscover:
		c.learnHandshake(reply.Result())
	case isTaskMethod(c.Method) && t.opts.Records(protocol.MethodToolCall):
		c.watchTasks(reply)
	}
	c.finish(outcome.Ending{Reply: reply})
	switch result := reply.Result(); {
	case result.Raw == nil:
	case lists && result.String("nextCursor") == "":
		t.describe(c.caller, c.Meta)
	case c.Method == protocol.MethodToolCall:
		t.describeAfterCall(c.caller, c.Meta)
	}
	return edited
}

func (c *call) fail(why *outcome.Failure) { c.finish(outcome.Ending{Failure: why}) }

// discard ends the call without an outcome, and reports whether it was still open.
func (c *call) discard() bool {
	if c.finished.Swap(true) {
		return false
	}
	c.tracker.open.remove(c)
	if c.endRecent != nil {
		c.endRecent()
	}
	return true
}

// finish emits the outcome, unless the call has ended already.
func (c *call) finish(end outcome.Ending) {
	if !c.discard() || c.placeholder {
		return
	}
	t, aboutUpstream := c.tracker, c.showsReachability(end)
	if aboutUpstream || t.opts.Records(c.Method) {
		// This also runs on timers, where nothing else would catch a panic.
		_ = t.guard(func() { c.emit(end, aboutUpstream) })
	}
}

func (c *call) emit(end outcome.Ending, aboutUpstream bool) {
	t, o, result := c.tracker, c.outcomeOf(end), end.Reply.Result()
	if aboutUpstream {
		o.Name = t.settings.Upstream
	}
	o.Hooked = t.hookValuesOf(o)
	if o.CallID == "" && result.String("resultType") == protocol.ResultInputRequired {
		// Only the reply shows that this was a first round. Such a reply tells the agent no session.
		o.JoinRounds(c.roundCallID())
	}
	if t.opts.ResolvesSession() && c.Method == protocol.MethodToolCall {
		o.FallbackSession = outcome.NewSession(o.CallID)
	}
	if task := c.CreatedTask(result); task.Raw != nil {
		o.CallID, o.CreatesTask = t.taskCallID(c.caller, task.String("taskId")), true
		t.tasks.Create(*o)
	}
	t.emit(o, c.caller)
}

// outcomeOf copies out of the call and the tracker all that the event needs.
func (c *call) outcomeOf(end outcome.Ending) *outcome.Outcome {
	t := c.tracker
	o := &outcome.Outcome{
		Request: c.Request, Ending: end, Opts: t.opts, Duration: time.Since(c.Started), Accepted: c.accepted.Load(), Session: c.session(),
	}
	if o.Session != "" {
		o.Handshake, _ = t.handshakes.Get(o.Session)
	} else if !c.Modern() {
		o.Handshake.Client = t.clients.Recall(c.caller)
	}
	o.Server = t.learnServer(end.Reply.Result())
	if o.Server.Name == "" {
		o.Server = t.serverOfSession(c.caller, o.Handshake)
	}
	if len(o.Message.Raw) > t.settings.MaxPayload {
		o.DropPayload()
	}
	return o
}

// session returns the transport's session.
func (c *call) session() string {
	if assigned := c.assigned.Load(); assigned != nil {
		return *assigned
	}
	return c.caller.Session
}

// noteAsRecent lets the server's own span of the call be recognized, if the call gets an event and the server gets the call.
func (c *call) noteAsRecent() {
	t := c.tracker
	if t.settings.RecentCalls == nil || !t.opts.Records(c.Method) || c.ReportsMissing {
		return
	}
	table := t.settings.RecentCalls()
	if table == nil {
		return
	}
	parent, ok := event.ParseTraceParent(c.Meta.String("traceparent"))
	if !ok {
		parent, _ = event.ParseTraceParent(c.Header.Get("Traceparent"))
	}
	c.endRecent = table.Begin(recentcalls.Call{Method: c.Method, Name: c.Name, RequestID: rawjson.Text(c.ID), Parent: parent.SpanID})
}
