package scan

import (
	"bytes"
	"slices"
)

// Margin is how far a text must be read past a place, for the masks before that place to be known. It is the
// furthest that a detector looks ahead, apart from the values of any length that [Scanner.CanStopAfter] deals with.
// TestLongSecretsAtACut tries each format of the corpus with such a value.
const Margin = 4 * maxHeader

var (
	// encodedChar is what keys, tokens and base64 are made of, also when they are wrapped.
	encodedChar = classOf(alnumChars + spaceChars + `+/=\_-.`)
	// closers end the values that are only known for a secret once their end is seen.
	closers = []string{"<", "-----", `"""`, "'''"}
)

// CanStopAfter reports whether the masks that start before the last Margin bytes of head are the same for any text that starts with head.
func (s *Scanner) CanStopAfter(head []byte) bool {
	at := len(head) - Margin
	margin := head[at:]
	if encodedChar.end(margin, 0) == len(margin) || urlPassword.end(margin, 0) == len(margin) {
		return false
	}
	// A cell or a setting may depend on the end of its line.
	if bytes.IndexByte(margin, '\n') < 0 && s.keywords.in(head[:at]) {
		return false
	}
	for _, closer := range closers {
		if bytes.Contains(margin, []byte(closer)) {
			continue
		}
		if last := bytes.LastIndex(head[:at+len(closer)], []byte(closer)); last >= 0 &&
			s.keywords.in(head[max(0, last-maxLookBack):last+maxLookBack]) {
			return false
		}
	}
	return !slices.ContainsFunc(s.allowed, func(e *Expression) bool { return !e.endsIn(margin) }) &&
		!slices.ContainsFunc(s.expressions, func(d regexDetector) bool { return d.kind == Pattern && !d.expression.endsIn(margin) })
}

// escapeChar is what the ASCII part of an escape is made of.
var escapeChar = classOf(alnumChars + `\%"/&#;[` + "\x1b")

// endsIn reports whether text has a byte that no match can reach over, however it is spelled.
func (e *Expression) endsIn(text []byte) bool {
	return slices.ContainsFunc(text, func(c byte) bool { return !e.alphabet[c] && !escapeChar[c] && c < 0x80 })
}
