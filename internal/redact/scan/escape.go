package scan

import (
	"bytes"
	"encoding/hex"
	"html"
	"unicode/utf8"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// asciiEscapes start the escapes of quoted JSON, of URLs and of HTML, and a terminal's colours.
const asciiEscapes = `\%&` + "\x1b"

var unescaped = classWithout(asciiEscapes + foldLeads)

// opensEscape reports whether a text is worth decoding for what stands at i.
func opensEscape(text []byte, i int) bool {
	return text[i] < utf8.RuneSelf && !unescaped[text[i]] || worthFolding(text, i)
}

// unescape returns text with its escapes resolved, or nil if it has none. What only looks like an escape stays.
func unescape(text []byte) (decoded []byte) {
	done := 0
	for i := unescaped.end(text, 0); i < len(text); i = unescaped.end(text, i) {
		var buf [utf8.UTFMax]byte
		char, n := appendEscape(buf[:0], text[i:])
		if n > 1 {
			if decoded == nil {
				decoded = make([]byte, 0, len(text))
			}
			decoded, done = append(append(decoded, text[done:i]...), char...), i+n
		}
		i += n
	}
	if decoded == nil {
		return nil
	}
	return append(decoded, text[done:]...)
}

// locator returns a function from offsets in the unescaped text to offsets in text, so that
// an edit leaves the bytes around it alone. Offsets must not decrease.
func locator(text []byte) func(offset int) int {
	var spelled, decoded int
	return func(offset int) int {
		for decoded < offset {
			plain := unescaped.end(text[spelled:spelled+offset-decoded], 0)
			if spelled, decoded = spelled+plain, decoded+plain; decoded < offset {
				var buf [utf8.UTFMax]byte
				char, n := appendEscape(buf[:0], text[spelled:])
				spelled, decoded = spelled+n, decoded+len(char)
			}
		}
		return spelled
	}
}

// appendEscape decodes the escape that text starts with, or else copies one byte, and returns how much it read.
func appendEscape(dst, text []byte) ([]byte, int) {
	if end := colourEnd(text, 0); end > 0 {
		return dst, end
	}
	switch text[0] {
	case '&':
		if end := entityChar.end(text[:min(len(text), len("&#x10ffff"))], 1); byteAt(text, end) == ';' {
			if char := html.UnescapeString(string(text[:end+1])); utf8.RuneCountInString(char) == 1 {
				return append(dst, char...), end + 1
			}
		}
	case '%':
		if char, _ := hex.AppendDecode(dst, text[1:min(3, len(text))]); len(char) > len(dst) {
			return char, 3
		}
	case '\\':
		if r, size := rawjson.DecodeEscape(text); size > 0 {
			return utf8.AppendRune(dst, r), size
		}
	default:
		if ascii, size := foldAt(text); size > 0 {
			return bytes.TrimSuffix(append(dst, ascii), []byte{0}), size
		}
	}
	return append(dst, text[0]), 1
}

var (
	entityChar = classOf(alnumChars + "#")
	// colour also matches the first half of the reset that tput writes. Logs spell the first byte out.
	colour = lazyRegexp(`^(?:\x1b\(B|(?:\x1b|\\x1b|\\033|\\e)\[[\d;:?]*[A-Za-z])`)
)

// colourEnd returns the end of the terminal's control sequence at i, such as a colour, or else i.
func colourEnd(text []byte, i int) int {
	if !startsWithAnyFold(text[i:], "\x1b", `\x1b[`, `\033[`, `\e[`) {
		return i
	}
	return matchEnd(colour(), text, i, i+maxLabelLength)
}
