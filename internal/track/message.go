package track

import (
	"bytes"
	"regexp"
	"strconv"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const (
	methodToolCall     = "tools/call"
	methodToolList     = "tools/list"
	methodInitialize   = "initialize"
	methodDiscover     = "server/discover"
	methodListen       = "subscriptions/listen"
	methodPing         = "ping"
	methodCancelled    = "notifications/cancelled"
	methodToolsChanged = "notifications/tools/list_changed"

	metaProtocolVersion = "io.modelcontextprotocol/protocolVersion"
	metaClientInfo      = "io.modelcontextprotocol/clientInfo"
	metaCapabilities    = "io.modelcontextprotocol/clientCapabilities"
	metaServerInfo      = "io.modelcontextprotocol/serverInfo"

	// maxBatch is there because a call takes far more memory than its shortest spelling.
	maxBatch = 1000

	codeMethodNotFound = -32601
	codeInternalError  = -32603
)

// editMessages passes each JSON-RPC message of body, a batch or a single one, to edit, which
// returns its replacement or nil to remove it. If nothing changes the result is body itself, and
// if nothing is left it is nil. Any other body, or one with too many parts, is reported as unparsed.
func editMessages(body []byte, edit func(message rawjson.Object) []byte) (edited []byte, parsed bool) {
	if rawjson.Crowded(body) {
		return body, false
	}
	if message, ok := rawjson.ParseObject(body); ok {
		return edit(message), true
	}
	items, ok := rawjson.ParseArray(body)
	if !ok || len(items) > maxBatch {
		return body, false
	}
	kept, changed := make([][]byte, 0, len(items)), false
	for _, item := range items {
		out := item
		if message, ok := rawjson.ParseObject(item); ok {
			out = edit(message)
		}
		changed = changed || !bytes.Equal(out, item)
		if out != nil {
			kept = append(kept, out)
		}
	}
	switch {
	case !changed:
		return body, true
	case len(kept) == 0:
		return nil, true
	}
	return rawjson.Array(kept...), true
}

// IsResponse reports whether body is a single JSON-RPC response.
func IsResponse(body []byte) bool { return isResponse(mustParse(body)) }

func isResponse(message rawjson.Object) bool {
	return !message.Has("method") && (message.Has("result") || message.Has("error"))
}

// idKey makes request IDs comparable: "1" differs from 1, which equals 1.0. It is "" for no ID.
func idKey(id []byte) string {
	switch rawjson.Kind(id) {
	case '"':
		return `"` + rawjson.String(id)
	case '0':
		if bytes.ContainsAny(id, ".eE") {
			return roundedID(id)
		}
		return string(id)
	}
	return ""
}

// roundedID is a numeric ID as a server that reads it into a float64 echoes it.
func roundedID(id []byte) string {
	n, _ := strconv.ParseFloat(string(id), 64)
	return strconv.FormatFloat(n, 'f', -1, 64)
}

func request(id []byte, method string, params []byte) []byte {
	return message(id, func(m *rawjson.Builder) {
		m.String("method", method)
		m.Raw("params", params)
	})
}

func response(id []byte, member string, value []byte) []byte {
	return message(id, func(m *rawjson.Builder) { m.Raw(member, value) })
}

func errorResponse(id []byte, code int, text string) []byte {
	var failure rawjson.Builder
	failure.Raw("code", strconv.AppendInt(nil, int64(code), 10))
	failure.String("message", text)
	return response(id, "error", failure.Bytes())
}

// ErrorResponse returns a JSON-RPC error that answers no request in particular.
func ErrorResponse(text string) []byte {
	return errorResponse([]byte("null"), codeInternalError, text)
}

func message(id []byte, rest func(*rawjson.Builder)) []byte {
	var m rawjson.Builder
	m.String("jsonrpc", "2.0")
	m.Raw("id", id)
	rest(&m)
	return m.Bytes()
}

// EdgeSize is how much of each end of an uninspected message is needed to find its ID.
const EdgeSize = 256

// SDKs write a response's ID either before or after its result.
var (
	idAtHead = regexp.MustCompile(`^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*(-?\d+|"[^"]*")\s*,\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"(?:result|error)"`)
	idAtTail = regexp.MustCompile(`,\s*"id"\s*:\s*(-?\d+|"[^"]*")\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$`)
	// resultFirst tells a response from a request of the server's, whose IDs are its own.
	resultFirst = regexp.MustCompile(`^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"(?:result|error)"`)
)

// idAtEdge finds the ID of a response of which only the ends are known.
func idAtEdge(head, tail []byte) string {
	match := idAtHead.FindSubmatch(head)
	if match == nil && resultFirst.Match(head) {
		match = idAtTail.FindSubmatch(tail)
	}
	if match == nil {
		return ""
	}
	return idKey(match[1])
}
