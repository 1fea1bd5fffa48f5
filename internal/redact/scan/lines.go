package scan

import "slices"

// maxLookBack bounds how far a reader looks for the context of an anchor, which keeps its time linear.
const maxLookBack = 256

// span is a range of a text.
type span struct{ start, end int }

func (s span) of(text []byte) []byte { return text[s.start:s.end] }

func (s span) empty() bool { return s.start >= s.end }

// appendSecret adds a range, unless it is empty.
func appendSecret(found []match, start, end int) []match {
	return appendCredential(found, start, end, unnamed)
}

func appendCredential(found []match, start, end int, c Credential) []match {
	if start >= end {
		return found
	}
	return append(found, match{start, end, Secrets, c})
}

// lineStart returns the start of the line that holds i, or the furthest that a reader may look back.
func lineStart(text []byte, i int) int { return inLine.start(text, i, maxLookBack) }

// lineAt returns the line from i on, without its line end, and the start of the next.
func lineAt(text []byte, i int) (line span, next int) {
	end := inLine.end(text, i)
	return span{i, end}, afterLineEnd(text, end)
}

// afterLineEnd steps over the LF, CRLF or CR at i.
func afterLineEnd(text []byte, i int) int {
	if hasAt(text, i, "\r\n") {
		return i + 2
	}
	return min(i+1, len(text))
}

// lineBefore returns the line above the one that starts at i, of which it reads at most limit bytes.
func lineBefore(text []byte, i, limit int) (line span, ok bool) {
	if i == 0 || inLine.at(text, i-1) {
		return span{}, false
	}
	end := i - 1
	if hasAt(text, i-2, "\r\n") {
		end--
	}
	return span{inLine.start(text, end, limit), end}, true
}

// atLineEnd reports whether only blanks or a comment follow i on its line.
func atLineEnd(text []byte, i int) bool {
	next := blank.end(text, i)
	return !inLine.at(text, next) || next > i && (text[next] == '#' || hasAt(text, next, "//"))
}

// afterGutter steps over what a file viewer or a diff puts before the line at i: "  12→", "12\t", "12: " or "+".
func afterGutter(text []byte, i int) int {
	number := blank.end(text[:min(len(text), i+8)], i)
	switch end := digit.end(text[:min(len(text), number+7)], number); {
	case end > number && hasAt(text, end, "→"):
		return end + len("→")
	case end > number && (byteAt(text, end) == '\t' || byteAt(text, end) == ':' || byteAt(text, end) == '|'):
		return end + 1
	}
	return i
}

// indentOf returns the indentation of the line at i, and where its content starts. A diff's sign counts as a blank.
func indentOf(text []byte, i int) (indent, content int) {
	i = afterGutter(text, i)
	content = i
	if byteAt(text, i) == '+' || hasAt(text, i, "-  ") {
		content++
	}
	content = blank.end(text, content)
	return content - i, content
}

// wordBefore returns the name that ends at i, or at the blanks before i.
func wordBefore(text []byte, i int) span {
	end := blank.start(text, i, 32)
	return span{keyChar.start(text, end, maxKeyLength), end}
}

// trimmed returns s without the blanks and line ends around it.
func trimmed(text []byte, s span) span {
	s.start = space.end(text[:s.end], s.start)
	s.end = space.start(text, s.end, s.end-s.start)
	return s
}

// containsAnyFold reports whether text has one of the words, in any case.
func containsAnyFold(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return indexFold(text, word) >= 0 })
}

func indexFold(text []byte, word string) int {
	for i := 0; i+len(word) <= len(text); i++ {
		if text[i]|0x20 == word[0]|0x20 && hasFoldAt(text, i, word) {
			return i
		}
	}
	return -1
}
