package rawjson

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

// Escape returns s as it stands between the quotes of a JSON string.
func Escape(s string) string {
	if isPlain(s) {
		return s
	}
	quoted := Quote(s)
	return string(quoted[1 : len(quoted)-1])
}

// isPlain reports whether s is spelled as it is.
func isPlain(s string) bool { return plainEnd([]byte(s), 0) == len(s) && utf8.ValidString(s) }

// AppendUnescaped appends the text that spelled stands for between the quotes of a string, as [Reader.Text] gives it.
// What cannot stand there is copied as it is.
func AppendUnescaped(dst, spelled []byte) []byte {
	for i, closed := 0, false; i < len(spelled); {
		if dst, i, closed = decodeString(dst, spelled, i); closed {
			dst = append(dst, '"')
		} else if i < len(spelled) {
			dst, i = append(dst, spelled[i]), i+1
		}
	}
	return dst
}

// Locator tells where the bytes of a string's text are spelled, so that an edit can leave those around it alone.
type Locator struct {
	spelled []byte
	// read bytes of spelled give that many decoded ones.
	read, decoded int
	// size is that of the text.
	size int
	// simple is set if each backslash takes one more byte to spell, and nothing else does.
	simple bool
}

var backslash = []byte(`\`)

// NewLocator takes what stands between the quotes of a valid string, and its text.
func NewLocator(spelled, text []byte) Locator {
	if len(spelled) == len(text) {
		return Locator{spelled: spelled, size: len(text)}
	}
	return Locator{
		spelled: spelled, size: len(text), simple: bytes.IndexByte(text, '\\') < 0 && len(spelled)-bytes.Count(spelled, backslash) == len(text),
	}
}

// Find returns where an offset of the text is spelled. Offsets must not decrease. One within a character gives its end.
func (l *Locator) Find(offset int) int {
	if offset == l.size {
		return len(l.spelled)
	}
	for l.simple && l.decoded < offset {
		step := l.spelled[l.read : l.read+offset-l.decoded]
		l.read, l.decoded = l.read+len(step), l.decoded+len(step)-bytes.Count(step, backslash)
	}
	for l.decoded < offset {
		plain := plainEnd(l.spelled[:l.read+offset-l.decoded], l.read) - l.read
		if l.read, l.decoded = l.read+plain, l.decoded+plain; l.decoded == offset {
			break
		}
		r, size := DecodeEscape(l.spelled[l.read:])
		l.read, l.decoded = l.read+max(size, 1), l.decoded+utf8.RuneLen(r)
	}
	return l.read
}

// DecodeEscape returns the character of the escape that spelled starts with, and its size, which is 0 if there is none.
func DecodeEscape(spelled []byte) (r rune, size int) {
	if c := shortEscapes[byteAt(spelled, 1)]; c != 0 && spelled[0] == '\\' {
		return rune(c), len(`\n`)
	}
	return unicodeEscape(spelled, 0)
}

// unicodeEscape returns the character that \uXXXX, or a pair of them, spells at i. Its size is 0 if there is none.
func unicodeEscape(raw []byte, i int) (r rune, size int) {
	const unit = len(`\u0000`)
	switch r = codeUnit(raw, i); {
	case r < 0:
		return 0, 0
	case !utf16.IsSurrogate(r):
		return r, unit
	}
	if r = utf16.DecodeRune(r, codeUnit(raw, i+unit)); r == utf8.RuneError {
		return r, unit
	}
	return r, 2 * unit
}
