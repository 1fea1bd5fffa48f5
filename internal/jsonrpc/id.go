package jsonrpc

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// ID is a request's ID as JSON text: a string or a number.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic#requests.
type ID []byte

// Key makes IDs comparable: "1" differs from 1, which equals 1.0. It is "" for no ID.
func (id ID) Key() string {
	switch rawjson.Kind(id) {
	case '"':
		return `"` + rawjson.String(id)
	case '0':
		if bytes.ContainsAny(id, ".eE") {
			return id.rounded()
		}
		return string(id)
	}
	return ""
}

// Retyped returns the key of the number that a string ID spells, or the other way round, or "".
// Some servers answer the ID 1 as "1", and the TypeScript and Python clients take that.
func (id ID) Retyped() string {
	key := id.Key()
	digits, isString := strings.CutPrefix(key, `"`)
	if _, err := strconv.ParseInt(digits, 10, 64); err != nil {
		return ""
	}
	if isString {
		return digits
	}
	return `"` + digits
}

// RoundsLike reports whether both IDs are numbers that a server which reads them into a float64 cannot tell apart.
func (id ID) RoundsLike(other ID) bool {
	return rawjson.Kind(id) == '0' && rawjson.Kind(other) == '0' && (bytes.Equal(id, other) || id.rounded() == other.rounded())
}

func (id ID) rounded() string {
	n, _ := strconv.ParseFloat(string(id), 64) // infinite if out of range
	return strconv.FormatFloat(n, 'f', -1, 64)
}

// EdgeSize is how much of each end of a message [IDAtEdge] needs.
const EdgeSize = 256

// Edges returns the two ends of a message.
func Edges(message []byte) (head, tail []byte) {
	size := min(len(message), EdgeSize)
	return message[:size], message[len(message)-size:]
}

// SDKs write a response's ID either before or after its result.
var (
	idAtHead = regexp.MustCompile(`^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*(-?\d+|"[^"]*")\s*,\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"(?:result|error)"`)
	idAtTail = regexp.MustCompile(`,\s*"id"\s*:\s*(-?\d+|"[^"]*")\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$`)
	// resultFirst tells a response from a request of the server's, whose IDs are its own.
	resultFirst = regexp.MustCompile(`^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"(?:result|error)"`)
)

// IDAtEdge finds the ID of a response of which only the two ends are known, or returns nil.
func IDAtEdge(head, tail []byte) ID {
	// A message that broke off answers nothing.
	if !bytes.HasSuffix(bytes.TrimSpace(tail), []byte("}")) {
		return nil
	}
	head = withoutBOM(head)
	match := idAtHead.FindSubmatch(head)
	if match == nil && resultFirst.Match(head) {
		match = idAtTail.FindSubmatch(tail)
	}
	if match == nil {
		return nil
	}
	return match[1]
}
