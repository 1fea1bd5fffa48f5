package payload

import (
	"bytes"
	"strings"
)

// embeddedPython is embeddedJSON for lists and dictionaries as Python prints them, which is what many tools return.
func (r *Redactor) embeddedPython(text []byte, end int) bool {
	if nextPython(text[:end], 0) < 0 || end == len(text) && !r.scanner.MayHoldLabel(text) {
		return false
	}
	mark := len(r.edits)
	if !r.embeddedJSON(pythonAsJSON(text), end) {
		return false
	}
	for i := mark; i < len(r.edits); i++ {
		if e := &r.edits[i]; text[e.Start] != '"' {
			e.Text = strings.ReplaceAll(e.Text, `"`, "'")
		}
	}
	return true
}

// nextPython returns where a list or a dictionary opens whose first string has single quotes, from i on, or else -1.
func nextPython(text []byte, i int) int {
	for {
		n := bytes.IndexByte(text[i:], '\'')
		if n < 0 {
			return -1
		}
		before := text[max(i, i+n-32) : i+n]
		opening := before[len(bytes.TrimRight(before, "[({ \n")):]
		if i += n + 1; bytes.ContainsAny(opening, "[{") {
			return i - 1 - len(opening) + bytes.IndexAny(opening, "[{")
		}
	}
}

var pythonConstants = map[string]string{"None": "null", "True": "true", "False": "false"}

// pythonAsJSON respells Python's literals as JSON of the same length, so that offsets hold. All other text becomes blank.
func pythonAsJSON(text []byte) []byte {
	out := bytes.Repeat([]byte(" "), len(text))
	for i := nextPython(text, 0); i >= 0; i = nextPython(text, i) {
		for depth := 0; i < len(text); {
			end := i + 1
			switch c := text[i]; {
			case c == '[' || c == '(' || c == '{':
				out[i] = "[[{"[strings.IndexByte("[({", c)]
				depth++
			case c == ']' || c == ')' || c == '}':
				out[i] = "]]}"[strings.IndexByte("])}", c)]
				depth--
			case c == '\'' || c == '"':
				end = respellString(out, text, i)
			case c == ',' && i+1 < len(text) && text[i+1] == ')':
				// A tuple of one item ends in a comma.
			case 'a' <= c|0x20 && c|0x20 <= 'z':
				end = respellName(out, text, i)
			default:
				out[i] = c
			}
			if i = end; depth <= 0 {
				break
			}
		}
	}
	return out
}

// respellString writes the string that opens at i, and returns its end. What JSON spells otherwise becomes an underscore.
func respellString(out, text []byte, i int) int {
	out[i] = '"'
	for j := i + 1; j < len(text); j++ {
		switch c := text[j]; {
		case c == text[i]:
			out[j] = '"'
			return j + 1
		case c == '\n':
			out[j] = c
			return j
		case c == '\\' && j+1 < len(text):
			out[j], out[j+1] = '_', '_'
			j++
		case c == '"' || c < ' ':
			out[j] = '_'
		default:
			out[j] = c
		}
	}
	return len(text)
}

// respellName writes the constant, or the call such as Decimal('1.5'), that starts at i, and returns its end. A call becomes null.
func respellName(out, text []byte, i int) int {
	end := len(text) - len(bytes.TrimLeft(text[i:], "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."))
	if end == len(text) || text[end] != '(' {
		copy(out[i:], text[i:end])
		copy(out[i:], pythonConstants[string(text[i:end])])
		return end
	}
	for depth := 0; end < len(text) && text[end] != '\n'; {
		switch text[end] {
		case '(':
			depth++
		case ')':
			depth--
		}
		if end++; depth == 0 {
			break
		}
	}
	copy(out[i:end], "null")
	return end
}
