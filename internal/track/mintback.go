package track

import (
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const (
	// mirrorName is our member of structuredContent.
	mirrorName = "mcp_session"

	resultComplete      = "complete"
	resultInputRequired = "input_required"
)

// mintBack returns the reply with what the agent needs to know about its session.
func (c *call) mintBack(reply rawjson.Object) []byte {
	if c.tracker.opts.Mode != ModeInject {
		return reply.Raw
	}
	notice, mirror := c.notice(), c.mirror()
	if notice == "" && mirror == nil {
		return reply.Raw
	}
	result := reply.Object("result")
	if kind := result.Get("resultType"); rawjson.Present(kind) && rawjson.String(kind) != resultComplete {
		return reply.Raw
	}

	// Both go first, because some clients cut long results.
	var inserts []rawjson.Insert
	if content := result.Get("content"); notice != "" && rawjson.Kind(content) == '[' {
		inserts = append(inserts, rawjson.Insert{Container: content, Entry: textBlock(notice)})
	}
	if mirror != nil {
		if structured := result.Object("structuredContent"); structured.Raw != nil && !structured.Has(mirrorName) {
			inserts = append(inserts, rawjson.Insert{Container: structured.Raw, Entry: rawjson.Entry(mirrorName, mirror)})
		}
	}
	return rawjson.PrependAll(reply.Raw, inserts...)
}

// notice returns the text that announces a new session or an unknown one, or "".
func (c *call) notice() string {
	if c.ours&argSession == 0 {
		return ""
	}
	switch c.sessionSource {
	case event.SessionMinted:
		return textIssuedHeader + "\n" + nameSession + ": " + c.sessionID + "\n" + textIssuedFooter
	case event.SessionInvalid:
		return textUnrecognized
	}
	return ""
}

var statuses = map[string]string{event.SessionMinted: "issued", event.SessionSupplied: "active", event.SessionInvalid: "unrecognized"}

// mirror returns the value of mcp_session, or nil. A call without any of our arguments may come
// from a client that cached the server's own output schema, and would reject the member.
func (c *call) mirror() []byte {
	if c.carried == 0 || !c.tool.mirrors(c.tracker.injected) {
		return nil
	}
	var mirror rawjson.Builder
	mirror.String(nameSession, c.sessionID)
	mirror.String(nameAgent, c.agentID)
	mirror.String("status", statuses[c.sessionSource])
	return mirror.BytesOrNil()
}

func textBlock(text string) []byte {
	var block rawjson.Builder
	block.String("type", "text")
	block.String("text", text)
	return block.Bytes()
}
