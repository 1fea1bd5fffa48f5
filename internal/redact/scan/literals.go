package scan

import (
	"bytes"
	"strings"
)

// maxExpression is how much of an expression is read.
const maxExpression = 512

// lookups start the names of functions whose first argument says where a secret is, and is not the secret.
var lookups = strings.Fields(`get read load look require import fetch find query env param header open prompt input ask join split
	replace trim strip cut has contains starts ends index match select resolve path config setting option flag var use inject expect
	accept consume peek parse cookie pop mock spy sprint format error log print compile literal typevar`)

// call is a bracket that is open in an expression.
type call struct {
	// lookup is set if the first argument says where to find something, and index if the bracket follows a name.
	lookup, index bool
	// data is set for a list or an object that is the value itself, and not an argument.
	data     bool
	argument int
}

// appendLiterals adds the string literals of the expression at i that may be the secret, such as the fallback
// in `process.env.SECRET || '…'`. Those that name where the secret is kept are left.
func (a assignment) appendLiterals(found []match, i int) []match {
	const maxDepth = 6
	text := a.text
	open := make([]call, 1, maxDepth+1)
	for first, limit := i, min(len(text), i+maxExpression); i < limit && len(open) <= maxDepth; i++ {
		inner := &open[len(open)-1]
		switch c := text[i]; c {
		case '"', '\'', '`':
			if closesString(text, i) && len(open) == 1 || c == '\'' && letter.at(text, i-1) && letter.at(text, i-2) {
				return found
			}
			literal := quotedAt(text[:min(len(text), i+4*maxExpression)], i)
			if a.hidesLiteral(i, literal, *inner, len(open) == 1) {
				literal = quotedAt(text, i)
				found = appendSecret(found, literal.start, literal.end)
			}
			i = literal.end
		case '(', '[', '{':
			callee := text[identifierChar.start(text, i, maxKeyLength):i]
			if c == '{' && (hasAt(text, i-2, ") ") || hasAt(text, i-3, "=> ") || len(open) == 1 && i > first && byteAt(text, i-1) == ' ') {
				return found // the body of a function or a statement
			}
			isData := len(callee) == 0 && (i == first || inner.data) || c == '{' && len(open) == 1
			open = append(open, call{
				lookup: c == '[' && !isData || isLookup(callee) || byteAt(text, i-1) == '$', index: c == '[' && len(callee) > 0, data: isData,
			})
		case ')', ']', '}':
			if open = open[:len(open)-1]; len(open) == 0 {
				return found
			}
		case ',':
			if inner.argument++; len(open) == 1 {
				return found
			}
		case ';':
			return found
		case '#', '/':
			if blank.at(text, i-1) && atLineEnd(text, i-1) {
				i = inLine.end(text[:limit], i) - 1
			}
		case '\n':
			if len(open) == 1 && !continuesBelow(text, i) {
				return found
			}
		}
	}
	return found
}

func isLookup(callee []byte) bool {
	return startsWithAnyFold(callee, lookups...) || endsInAnyFold(callee, "env", "file") || equalsAnyFold(callee, "t")
}

// continuesBelow reports whether an operator joins the lines around the line feed at i.
func continuesBelow(text []byte, i int) bool {
	above, below := space.start(text, i, maxLookBack), space.end(text[:min(len(text), i+maxLookBack)], i)
	return hasAt(text, above-2, "||") || hasAt(text, above-2, "??") || hasAt(text, below, "||") || hasAt(text, below, "??") ||
		hasAt(text, below, "? ") || hasAt(text, below, ": ") || byteAt(text, below) == '.'
}

// hidesLiteral reports whether the literal whose quote is at i needs a mask.
func (a assignment) hidesLiteral(i int, literal span, inner call, outermost bool) bool {
	text := a.text
	value := literal.of(text)
	isPrompt := bytes.HasSuffix(bytes.TrimRight(value, " "), []byte(":")) && isWords(value)
	if !a.Hides(value) || isPunctuation(value) || isPrompt || len(value) <= len(`\r\n`) && value[0] == '\\' {
		return false
	}
	previous, next := space.start(text, i, maxLookBack), blank.end(text, afterQuoted(text, literal))
	switch before := byteAt(text, previous-1); {
	case hasAt(text, previous-2, "==") || hasAt(text, previous-2, "!=") || hasAt(text, next, "==") || hasAt(text, next, "in "):
		return false // a condition
	case isFallback(text, previous), outermost && before != '+':
		return a.namesSecret() && !fetchModes.has(value) || looksRandom(value)
	case !outermost && (byteAt(text, next) == ':' || hasAt(text, next, "=>")) && before != '?':
		return false // a key
	case a.strength == aboutSecret:
		return looksRandom(value) && !inner.lookup
	case inner.data:
		// A member whose value is a constant or an address, as in "grant_type": "client_credentials".
		key := keyBefore(text, max(0, previous-1)).of(text)
		key = key[max(0, lower.start(key, len(key), len(key))-1):]
		return before != ':' ||
			!encodings.has(value) && (!isWords(value) || !bytes.ContainsAny(value, "_/") && !properties.has(bytes.TrimLeft(key, "_-")))
	case inner.lookup && topics.has(value), inner.index && isWords(value),
		inner.argument == 0 && byteAt(text, next) == ',' && isWords(value) && bytes.IndexByte(value, '_') >= 0:
		return false
	case before == ':' || before == '=':
		// A named argument has a label of its own.
		return looksRandom(value) && !inner.lookup || equalsAnyFold(wordBefore(text, previous-1).of(text), "default", "fallback", "value")
	case inner.lookup && inner.argument == 0, before == '+':
		return looksRandom(value) && len(value) >= 16 && !bytes.ContainsAny(value, `/\%`)
	}
	isVariable := variableChar.end(value, 0) == len(value) && bytes.IndexByte(value, '_') > 0
	isPlace := (isVariable || bytes.IndexByte(value, '/') >= 0) && isWords(value)
	return len(value) > 3 && !httpWords.has(value) && !isPlace && !isDescription(value) &&
		!encodings.has(value) && !plainWords.has(value) && !typeNames.has(value)
}

// httpWords name a header or a scheme.
var httpWords = wordsOf("authorization bearer basic digest cookie set-cookie")

// encodings are the usual second argument of a function that is given a secret.
var encodings = wordsOf("utf8 utf-8 ascii base64 base64url latin1 binary sha1 sha256 sha384 sha512 hs256 rs256 es256")

// isFallback reports whether what ends at i gives a default: ||, ??, ?:, or, else, or a call such as unwrap_or(.
func isFallback(text []byte, i int) bool {
	if hasAt(text, i-2, "||") || hasAt(text, i-2, "??") || hasAt(text, i-2, "?:") {
		return true
	}
	if byteAt(text, i-1) == '(' {
		i--
	}
	return equalsAnyFold(text[identifierChar.start(text, i, 16):i], "or", "else", "unwrap_or", "orElse", "getOrElse", "default")
}
