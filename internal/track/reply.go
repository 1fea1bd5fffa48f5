package track

import (
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

// Reply takes a message or batch from the HTTP response to this exchange, and returns what the client gets.
// Bytes that cannot be parsed answer a call only if they begin or end like its reply.
func (x *Exchange) Reply(body []byte) (edited []byte, parsed bool) {
	edited, parsed = x.tracker.editReplies(body, func(message jsonrpc.Message) []byte {
		if !message.IsResponse() {
			x.tracker.notified(x.caller, x.meta, message)
		} else if c := x.match(message.ID()); c != nil {
			return c.answer(message)
		}
		return message.Raw
	})
	if !parsed {
		if id := jsonrpc.IDAtEdge(jsonrpc.Edges(body)); id != nil {
			if c := x.match(id); c != nil {
				c.finish(outcome.Ending{Uninspected: true})
			}
		}
	}
	return edited, parsed
}

// editReplies is [Tracker.editMessages] for an edit that gives each message in one piece.
func (t *Tracker) editReplies(body []byte, edit func(jsonrpc.Message) []byte) (edited []byte, parsed bool) {
	pieces, parsed := t.editMessages(body, func(message jsonrpc.Message) rawjson.Pieces {
		if out := edit(message); out != nil {
			return rawjson.Pieces{out}
		}
		return nil
	})
	return pieces.Bytes(), parsed
}

// match takes the call that a response with that ID answers.
func (x *Exchange) match(id jsonrpc.ID) *call {
	key := id.Key()
	// A lone request is also answered by an error without an ID, and by a server that rounds its ID.
	// See https://modelcontextprotocol.io/specification/2026-07-28/basic#error-responses.
	if len(x.ids) == 1 && (key == "" || id.RoundsLike(x.ids[0])) {
		key = x.ids[0].Key()
	}
	if x.idCounts[key] == 0 {
		key = id.Retyped()
	}
	calls := x.unmatched[key]
	if len(calls) == 0 {
		return nil
	}
	c := calls[0]
	x.unmatched[key] = calls[1:]
	if x.idCounts[key] > 1 {
		c.finish(outcome.Ending{Uninspected: true})
		return nil
	}
	return c
}

// Reply takes a message or batch from a stream that all calls of the caller's session share.
// It returns what the client gets, which is nil for the reply to a request of our own.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/stdio#receiving-messages.
func (t *Tracker) Reply(caller *callers.Caller, body []byte) (edited []byte, parsed bool) {
	edited, parsed = t.editReplies(body, func(message jsonrpc.Message) []byte {
		if !message.IsResponse() {
			t.notified(caller, t.lastMeta(), message)
			return message.Raw
		}
		c := t.open.answeredBy(caller.Session, message.ID())
		switch {
		case c == nil && t.own.deliver(message.ID().Key(), message):
			return nil
		case c == nil:
			return message.Raw
		}
		if c.accepted.Store(true); c.sharesID.Load() {
			// Nothing tells which of the calls this answers, so none gets it as its result.
			c.finish(outcome.Ending{Uninspected: true})
			return message.Raw
		}
		return c.answer(message)
	})
	if !parsed {
		head, tail := jsonrpc.Edges(body)
		if t.Uninspected(caller, head, tail); IsOwnReply(head, tail) {
			return nil, false
		}
	}
	return edited, parsed
}

// Uninspected takes the two ends of a message on a shared stream that was too large to read.
func (t *Tracker) Uninspected(caller *callers.Caller, head, tail []byte) {
	if c := t.open.answeredBy(caller.Session, jsonrpc.IDAtEdge(head, tail)); c != nil {
		c.accepted.Store(true)
		c.finish(outcome.Ending{Uninspected: true})
	}
}

func (t *Tracker) notified(caller *callers.Caller, meta rawjson.Object, message jsonrpc.Message) {
	switch message.Method() {
	case protocol.MethodToolsChanged:
		if !t.catalog.Changed(callers.ScopeOf(caller, meta), t.fetcher(caller, meta)) {
			t.describeChange(caller, meta, "tools")
		}
	case protocol.MethodResourcesChanged:
		t.describeChange(caller, meta, "resources")
	case protocol.MethodPromptsChanged:
		t.describeChange(caller, meta, "prompts")
	case protocol.MethodTaskStatus, protocol.MethodTasks:
		t.taskNotified(caller, meta, message)
	}
}
