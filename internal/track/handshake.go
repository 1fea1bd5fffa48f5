package track

import (
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/internal/track/describe"
)

// maxNameLength bounds the names that we remember.
const maxNameLength = 1024

// implementation is what a client or server calls itself.
type implementation struct{ name, version string }

func readImplementation(info rawjson.Object) implementation {
	return implementation{runes.Cut(info.String("name"), maxNameLength), runes.Cut(info.String("version"), maxNameLength)}
}

// handshake is what the two sides of a legacy session said once, when it opened.
// See https://modelcontextprotocol.io/specification/2025-11-25/basic/lifecycle#initialization.
type handshake struct {
	client, server  implementation
	protocolVersion string
}

// learnHandshake reads the result of initialize or server/discover.
func (c *call) learnHandshake(result rawjson.Object) {
	t := c.tracker
	server := t.learnServer(result)
	t.describeHandshake(c.caller, c.meta, result)
	if c.method != methodInitialize || result.Raw == nil {
		return
	}
	client, session := readImplementation(c.params.Object("clientInfo")), c.session()
	t.identity.noteSession(session)
	if session == "" {
		t.rememberClient(c.caller, client)
		return
	}
	t.handshakes.Add(session, handshake{client, server, runes.Cut(result.String("protocolVersion"), maxNameLength)})
}

// showsReachability reports whether the call is a handshake that did not reach the server, or the first to succeed after
// one. These are recorded whatever the methods are: a client that cannot connect makes no call that could show it.
func (c *call) showsReachability(end ending) bool {
	t := c.tracker
	switch {
	case c.method != methodInitialize && c.method != methodDiscover || !t.opts.EnableTracing:
		return false
	case end.failure != nil && end.failure.Type == Unreachable.Type:
		t.unreachable.Store(true)
		return true
	}
	return end.reply.Result().Raw != nil && t.unreachable.Swap(false)
}

func serverInfo(result rawjson.Object) rawjson.Object {
	info := result.Object("_meta").Object(metaServerInfo)
	if info.Raw == nil && result.Has("protocolVersion") {
		return result.Object("serverInfo")
	}
	return info
}

// learnServer returns what the server calls itself in a result, if it does.
func (t *Tracker) learnServer(result rawjson.Object) implementation {
	server := readImplementation(serverInfo(result))
	if server.name != "" && t.identity.noteServer(server) {
		t.describer.Named(describe.Server{Name: server.name, Version: server.version})
	}
	return server
}
