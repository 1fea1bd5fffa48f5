package scan

import (
	"bytes"
	"strings"
)

var (
	bareValue    = classWithout(spaceChars)
	queryValue   = classWithout(spaceChars + "&#\"'`<>")
	fieldValue   = classWithout("\r\n;=\"")
	valueClosing = classOf(".,;)]}>\"'`\\")
)

// quotedAt returns what stands between the quote at i and its partner, or else the end of the line.
// A quote is escaped by a backslash, or as in SQL by a second one. Three quotes open a text of many lines.
func quotedAt(text []byte, i int) span {
	q := text[i]
	if byteAt(text, i+1) == q && byteAt(text, i+2) == q && byteAt(text, i+3) != q {
		if n := bytes.Index(text[i+3:], text[i:i+3]); n >= 0 {
			return trimmed(text, span{i + 3, i + 3 + n})
		}
	}
	end := i + 1
	for ; inLine.at(text, end); end++ {
		switch {
		case text[end] == '\\' && end+1 < len(text),
			text[end] == '\'' && q == '\'' && end > i+1 && byteAt(text, end+1) == q && alnum.at(text, end+2):
			end++
		case text[end] == q:
			return span{i + 1, end}
		}
	}
	return span{i + 1, end}
}

// afterQuoted returns the offset behind the quote that ends s.
func afterQuoted(text []byte, s span) int { return min(s.end+1, len(text)) }

// quoteAt returns the offset of the quote that opens a literal at i, which may have a prefix such as b, N or @.
func quoteAt(text []byte, i int) (int, bool) {
	end := letter.end(text[:min(len(text), i+2)], i)
	if byteAt(text, i) == '@' {
		end = i + 1
	} else if end > i && !equalsAnyFold(text[i:end], "b", "r", "f", "u", "l", "n", "e", "rb", "br") {
		return i, false
	}
	return end, quote.at(text, end) && (end == i || bareValue.at(text, end+1) && !operandEnd[text[end+1]])
}

// quoted returns the value whose quote is at i. It is empty, at the value's end, if that needs no mask.
func (l Label) quoted(text []byte, i int) (start, end int) {
	value := quotedAt(text, i)
	if closesString(text, i) {
		return i + 1, i + 1
	}
	if fallback, ok := fallbackAt(text[:value.end], value.start); ok {
		value = fallback
	}
	if !l.Hides(value.of(text)) || isPunctuation(value.of(text)) {
		return value.end, value.end
	}
	return value.start, value.end
}

// closesString reports whether the quote at i ends the string that holds the label, as in print("Password: ").
func closesString(text []byte, i int) bool {
	next := byteAt(text, i+1)
	if next == 0 || text[i] == '`' || bytes.IndexByte([]byte(" +,)};.]\r\n"), next) >= 0 {
		return bytes.Count(text[lineStart(text, i):i], text[i:i+1])%2 == 1 || (next == ',' || next == ')' || next == '}') && !alnum.at(text, i+2)
	}
	return false
}

// fallbackAt returns the default in the shell's ${NAME:-default} or in Spring's ${name:default}.
func fallbackAt(text []byte, i int) (span, bool) {
	if !hasAt(text, i, "${") {
		return span{}, false
	}
	return groupIn(shellDefault(), text, i, len(text))
}

// shellDefault has an empty group after ? and +, which an error message or a replacement follows.
var shellDefault = lazyRegexp(`^\$\{[\w.-]*:(?:[?+][^{}\r\n]*|[-=])?([^{}\r\n]*)\}`)

// unquoted returns the word at from, or the list or object that opens there. It is empty, at its end, if that needs no mask.
func (l Label) unquoted(text []byte, from int) (start, end int) {
	switch c := byteAt(text, from); {
	case hasAt(text, from, `\"`), hasAt(text, from, `\\`), hasAt(text, from, `\n`), hasAt(text, from, `\r`), colourEnd(text, from) > from:
		return 0, 0 // read in the decoded text
	case (c == '{' || c == '[') && maskEnd(text, from) == from:
		if l.strength == aboutSecret {
			return 0, 0 // its members have labels of their own
		}
		if end = bracketsEnd(text, from); alnum.at(text, end) {
			end = bareValue.end(text, end) // a password that starts with a bracket
		}
		return l.unlessKept(text, from, end)
	}
	if fallback, ok := fallbackAt(text, from); ok {
		return l.unlessKept(text, fallback.start, fallback.end)
	}
	if token, ok := afterScheme(text, from); ok {
		from, l.strength = token, max(l.strength, secretName)
	}
	end = maskEnd(text, from)
	for bareValue.at(text, end) && !endsValue(text, end) {
		end++
	}
	end = trimValue(text, from, end)
	if value := text[from:end]; plainWords.has(bytes.TrimRight(value, ")]:*")) || isPunctuation(value) {
		return end, end
	}
	return l.unlessKept(text, from, end)
}

// value reads a value that may be quoted.
func (l Label) value(text []byte, from int) (start, end int) {
	if quote.at(text, from) {
		return l.quoted(text, from)
	}
	return l.unquoted(text, from)
}

func (l Label) unlessKept(text []byte, from, to int) (start, end int) {
	if !l.Hides(text[from:to]) {
		return to, to
	}
	return from, to
}

// password is the label of a value whose place says that it is one.
var password = Label{strength: secretName, password: true, chosen: true}

// endsValue reports whether the punctuation at i starts what comes after a value, and is no part of a password.
func endsValue(text []byte, i int) bool {
	switch text[i] {
	case ',', ';', '&':
		next := keyChar.end(text, i+1)
		return quote.at(text, i+1) || next > i+1 && separator.at(text, next)
	case '"', '\'', '`':
		return !alnum.at(text, i+1)
	case '<':
		return byteAt(text, i+1) == '/'
	}
	return false
}

func trimValue(text []byte, from, end int) int {
	return max(valueClosing.start(text, end, end-from), min(end, maskEnd(text, from)))
}

// bracketsEnd returns the end of the list or object that opens at i, or else that of the text.
func bracketsEnd(text []byte, i int) int {
	for depth := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		case '"', '\'':
			i = quotedAt(text, i).end
		}
	}
	return len(text)
}

// afterScheme returns where the credentials start, if the name of an HTTP scheme stands at i.
func afterScheme(text []byte, i int) (int, bool) {
	end := letter.end(text[:min(len(text), i+16)], i)
	known := equalsAnyFold(text[i:end], "bearer", "basic", "token", "apikey",
		"key", "bot", "dpop", "negotiate", "ntlm", "ssws", "splunk", "oauth")
	return blank.end(text, end), known && blank.at(text, end)
}

// authorization takes in the parameters of schemes such as Digest, and the credentials of schemes that we do not know.
func (l Label) authorization(text []byte, from int) (start, end int) {
	scheme := base64URL.end(text, from)
	next := blank.end(text, scheme)
	if _, known := afterScheme(text, from); known || next == scheme || !upper.at(text, from) {
		return l.unquoted(text, from)
	}
	word := bearerChar.end(text, next)
	switch {
	case byteAt(text, word) == '=' && bareValue.at(text, word+1) && text[word+1] != '=':
		return from, inLine.end(text, next)
	case word-next >= 16:
		_, end = l.unquoted(text, next)
		return from, end
	}
	return l.unquoted(text, from)
}

// cookiePairs matches every pair of "a=1; b=2".
var cookiePairs = lazyRegexp(strings.ReplaceAll(`^PAIR(?:;[ \t]*PAIR)*`, "PAIR", `[\w.-]*=(?:(?:[^\s;"']*=)?"(?:\\.|[^"\r\n])*"?|[^\s;"']*)`))
