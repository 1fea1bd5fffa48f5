package protocol

import (
	"bytes"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

// MaxNameLength bounds the names that we remember.
const MaxNameLength = 1024

// Implementation is what a client or server calls itself.
type Implementation struct{ Name, Version string }

// ReadImplementation reads a clientInfo or a serverInfo.
func ReadImplementation(info rawjson.Object) Implementation {
	return Implementation{runes.Cut(info.String("name"), MaxNameLength), runes.Cut(info.String("version"), MaxNameLength)}
}

// Handshake is what the two sides of a legacy session said once, when it opened.
// See https://modelcontextprotocol.io/specification/2025-11-25/basic/lifecycle#initialization.
type Handshake struct {
	Client, Server  Implementation
	ProtocolVersion string
}

// ServerInfo returns what a result says about its server, in any revision.
func ServerInfo(result rawjson.Object) rawjson.Object {
	info := result.Object("_meta").Object(MetaServerInfo)
	if info.Raw == nil && result.Has("protocolVersion") {
		return result.Object("serverInfo")
	}
	return info
}

// CloneMeta copies a _meta that is kept for long, since it would keep its whole message in memory.
func CloneMeta(meta rawjson.Object) rawjson.Object {
	meta, _ = rawjson.ParseObject(bytes.Clone(meta.Raw)) // stays zero if there was none
	return meta
}
