package payload

import "github.com/otelcol-agentcat/collector/internal/redact/scan"

// This file is a shortcut for the members and items of which most JSON is made: a number or a string without escapes,
// under a key that says nothing about it. All else takes the way of walk.go. TestPlainEntriesComeOutTheSame compares the two.

// plainMembers reads the plain members that come next, and returns how many they are.
func (r *Redactor) plainMembers(doc *document, at position) int {
	if at.layout > Data || r.siblingsOnly || r.noShortcut {
		return 0
	}
	return doc.Scalars(func(key []byte, start, end int) bool {
		v := r.recent[recentSlot(key)]
		if v == nil || !v.plain || v.key != string(key) {
			return false
		}
		if !r.isPlain(doc.raw[start:end], at.set) {
			r.path[len(r.path)-1] = key
			r.scalar(doc, span{start, end}, at)
		}
		if v.role != scan.NoRole {
			r.related = append(r.related, member{v.role, key, span{start, end}})
		}
		return true
	})
}

// plainItems is plainMembers for an array. It stops at the words of a command that a secret may follow.
func (r *Redactor) plainItems(doc *document, at position) int {
	if r.noShortcut {
		return 0
	}
	return doc.Scalars(func(_ []byte, start, end int) bool {
		if item := doc.raw[start:end]; isOption(item) || isSet(item) || isConfig(item) {
			return false
		}
		if !r.isPlain(doc.raw[start:end], at.set) {
			r.scalar(doc, span{start, end}, at)
		}
		return true
	})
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
	return len(text) < minBase64 && !mayOpenJSON[value[1]] && r.scanner.IsPlain(text)
}

// mayOpenJSON holds the bytes that JSON can start with: also whitespace, and the first of a byte order mark.
var mayOpenJSON = [256]bool{'{': true, '[': true, '"': true, ' ': true, '\t': true, '\r': true, '\n': true, 0xef: true}
