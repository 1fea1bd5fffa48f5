package payload

import "github.com/otelcol-agentcat/collector/internal/redact/scan"

// This file is a shortcut past the members and items that need no mask, as most do not. What it does not
// skip takes the usual way. TestSkippingPlainEntriesChangesNothing compares the two.

// skipPlainMembers reads the members that come next and need no mask, and returns how many they are.
func (r *Redactor) skipPlainMembers(doc *document, at position) int {
	if at.layout > Data || r.siblingsOnly || r.skipNothing {
		return 0
	}
	raw := doc.raw
	return doc.SkipScalars(func(key []byte, start, end int) bool {
		v := r.recent[recentSlot(key)]
		if v == nil || !v.plain || v.key != string(key) || !r.isPlain(raw[start:end], at.set) {
			return false
		}
		if v.role != scan.NoRole {
			r.related = append(r.related, member{v.role, key, span{start, end}})
		}
		return true
	})
}

// skipPlainItems is skipPlainMembers for an array. It stops at the option of a command.
func (r *Redactor) skipPlainItems(doc *document, at position) int {
	if r.skipNothing {
		return 0
	}
	raw := doc.raw
	return doc.SkipScalars(func(_ []byte, start, end int) bool {
		return (raw[start] != '"' || raw[start+1] != '-') && r.isPlain(raw[start:end], at.set)
	})
}

// isPlain reports whether a number, or a string without escapes, surely needs no mask and no cut.
func (r *Redactor) isPlain(value []byte, set scan.Set) bool {
	if value[0] != '"' {
		return len(value) < scan.MinCardDigits && (r.nesting == 0 || !r.scanner.MatchesPattern(value, set))
	}
	text := value[1 : len(value)-1]
	if len(text) >= minBase64 || mayOpenJSON[value[1]] || !r.scanner.IsPlain(text, set) {
		return false
	}
	if r.nesting == 0 {
		r.shape.String = max(r.shape.String, len(text))
	}
	return true
}

// mayOpenJSON holds the bytes that JSON can start with, in a string without escapes.
var mayOpenJSON = [256]bool{'{': true, '[': true, ' ': true, 0xef: true}
