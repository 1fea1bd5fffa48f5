package payload

import (
	"bytes"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// This file is a shortcut for the members and items of which most JSON is made: a number or a string without escapes,
// under a key that says nothing about it. All else takes the way of walk.go. TestPlainEntriesComeOutTheSame compares the two.

// plainMembers reads the plain members that come next, and returns how many they are. The rows of a
// result have the same keys in the same order, so it only tries the key that followed the last time.
func (r *Redactor) plainMembers(doc *document, at position) (n int) {
	if at.layout > Data || r.siblingsOnly || r.noShortcut || doc.Peek() != '"' {
		return 0
	}
	raw, last, read := doc.raw, r.lastKey, 0
	for i := doc.Start(); last.next != nil && bytes.HasPrefix(raw[i:], last.next.opening); i = rawjson.NextEntry(raw, read) {
		start, end := rawjson.ScalarAt(raw, i+len(last.next.opening))
		if start == end {
			break
		}
		last, read, n = last.next, end, n+1
		if !r.isPlain(raw[start:end], at.set) {
			r.path[len(r.path)-1] = last.key()
			r.scalar(doc, span{start, end}, at)
		}
		if last.role != scan.NoRole {
			r.related = append(r.related, member{last.role, last.key(), span{start, end}})
		}
	}
	if n > 0 {
		r.lastKey = last
		doc.SkipEntries(read)
	}
	return n
}

// plainItems is plainMembers for an array. It stops at the words of a command that a secret may follow.
func (r *Redactor) plainItems(doc *document, at position) (n int) {
	read := 0
	for i := doc.Start(); !r.noShortcut; i = rawjson.NextEntry(doc.raw, read) {
		start, end := rawjson.ScalarAt(doc.raw, i)
		item := doc.raw[start:end]
		if start == end || isOption(item) || isSet(item) || isConfig(item) {
			break
		}
		if read, n = end, n+1; !r.isPlain(item, at.set) {
			r.scalar(doc, span{start, end}, at)
		}
	}
	if n > 0 {
		doc.SkipEntries(read)
	}
	return n
}

func (r *Redactor) scalar(doc *document, s span, at position) {
	if doc.raw[s.start] == '"' {
		r.string(doc, s, doc.raw[s.start+1:s.end-1], at)
	} else {
		r.literal(doc, s, at)
	}
}

// isPlain is a quick test that a number, or a string without escapes, needs no mask.
func (r *Redactor) isPlain(value []byte, set scan.Set) bool {
	if value[0] != '"' {
		return len(value) < scan.MinCardDigits && (r.nesting == 0 || !r.scanner.MatchesPattern(value, set))
	}
	text := value[1 : len(value)-1]
	if r.nesting == 0 {
		r.shape.String = max(r.shape.String, len(text))
	}
	return len(text) < minBase64 && !mayOpenJSON[value[1]] && (r.scanner.IsPlain(text) || scan.IsID(text))
}

// mayOpenJSON holds the bytes that JSON can start with: also whitespace, and the first of a byte order mark.
var mayOpenJSON = [256]bool{'{': true, '[': true, '"': true, ' ': true, '\t': true, '\r': true, '\n': true, 0xef: true}
