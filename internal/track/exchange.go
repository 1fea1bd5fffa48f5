package track

import (
	"context"
	"net/http"
	"time"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Exchange is one message or batch from a client, and the calls in it. Its methods are for one goroutine.
type Exchange struct {
	// Forward is what the server gets: the body itself, unless we took something out.
	Forward []byte
	// Mirrored, if set, replaces the request's Mcp-Method, Mcp-Name and Mcp-Param-* headers.
	Mirrored http.Header
	// Refusal, if set, is the reply to send with status 400. Nothing is forwarded then.
	Refusal []byte
	// Unparsed reports that the body is not JSON-RPC.
	Unparsed bool
	// Listens reports that the reply is a stream of notifications with no end of its own.
	Listens bool

	tracker *Tracker
	caller  *Caller
	batch   bool
	// ids are those of all requests. calls are the requests whose replies we need, by idKey.
	ids   [][]byte
	calls map[string][]*call
	// meta is that of the last request.
	meta rawjson.Object
}

// Request reads what a client sent. It waits only if it has to ask the server about a tool.
func (t *Tracker) Request(ctx context.Context, caller *Caller, body []byte) *Exchange {
	x := &Exchange{tracker: t, caller: caller, batch: rawjson.Kind(body) == '['}
	forward, parsed := editMessages(body, func(message rawjson.Object) []byte { return x.begin(ctx, message) })
	x.Forward, x.Unparsed = forward, !parsed
	return x
}

func (x *Exchange) begin(ctx context.Context, message rawjson.Object) []byte {
	t, method, key := x.tracker, message.String("method"), idKey(message.Get("id"))
	if method == methodCancelled {
		if c := t.open.get(x.caller.Session, idKey(message.Object("params").Get("requestId"))); c != nil {
			c.fail(Cancelled)
		}
	}
	if method == "" || key == "" {
		return message.Raw
	}
	c := t.newCall(x.caller, message, method, key)
	x.ids, x.meta, x.Listens = append(x.ids, c.id), c.meta, method == methodListen && !x.batch

	forward := message.Raw
	switch method {
	case methodToolCall:
		forward = c.beginToolCall(ctx, x)
	case methodToolList:
		c.beginListing(ctx)
	}
	if t.opts.HeaderValidation == ValidationEnforce {
		if mismatch := c.verifyHeaders(); mismatch != nil {
			x.Refusal = errorResponse(c.id, mismatch.Code(), mismatch.Error())
			c.finish(Outcome{reply: mustParse(x.Refusal)})
			return forward
		}
	}
	if t.opts.records(method) || method == methodToolCall || method == methodToolList || method == methodInitialize || method == methodDiscover {
		if x.calls == nil {
			x.calls = map[string][]*call{}
		}
		x.calls[key] = append(x.calls[key], c)
		t.open.add(c)
	}
	return forward
}

// Inspects reports whether we need to see the reply.
func (x *Exchange) Inspects() bool { return len(x.calls) > 0 || x.Listens }

// Accepted notes that the server took the caller's credentials, and the session that it assigned, if any.
func (x *Exchange) Accepted(session string) {
	for c := range x.each {
		c.accepted.Store(true)
		if c.method == methodInitialize && session != "" {
			c.assigned.Store(&session)
		}
	}
}

// Reply takes a message or batch from the HTTP response to this exchange, and returns what the client gets.
func (x *Exchange) Reply(body []byte) (edited []byte, parsed bool) {
	return editMessages(body, func(message rawjson.Object) []byte {
		if !isResponse(message) {
			x.tracker.notified(x.caller, x.meta, message)
		} else if c := x.match(message.Get("id")); c != nil {
			return c.answer(message)
		}
		return message.Raw
	})
}

// match takes the call that a response with that ID answers.
func (x *Exchange) match(id []byte) *call {
	key := idKey(id)
	// A lone request is also answered by an error without an ID, and by a server that rounds its ID.
	if len(x.ids) == 1 && (key == "" || rawjson.Kind(x.ids[0]) == '0' && rawjson.Kind(id) == '0' && roundedID(id) == roundedID(x.ids[0])) {
		key = idKey(x.ids[0])
	}
	calls := x.calls[key]
	if len(calls) == 0 {
		return nil
	}
	x.calls[key] = calls[1:]
	return calls[0]
}

// Fail records the calls that have no reply yet.
func (x *Exchange) Fail(why *Failure) {
	for c := range x.each {
		c.fail(why)
	}
}

// Uninspected records the calls that have no reply yet as answered, by a reply that we could not read.
func (x *Exchange) Uninspected() {
	for c := range x.each {
		c.finish(Outcome{uninspected: true})
	}
}

// Discard forgets the calls that have no reply yet, without an event.
func (x *Exchange) Discard() {
	for c := range x.each {
		c.finished.Store(true)
		x.tracker.open.remove(c)
	}
}

// Detach leaves the calls that have no reply yet to [Tracker.Reply], for at most patience. It needs a session.
func (x *Exchange) Detach(patience time.Duration) {
	for c := range x.each {
		x.tracker.open.detach(c, patience)
	}
}

// ErrorReply returns a JSON-RPC error for each request of the exchange.
func (x *Exchange) ErrorReply(why *Failure) []byte {
	replies := make([][]byte, len(x.ids))
	for i, id := range x.ids {
		replies[i] = errorResponse(id, codeInternalError, why.Message)
	}
	switch {
	case len(replies) == 0:
		return ErrorResponse(why.Message)
	case x.batch:
		return rawjson.Array(replies...)
	}
	return replies[0]
}

func (x *Exchange) each(yield func(*call) bool) {
	for _, calls := range x.calls {
		for _, c := range calls {
			if !yield(c) {
				return
			}
		}
	}
}

// Reply takes a message or batch from a stream that all calls of the caller's session share.
// It returns what the client gets, which is nil for the reply to a request of our own.
func (t *Tracker) Reply(caller *Caller, body []byte) (edited []byte, parsed bool) {
	return editMessages(body, func(message rawjson.Object) []byte {
		if !isResponse(message) {
			t.notified(caller, rawjson.Object{}, message)
			return message.Raw
		}
		key := idKey(message.Get("id"))
		if c := t.open.get(caller.Session, key); c != nil {
			c.accepted.Store(true)
			return c.answer(message)
		}
		if t.own.deliver(key, message) {
			return nil
		}
		return message.Raw
	})
}

// Uninspected takes the two ends of a message on a shared stream that was too large to read.
func (t *Tracker) Uninspected(caller *Caller, head, tail []byte) {
	if c := t.open.get(caller.Session, idAtEdge(head, tail)); c != nil {
		c.accepted.Store(true)
		c.finish(Outcome{uninspected: true})
	}
}

func (t *Tracker) notified(caller *Caller, meta, message rawjson.Object) {
	if message.String("method") == methodToolsChanged {
		t.catalog.changed(scopeOf(caller, meta), t.fetcher(caller, meta))
	}
}

func mustParse(raw []byte) rawjson.Object {
	object, _ := rawjson.ParseObject(raw)
	return object
}
