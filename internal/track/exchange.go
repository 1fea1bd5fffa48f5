package track

import (
	"context"
	"net/http"
	"time"

	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

// lateReplyTimeout is how long a pipe may still bring the reply to a request that we do not wait for.
const lateReplyTimeout = 5 * time.Minute

// Exchange is one message or batch from a client, and the calls in it. Its methods are for one goroutine.
type Exchange struct {
	// Forward is what the server gets: the body itself, unless we took something out.
	// It points into the body, so that a large request is held only once while the server works.
	Forward rawjson.Pieces
	// Header, if set, replaces the request's Mcp-Method, Mcp-Name and Mcp-Param-* headers.
	Header http.Header
	// Refusal, if set, is the reply to send with status 400. Nothing is forwarded then.
	Refusal []byte
	// Unparsed reports that the body is not JSON-RPC.
	Unparsed bool
	// Listens reports that the reply is a stream of notifications with no end of its own.
	// See https://modelcontextprotocol.io/specification/2026-07-28/basic/patterns/subscriptions.
	Listens bool

	tracker *Tracker
	caller  *callers.Caller
	batch   bool
	// ids are those of all requests, and calls the requests whose replies we need.
	ids   []jsonrpc.ID
	calls []*call
	// By the key of an ID, idCounts says how many requests have it, and unmatched has the calls that no reply has matched yet.
	idCounts  map[string]int
	unmatched map[string][]*call
	// meta is that of the last request.
	meta rawjson.Object
}

// Request reads what a client sent. It waits only if it has to ask the server about a tool.
func (t *Tracker) Request(ctx context.Context, caller *callers.Caller, body []byte) *Exchange {
	x := &Exchange{tracker: t, caller: caller, batch: jsonrpc.IsBatch(body), idCounts: map[string]int{}, unmatched: map[string][]*call{}}
	forward, parsed := t.editMessages(body, func(message jsonrpc.Message) rawjson.Pieces { return x.begin(ctx, message) })
	x.Forward, x.Unparsed = forward, !parsed
	return x
}

func (x *Exchange) begin(ctx context.Context, message jsonrpc.Message) rawjson.Pieces {
	t, method, key := x.tracker, message.Method(), message.ID().Key()
	// See https://modelcontextprotocol.io/specification/2026-07-28/basic/patterns/cancellation.
	if method == protocol.MethodCancelled {
		if c := t.open.get(x.caller.Session, jsonrpc.ID(message.Params().Get("requestId")).Key()); c != nil {
			// On a shared stream, the reply may be on its way already.
			if c.fail(outcome.Cancelled); x.caller.Header == nil {
				t.holdID(x.caller, c.key, lateReplyTimeout)
			}
		}
	}
	if method == "" || key == "" {
		return rawjson.Pieces{message.Raw}
	}
	c := &call{Request: outcome.ReadRequest(x.caller, message, method), tracker: t, caller: x.caller, key: key}
	x.ids, x.meta, x.Listens = append(x.ids, c.ID), c.Meta, method == protocol.MethodListen && !x.batch
	t.rememberMeta(x.caller, c.Meta)
	x.idCounts[key]++

	forward := rawjson.Pieces{message.Raw}
	var header http.Header
	switch method {
	case protocol.MethodToolCall:
		forward, header = c.beginToolCall(ctx)
	case protocol.MethodToolList:
		c.beginListing(ctx)
	}
	if c.Continues() {
		c.JoinRounds(c.roundCallID())
	}
	if t.opts.HeaderValidation == options.ValidationEnforce {
		if mismatch := c.VerifyHeaders(); mismatch != nil {
			x.Refusal = jsonrpc.ErrorResponse(c.ID, mismatch.Code(), mismatch.Error())
			c.finish(outcome.Ending{Reply: jsonrpc.Parse(x.Refusal)})
			return forward
		}
	}
	c.noteAsRecent()
	if needsReply(t.opts, method) {
		x.calls, x.unmatched[key] = append(x.calls, c), append(x.unmatched[key], c)
		t.open.add(c)
	} else if x.caller.Header == nil {
		t.holdID(x.caller, key, lateReplyTimeout)
	}
	if !x.batch {
		x.Header = header
	}
	return forward
}

func needsReply(o *options.Resolved, method string) bool {
	_, lists := listKindOf(method)
	return o.Records(method) || method == protocol.MethodToolCall || method == protocol.MethodToolList ||
		method == protocol.MethodInitialize || method == protocol.MethodDiscover ||
		lists && o.Describes() || isTaskMethod(method) && o.Records(protocol.MethodToolCall)
}

// Inspects reports whether we need to see the reply.
func (x *Exchange) Inspects() bool { return len(x.calls) > 0 || x.Listens }

// Accepted notes that the server took the caller's credentials, and the session that it assigned, if any.
func (x *Exchange) Accepted(session string) {
	for _, c := range x.calls {
		c.accepted.Store(true)
		if c.Method == protocol.MethodInitialize && session != "" {
			c.assigned.Store(&session)
		}
	}
}

// Fail records the calls that have no reply yet.
func (x *Exchange) Fail(why *outcome.Failure) {
	for _, c := range x.calls {
		c.fail(why)
	}
}

// Uninspected records the calls that have no reply yet as answered, by a reply that we could not read.
func (x *Exchange) Uninspected() {
	for _, c := range x.calls {
		c.finish(outcome.Ending{Uninspected: true})
	}
}

// Discard forgets the calls that have no reply yet, without an event.
func (x *Exchange) Discard() {
	for _, c := range x.calls {
		c.discard()
	}
}

// Detach leaves the calls that have no reply yet to [Tracker.Reply], for at most timeout. It needs a session.
func (x *Exchange) Detach(timeout time.Duration) {
	for _, c := range x.calls {
		x.tracker.open.detach(c, timeout)
	}
}

// ErrorReply returns a JSON-RPC error for each request of the exchange.
func (x *Exchange) ErrorReply(why *outcome.Failure) []byte {
	replies := make([][]byte, len(x.ids))
	for i, id := range x.ids {
		replies[i] = jsonrpc.ErrorResponse(id, jsonrpc.CodeInternalError, why.Message)
	}
	switch {
	case len(replies) == 0:
		return jsonrpc.InternalError(why.Message)
	case x.batch:
		return rawjson.Array(replies...)
	}
	return replies[0]
}
