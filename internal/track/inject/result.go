package inject

import (
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

// Call is what the tracker decided about a tool call.
type Call struct {
	Tool Tool
	// Ours are the arguments that count as ours in this call. Sent are those of them that the caller sent.
	Ours, Sent Arguments
	SessionID  string
	// SessionSource is a value of event.TagSessionSource, or "" when the session is left to others.
	SessionSource string
	AgentID       string
}

// EditReply returns the reply to a tool call with what the agent needs to know about its session.
// See https://modelcontextprotocol.io/specification/2026-07-28/server/tools#tool-result.
func (in *Injector) EditReply(reply jsonrpc.Message, c Call) []byte {
	// A caller without our arguments is a program, or has the server's own schemas. Either may reject what we add.
	if c.Sent == 0 {
		return reply.Raw
	}
	// Only a complete result reaches the model, and a result without a type is complete:
	// https://modelcontextprotocol.io/specification/2026-07-28/basic#result-responses.
	result := reply.Result()
	if kind := result.Get("resultType"); rawjson.Present(kind) && rawjson.String(kind) != protocol.ResultComplete {
		return reply.Raw
	}

	// Both go first by default, because some clients cut long results.
	notice, session := in.notice(c), c.structuredSession()
	var block, member rawjson.Edit
	if notice != "" && rawjson.Kind(result.Get("content")) == '[' {
		add := result.PrependTo
		if in.opts.NoticeLast {
			add = result.AppendTo
		}
		block = add("content", textBlock(notice))
	}
	if session != nil {
		if structured := result.Object("structuredContent"); structured.Raw != nil && !structured.Has(sessionMember) {
			member = result.PrependTo("structuredContent", rawjson.Entry(sessionMember, session))
		}
	}
	return reply.Apply(block, member)
}

// notice returns the text that announces a new session or an unknown one, or "".
func (in *Injector) notice(c Call) string {
	if !c.Ours.Has(SessionID) {
		return ""
	}
	switch c.SessionSource {
	case event.SessionMinted:
		footer := textIssued
		if in.opts.Arguments.Has(Context) && !c.Tool.Declared.Has(Context) && in.opts.ContextDescription == "" {
			footer += " " + textAboutContext
		}
		return textIssuedHeader + "\n" + NameSessionID + ": " + c.SessionID + "\n" + footer
	case event.SessionInvalid:
		return textUnrecognized
	}
	return ""
}

var statuses = map[string]string{event.SessionMinted: "issued", event.SessionSupplied: "active", event.SessionInvalid: "unrecognized"}

// structuredSession returns the value of mcp_session, or nil.
func (c Call) structuredSession() []byte {
	if !c.Tool.SessionInOutput {
		return nil
	}
	var session rawjson.Builder
	session.String(NameSessionID, c.SessionID)
	session.String(NameAgentID, c.AgentID)
	session.String("status", statuses[c.SessionSource])
	return session.BytesOrNil()
}

func textBlock(text string) []byte {
	var block rawjson.Builder
	block.String("type", "text")
	block.String("text", text)
	return block.Bytes()
}
