package scan

import (
	"encoding/hex"
	"html"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// escapeOpeners start the escapes of quoted JSON, of URLs and of HTML, a terminal's colours, and the characters that have an ASCII form.
const escapeOpeners = `\%&` + "\x1b" + foldLeads

var (
	unescaped    = classWithout(escapeOpeners)
	shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
)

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
	if text[0] >= utf8.RuneSelf {
		if ascii, size := foldAt(text); size > 0 && ascii == 0 {
			return dst, size
		} else if size > 0 {
			return append(dst, ascii), size
		}
	} else if end := colourEnd(text, 0); end > 0 {
		return dst, end
	} else if text[0] == '&' {
		if end := entityChar.end(text[:min(len(text), len("&#x10ffff"))], 1); byteAt(text, end) == ';' {
			if char := html.UnescapeString(string(text[:end+1])); utf8.RuneCountInString(char) == 1 {
				return append(dst, char...), end + 1
			}
		}
	} else if text[0] == '%' {
		var b [1]byte
		if n, _ := hex.Decode(b[:], text[1:min(3, len(text))]); n == 1 {
			return append(dst, b[0]), 3
		}
	} else if c := shortEscapes[byteAt(text, 1)]; c != 0 && text[0] == '\\' {
		return append(dst, c), 2
	} else if r, ok := readUnit(text); ok {
		low, _ := readUnit(text[6:])
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return utf8.AppendRune(dst, pair), 12
		}
		return utf8.AppendRune(dst, r), 6 // a lone surrogate becomes U+FFFD
	}
	return append(dst, text[0]), 1
}

var (
	entityChar      = classOf(alnumChars + "#")
	colourParameter = classOf(digitChars + ";:?")
)

// colourEnd returns the end of the terminal's control sequence at i, such as a colour, or else i. Logs also spell its first byte out.
func colourEnd(text []byte, i int) int {
	if hasAt(text, i, "\x1b(B") {
		return i + len("\x1b(B") // the first half of the reset that tput writes
	}
	for _, opening := range []string{"\x1b[", `\x1b[`, `\033[`, `\e[`} {
		if hasAt(text, i, opening) {
			if end := colourParameter.end(text[:min(len(text), i+64)], i+len(opening)); letter.at(text, end) {
				return end + 1
			}
		}
	}
	return i
}

// readUnit reads \uXXXX.
func readUnit(text []byte) (rune, bool) {
	if len(text) < 6 || !hasAt(text, 0, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(unit), err == nil
}
