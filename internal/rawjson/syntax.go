package rawjson

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// This file is the grammar of https://www.rfc-editor.org/rfc/rfc8259. A function whose name ends in End
// returns the offset behind what stands at i, or that of the fault and false.

// byteAt returns raw[i], or 0 past the end.
func byteAt(raw []byte, i int) byte {
	if uint(i) < uint(len(raw)) {
		return raw[i]
	}
	return 0
}

func spaceEnd(raw []byte, i int) int {
	for uint(i) < uint(len(raw)) && raw[i] <= ' ' && (raw[i] == ' ' || raw[i] == '\n' || raw[i] == '\t' || raw[i] == '\r') {
		i++
	}
	return i
}

// valueEnd allows that many levels of containers.
func valueEnd(raw []byte, i, levels int) (int, bool) {
	switch byteAt(raw, i) {
	case '"':
		return stringEnd(raw, i+1)
	case '{', '[':
		return containerEnd(raw, i, levels)
	case 't':
		return wordEnd(raw, i, "true")
	case 'f':
		return wordEnd(raw, i, "false")
	case 'n':
		return wordEnd(raw, i, "null")
	}
	return numberEnd(raw, i)
}

func containerEnd(raw []byte, i, levels int) (int, bool) {
	if levels == 0 {
		return i, false
	}
	closing := raw[i] + ('}' - '{') // brackets are as far apart as braces
	if i = spaceEnd(raw, i+1); byteAt(raw, i) == closing {
		return i + 1, true
	}
	for ok := false; ; i = spaceEnd(raw, i+1) {
		if closing == '}' {
			if byteAt(raw, i) != '"' {
				return i, false
			}
			if i, ok = stringEnd(raw, i+1); !ok {
				return i, false
			}
			if i = spaceEnd(raw, i); byteAt(raw, i) != ':' {
				return i, false
			}
			i = spaceEnd(raw, i+1)
		}
		if i, ok = valueEnd(raw, i, levels-1); !ok {
			return i, false
		}
		switch i = spaceEnd(raw, i); byteAt(raw, i) {
		case ',':
		case closing:
			return i + 1, true
		default:
			return i, false
		}
	}
}

func wordEnd(raw []byte, i int, word string) (int, bool) {
	if len(raw)-i < len(word) || string(raw[i:i+len(word)]) != word {
		return i, false
	}
	return i + len(word), true
}

func numberEnd(raw []byte, i int) (end int, ok bool) {
	if byteAt(raw, i) == '-' {
		i++
	}
	if byteAt(raw, i) == '0' {
		i++
	} else if i, ok = digitsEnd(raw, i); !ok {
		return i, false
	}
	if byteAt(raw, i) == '.' {
		if i, ok = digitsEnd(raw, i+1); !ok {
			return i, false
		}
	}
	if byteAt(raw, i)|0x20 != 'e' {
		return i, true
	}
	if i++; byteAt(raw, i) == '+' || byteAt(raw, i) == '-' {
		i++
	}
	return digitsEnd(raw, i)
}

func digitsEnd(raw []byte, i int) (int, bool) {
	start := i
	for uint(i) < uint(len(raw)) && raw[i]-'0' <= 9 {
		i++
	}
	return i, i > start
}

// special has its lowest bit in the first of 8 bytes that is a quote, a backslash or a control character, and is 0
// if none is. Flipping bit 1 makes the quote and the control characters the values below 0x21.
// See https://graphics.stanford.edu/~seander/bithacks.html#HasLessInWord.
func special(word uint64) uint64 {
	return ((word ^ each.two) - each.belowPlain | ((word ^ each.backslash) - each.one)) &^ word & each.high
}

// each has these values in each of 8 bytes. As constants, they would take an instruction more at every use.
var each = struct{ one, two, belowPlain, backslash, high uint64 }{
	0x0101010101010101, 0x0202020202020202, 0x2121212121212121, 0x5c5c5c5c5c5c5c5c, 0x8080808080808080,
}

// plainEnd returns the offset of the first quote, backslash or control character from i on, or else the end.
func plainEnd(raw []byte, i int) int {
	rest := raw[i:len(raw):len(raw)]
	for ; len(rest) > 8; rest = rest[8:] {
		if found := special(binary.LittleEndian.Uint64(rest)); found != 0 {
			return len(raw) - len(rest) + bits.TrailingZeros64(found)>>3
		}
	}
	for i = len(raw) - len(rest); i < len(raw) && raw[i] >= ' ' && raw[i] != '"' && raw[i] != '\\'; {
		i++
	}
	return i
}

// plainBytes stand for themselves in a string.
var plainBytes = func() (plain [256]bool) {
	for c := range plain {
		plain[c] = plainEnd([]byte{byte(c)}, 0) == 1
	}
	return plain
}()

// shortEscapes holds what each escape of two bytes stands for, by its second byte.
var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// quoteFollows reports whether three bytes are a plain one and an escaped quote. In JSON that a string holds,
// they follow every other escape, as in \":\" and \",\".
func quoteFollows(b []byte) bool { return b[1] == '\\' && b[2] == '"' && plainBytes[b[0]] }

// stringEnd starts within a string.
func stringEnd(raw []byte, i int) (int, bool) {
	for long := i + longString; ; {
		// This is plainEnd, without a call for each escape.
		if i+8 > len(raw) {
			i = plainEnd(raw, i)
		} else if found := special(binary.LittleEndian.Uint64(raw[i : i+8 : i+8])); found != 0 {
			i += bits.TrailingZeros64(found) >> 3
		} else {
			i += 8
			continue
		}
		switch c := byteAt(raw, i); {
		case c == '"':
			return i + 1, true
		case c != '\\':
			return i, false
		case i > long && byteAt(raw, i+1) == '"':
			i = quotedJSONEnd(raw, i+2)
			long = i + longString
		case shortEscapes[byteAt(raw, i+1)] != 0:
			if i += 2; i+3 <= len(raw) && quoteFollows(raw[i:i+3]) {
				i += 3
			}
		case codeUnit(raw, i) >= 0:
			i += len(`\u0000`)
		default:
			return i, false
		}
	}
}

// longString is how far stringEnd reads before it tries quotedJSONEnd, which is slow to start, and again after each try.
const longString = 128

// quotedJSONEnd starts behind an escaped quote, and skips what has no escapes but \" and \n, as JSON in a string mostly does.
// It does not stop at each of them, which is twice as fast where they are close together.
func quotedJSONEnd(raw []byte, i int) int {
	low, high, one := ^each.high, each.high, each.one
	backslashes, quotes, ns, controls := each.backslash, '"'*one, 'n'*one, (0x80-' ')*one
	rest := raw[i-1 : len(raw) : len(raw)]
	for ; len(rest) > 8; rest = rest[8:] {
		before, word := binary.LittleEndian.Uint64(rest), binary.LittleEndian.Uint64(rest[1:])
		// Each of these tells in the high bit of a byte. With that bit cleared first, no sum carries into the next byte.
		ascii := word & low
		unescaped := (before&low ^ backslashes) + low | before
		noQuote, noN, noControl := (ascii^quotes)+low|word, (ascii^ns)+low, ascii+controls|word
		if ((unescaped^noQuote)&(unescaped|noN|word)|^noControl)&high != 0 {
			break
		}
	}
	if i = len(raw) - len(rest); rest[0] == '\\' {
		return i
	}
	return i + 1
}

// decodeString is stringEnd, and appends the text to dst.
func decodeString(dst, raw []byte, i int) (text []byte, end int, ok bool) {
	for {
		// Growing by steps spares a short string in a large document a buffer of that size.
		if cap(dst)-len(dst) < min(len(raw)-i, 64) {
			dst = slices.Grow(dst, min(len(raw)-i, max(len(dst), 1<<10)))
		}
		room := min(len(raw)-i, cap(dst)-len(dst))
		read, written := decodeShortEscapes(dst[len(dst):len(dst)+room], raw[i:i+room])
		dst, i = dst[:len(dst)+written], i+read

		end = plainEnd(raw, i)
		dst, i = append(dst, raw[i:end]...), end
		if c := byteAt(raw, i); c == '"' {
			return dst, i + 1, true
		} else if c = shortEscapes[byteAt(raw, i+1)]; c != 0 && raw[i] == '\\' {
			dst, i = append(dst, c), i+2
			continue
		}
		// Some writers spell all that is not ASCII in this way, so such escapes come in runs.
		for r, size := unicodeEscape(raw, i); size > 0; r, size = unicodeEscape(raw, i) {
			dst, i = utf8.AppendRune(dst, r), i+size
		}
		if i == end {
			return dst, i, false
		}
	}
}

// decodeShortEscapes decodes the start of src into dst, which is as long. It stops near the end, and at
// anything but plain text and escapes of two bytes.
func decodeShortEscapes(dst, src []byte) (read, written int) {
	rest, room := src[:len(src):len(src)], dst[:len(dst):len(dst)]
	// Escapes may start in the last byte of a word.
	for len(rest) > 16 && len(room) > 16 {
		word := binary.LittleEndian.Uint64(rest)
		binary.LittleEndian.PutUint64(room, word)
		found := special(word)
		if found == 0 {
			rest, room = rest[8:], room[8:]
			continue
		}
		plain := bits.TrailingZeros64(found) >> 3 & 7
		c := shortEscapes[rest[plain+1]]
		if c == 0 || rest[plain] != '\\' {
			break
		}
		room[plain] = c
		if quoteFollows(rest[plain+2 : plain+5]) {
			room[plain+1], room[plain+2] = rest[plain+2], '"'
			rest, room = rest[plain+5:], room[plain+3:]
			continue
		}
		rest, room = rest[plain+2:], room[plain+1:]
	}
	return len(src) - len(rest), len(dst) - len(room)
}

// codeUnit returns the value of the \uXXXX at i, or a negative number.
func codeUnit(raw []byte, i int) rune {
	if len(raw)-i < len(`\u0000`) || raw[i] != '\\' || raw[i+1] != 'u' {
		return -1
	}
	return hexValues[raw[i+2]]<<12 | hexValues[raw[i+3]]<<8 | hexValues[raw[i+4]]<<4 | hexValues[raw[i+5]]
}

// hexValues is -1 for a byte that is no hex digit.
var hexValues = func() (values [256]rune) {
	for c := range values {
		values[c] = -1
	}
	for n := range rune(16) {
		values["0123456789abcdef"[n]], values["0123456789ABCDEF"[n]] = n, n
	}
	return values
}()
