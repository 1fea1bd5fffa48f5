package track

import (
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

// learnHandshake reads the result of initialize or server/discover.
func (c *call) learnHandshake(result rawjson.Object) {
	t := c.tracker
	server := t.learnServer(result)
	t.describeHandshake(c.caller, c.Meta, result)
	if c.Method != protocol.MethodInitialize || result.Raw == nil {
		return
	}
	client, session := protocol.ReadImplementation(c.Params.Object("clientInfo")), c.session()
	t.identity.noteSession(session)
	if session == "" {
		t.clients.Remember(c.caller, client)
		return
	}
	t.handshakes.Add(session, protocol.Handshake{
		Client: client, Server: server, ProtocolVersion: runes.Cut(result.String("protocolVersion"), protocol.MaxNameLength),
	})
}

// showsReachability reports whether the call is a handshake that did not reach the server, or the first to succeed after
// one. These are recorded whatever the methods are: a client that cannot connect makes no call that could show it.
func (c *call) showsReachability(end outcome.Ending) bool {
	t := c.tracker
	switch {
	case c.Method != protocol.MethodInitialize && c.Method != protocol.MethodDiscover || !t.opts.EnableTracing:
		return false
	case end.Failure != nil && end.Failure.Type == outcome.Unreachable.Type:
		t.unreachable.Store(true)
		return true
	}
	return end.Reply.Result().Raw != nil && t.unreachable.Swap(false)
}

// learnServer returns what the server calls itself in a result, if it does.
func (t *Tracker) learnServer(result rawjson.Object) protocol.Implementation {
	server := protocol.ReadImplementation(protocol.ServerInfo(result))
	if server.Name != "" && t.identity.noteServer(server) {
		t.describer.Named(server)
	}
	return server
}
