package track

import (
	"container/list"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
)

// Failure is why a call got no JSON-RPC reply.
type Failure struct {
	// Type is a short fixed name.
	Type    string
	Message string
}

// The ways in which a call ends without a reply.
var (
	Cancelled   = &Failure{"cancelled", "The client cancelled the call"}
	Unanswered  = &Failure{"unanswered", "The MCP server did not answer the call"}
	Unreachable = &Failure{event.ErrorUnreachable, "The MCP server behind the gateway cannot be reached"}
)

// HTTPFailure is an HTTP error that came in place of a JSON-RPC reply.
func HTTPFailure(status int) *Failure {
	return &Failure{"http_" + strconv.Itoa(status), "The MCP server answered with HTTP status " + strconv.Itoa(status)}
}

// call is one request, from when it is read until its outcome is emitted.
type call struct {
	// request does not change once it is forwarded.
	request
	tracker *Tracker
	caller  *Caller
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

	// These belong to openCalls.
	element *list.Element
	expiry  *time.Timer
}

// answer finishes the call with the server's reply, and returns what the client gets.
func (c *call) answer(reply jsonrpc.Message) []byte {
	// After a panic the call would stay open, and later be recorded as unanswered.
	defer c.discard()
	if c.reportsMissing {
		reply = c.missingToolReply(reply)
	}
	t, edited := c.tracker, reply.Raw
	kind, lists := listKindOf(c.method)
	switch {
	case c.method == methodToolCall:
		edited = c.answerToolCall(reply)
	case c.method == methodToolList:
		edited = c.editListing(reply)
	case lists && t.opts.describes():
		c.describeListing(kind, reply)
	case c.method == methodInitialize || c.method == methodDiscover:
		c.learnHandshake(reply.Result())
	case isTaskMethod(c.method) && t.opts.records(methodToolCall):
		c.watchTasks(reply)
	}
	c.finish(ending{reply: reply})
	switch result := reply.Result(); {
	case result.Raw == nil:
	case lists && result.String("nextCursor") == "":
		t.describe(c.caller, c.meta)
	case c.method == methodToolCall:
		t.describeAfterCall(c.caller, c.meta)
	}
	return edited
}

func (c *call) fail(why *Failure) { c.finish(ending{failure: why}) }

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
func (c *call) finish(end ending) {
	if !c.discard() || c.placeholder {
		return
	}
	t, aboutUpstream := c.tracker, c.showsReachability(end)
	if aboutUpstream || t.opts.records(c.method) {
		// This also runs on timers, where nothing else would catch a panic.
		_ = t.guard(func() { c.emit(end, aboutUpstream) })
	}
}

func (c *call) emit(end ending, aboutUpstream bool) {
	t, o, result := c.tracker, c.outcome(end), end.reply.Result()
	if aboutUpstream {
		o.name = t.settings.Upstream
	}
	o.hooked = t.hookValuesOf(o)
	if o.callID == "" && result.String("resultType") == resultInputRequired {
		// Only the reply shows that this was a first round. Such a reply tells the agent no session.
		o.joinRounds(c.roundCallID())
	}
	if t.opts.resolvesSession() && c.method == methodToolCall {
		o.spareSession = newSession(o.callID)
	}
	if task := c.createdTask(result); task.Raw != nil {
		o.callID, o.createsTask = t.taskCallID(c.caller, task.String("taskId")), true
		t.tasks.create(*o)
	}
	t.emit(o, c.caller)
}

// outcome copies out of the call and the tracker all that the event needs.
func (c *call) outcome(end ending) *Outcome {
	t := c.tracker
	o := &Outcome{request: c.request, ending: end, opts: t.opts, duration: time.Since(c.started), accepted: c.accepted.Load(), session: c.session()}
	if o.session != "" {
		o.handshake, _ = t.handshakes.Get(o.session)
	} else if !c.modern() {
		o.handshake.client = t.recallClient(c.caller)
	}
	o.server = t.learnServer(end.reply.Result())
	if o.server.name == "" {
		o.server = t.serverOfSession(c.caller, o.handshake)
	}
	if len(o.message.Raw) > t.settings.MaxPayload {
		o.dropPayload()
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
