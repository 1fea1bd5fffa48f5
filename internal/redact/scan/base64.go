package scan

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

// minBase64 is the shortest run that is decoded: 9 bytes, such as a short address.
const minBase64 = 12

var base64Char, urlSign = classOf(alnumChars + "+/_-"), classOf("_-")

// readBase64 masks all of a run of base64 whose text needs a mask. A capital in the run is at i.
func readBase64(s *Scanner, text []byte, i int, set Set, found []match) ([]match, int) {
	run := span{base64Char.start(text, i, i), base64Char.end(text, i)}
	if run.end-run.start < minBase64-2 || set&inBase64 != 0 {
		return found, run.end
	}
	if hasAt(text, run.start-1, `\n`) {
		run.start++
	}
	if !startsAsText(text[run.start:run.end]) {
		return s.appendBase64Parts(found, text, run, set), run.end
	}
	whole := span{run.start, wrappedEnd(text, run)}
	if inner, ok := s.matchInBase64(whole.of(text), set); ok {
		return append(found, inner.at(whole.start, paddingEnd(text, whole.end))), whole.end
	}
	return s.appendBase64Parts(found, text, run, set), whole.end
}

// appendBase64Parts tries the parts of a run by themselves, since a path or a prefix may stand before the base64.
func (s *Scanner) appendBase64Parts(found []match, text []byte, run span, set Set) []match {
	for start := run.start; run.end-start >= minBase64; {
		end := alnum.end(text, start)
		if end-start >= minBase64 && end-start < run.end-run.start && startsAsText(text[start:end]) {
			if inner, ok := s.matchInBase64(text[start:end], set); ok {
				return append(found, inner.at(start, paddingEnd(text, run.end)))
			}
		}
		start = end + 1
	}
	return found
}

// wrappedEnd returns the end of base64 that an encoder wrapped, whose first line is run.
func wrappedEnd(text []byte, run span) int {
	const shortestLine = 60
	width := run.end - run.start
	for line := run; width >= shortestLine && width%4 == 0 && line.end-line.start == width; {
		if run.end = line.end; inLine.at(text, line.end) {
			break
		}
		line.start = blank.end(text, afterLineEnd(text, line.end))
		line.end = base64Char.end(text, line.start)
		if after := paddingEnd(text, line.end); !line.empty() && line.end-line.start < width &&
			(after-line.start)%4 == 0 && !blank.at(text, after) && byteAt(text, after) != ':' {
			return line.end
		}
	}
	return run.end
}

func paddingEnd(text []byte, i int) int { return min(padding.end(text, i), i+2) }

// startsAsText rules out nearly all words, ids and hashes by their first 6 bytes, before anything is allocated.
func startsAsText(run []byte) bool {
	encoding, start := base64.RawStdEncoding, run[:min(len(run), 8)]
	if urlSign.within(start) {
		encoding = base64.RawURLEncoding
	}
	var head [6]byte
	n, _ := encoding.Decode(head[:], start)
	return textLength(head[:n]) > len(head)-3
}

// textLength returns how much of data is UTF-8 without control characters.
func textLength(data []byte) int {
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		if r < ' ' && !space[r] && r != '\x1b' || r == utf8.RuneError && size == 1 {
			return i
		}
		i += size
	}
	return len(data)
}

var toStandard = strings.NewReplacer("-", "+", "_", "/", " ", "", "\t", "")

// matchInBase64 returns the first match in the text that encoded holds.
func (s *Scanner) matchInBase64(encoded []byte, set Set) (match, bool) {
	// What was cut off still gives the bytes before the cut.
	decoded, _ := base64.RawStdEncoding.DecodeString(toStandard.Replace(string(encoded)))
	if decoded = decoded[:textLength(decoded)]; len(decoded) < minBase64/2 {
		return match{}, false
	}
	inner := s.matches(decoded, set|inBase64)
	if len(inner) == 0 {
		return match{}, false
	}
	return inner[0], true
}
