package jsonrpc

import (
	"bytes"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// MaxBatch bounds a batch, because a call takes far more memory than its shortest spelling.
const MaxBatch = 1000

// shape names the parts of a message that are looked into for most calls, so that one pass finds them all.
var shape = rawjson.Shape{
	"params": {"arguments": nil, "_meta": {"io.modelcontextprotocol/clientInfo": nil}},
	"result": {"content": {"resource": nil}, "structuredContent": nil, "_meta": {"io.modelcontextprotocol/serverInfo": nil}},
	"error":  nil,
}

// IsBatch reports whether body starts like a batch. Only one revision of MCP has them:
// https://modelcontextprotocol.io/specification/2025-03-26/basic#batching.
func IsBatch(body []byte) bool { return rawjson.Kind(withoutBOM(body)) == '[' }

// Edit passes each message of body, a batch or a single one, to edit, which returns its
// replacement or nil to remove it. If nothing changes the result is body itself, and if
// nothing is left it is nil. Any other body, or one with too many parts, is reported as unparsed.
func Edit(body []byte, edit func(Message) rawjson.Pieces) (edited rawjson.Pieces, parsed bool) {
	plain := withoutBOM(body)
	edited, parsed = editPlain(plain, edit)
	// What we write has no byte order mark, but what we only pass on keeps it.
	if edited.Is(plain) {
		return rawjson.Pieces{body}, parsed
	}
	return edited, parsed
}

// withoutBOM drops the byte order mark that many parsers overlook: https://www.rfc-editor.org/rfc/rfc8259#section-8.1.
func withoutBOM(body []byte) []byte { return bytes.TrimPrefix(body, []byte("\uFEFF")) }

func editPlain(body []byte, edit func(Message) rawjson.Pieces) (edited rawjson.Pieces, parsed bool) {
	if object, ok := rawjson.ParseShape(body, shape); ok {
		return edit(Message{object}), true
	}
	items, ok := rawjson.ParseItems(body, shape, MaxBatch)
	if !ok {
		return rawjson.Pieces{body}, false
	}
	separator, changed := []byte("["), false
	for _, item := range items {
		out := rawjson.Pieces{item.Raw}
		if item.Object.Raw != nil {
			out = edit(Message{item.Object})
		}
		changed = changed || !out.Is(item.Raw)
		if out != nil {
			edited, separator = append(append(edited, separator), out...), []byte(",")
		}
	}
	switch {
	case !changed:
		return rawjson.Pieces{body}, true
	case edited == nil:
		return nil, true
	}
	return append(edited, []byte("]")), true
}
