package track

import (
	"bytes"
	"container/list"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/envelope"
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
	Unreachable = &Failure{"upstream_unreachable", "The MCP server behind the gateway cannot be reached"}
)

// HTTPFailure is an HTTP error that came in place of a JSON-RPC reply.
func HTTPFailure(status int) *Failure {
	return &Failure{"http_" + strconv.Itoa(status), "The MCP server answered with HTTP status " + strconv.Itoa(status)}
}

// call is one request, from when it is read until its outcome is emitted.
type call struct {
	// sent does not change once the request is forwarded.
	sent
	key string

	accepted atomic.Bool
	// assigned is the session that the reply to initialize opened.
	assigned atomic.Pointer[string]
	finished atomic.Bool

	// These belong to openCalls.
	element *list.Element
	expiry  *time.Timer
}

// sent is a request as the client sent it, with what we made of it.
type sent struct {
	tracker *Tracker
	caller  *Caller
	started time.Time

	id     []byte
	method string
	// name is that of the tool or prompt, or the resource's URI.
	name                             string
	message, params, meta, arguments rawjson.Object

	tool tool
	handles
}

func (t *Tracker) newCall(caller *Caller, message rawjson.Object, method, key string) *call {
	params := message.Object("params")
	c := &call{key: key, sent: sent{
		tracker: t, caller: caller, started: time.Now(),
		id: message.Get("id"), method: method,
		message: message, params: params, meta: params.Object("_meta"), arguments: params.Object("arguments"),
	}}
	switch {
	case method == methodToolCall || method == "prompts/get":
		c.name = params.String("name")
	case strings.HasPrefix(method, "resources/"):
		c.name = params.String("uri")
	}
	return c
}

// answer finishes the call with the server's reply, and returns what the client gets.
func (c *call) answer(reply rawjson.Object) []byte {
	if c.reportsMissing {
		reply = c.missingToolReply(reply)
	}
	edited := reply.Raw
	switch c.method {
	case methodToolCall:
		edited = c.mintBack(reply)
	case methodToolList:
		edited = c.editListing(reply)
	case methodInitialize, methodDiscover:
		c.learnPeer(reply.Object("result"))
	}
	c.finish(Outcome{reply: reply})
	return edited
}

func (c *call) fail(why *Failure) {
	c.finish(Outcome{failure: why})
}

// finish emits the outcome, unless the call has one already.
func (c *call) finish(o Outcome) {
	if c.finished.Swap(true) {
		return
	}
	t := c.tracker
	t.open.remove(c)
	if !t.opts.records(c.method) {
		return
	}
	o.sent, o.duration, o.accepted, o.session = c.sent, time.Since(c.started), c.accepted.Load(), c.session()
	if o.session != "" {
		o.peer, _ = t.peers.Get(o.session)
	}
	if len(o.message.Raw) > t.settings.MaxPayload {
		o.id, o.meta = bytes.Clone(o.id), mustParse(bytes.Clone(o.meta.Raw))
		o.message, o.params, o.arguments = rawjson.Object{}, rawjson.Object{}, rawjson.Object{}
	}
	t.settings.Emit(&o)
}

// session returns the transport's session.
func (c *call) session() string {
	if assigned := c.assigned.Load(); assigned != nil {
		return *assigned
	}
	return c.caller.Session
}

// modern reports whether the request is of the era in which each one carries its protocol version.
func (s *sent) modern() bool { return s.meta.Has(metaProtocolVersion) }

// verifyHeaders checks the headers that mirror the body.
func (s *sent) verifyHeaders() *envelope.HeaderError {
	if s.caller.Header == nil {
		return nil
	}
	mismatch, _ := errors.AsType[*envelope.HeaderError](envelope.Verify(s.caller.Header, s.method, s.params.Raw, s.tool.bindings))
	return mismatch
}
