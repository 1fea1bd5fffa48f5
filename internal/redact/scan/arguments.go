package scan

import (
	"bytes"
	"strings"
)

// findQuotedAfterName finds the literal at i in `JWT_SECRET || '…'`, `#define API_KEY "…"` and SQL's `SECRET '…'`.
func findQuotedAfterName(s *Scanner, text []byte, i int) (start, end int) {
	previous := blank.start(text, i, 32)
	fallback := isFallback(text, previous)
	name := span{keyChar.start(text, previous, maxKeyLength), previous}
	if fallback {
		name = keyBefore(text, callClosing.start(text, bareValue.start(text, previous, len("else")), 4))
	}
	key := name.of(text)
	key = key[bytes.LastIndexByte(key, '.')+1:]
	if equalsAnyFold(key, "ConvertTo-SecureString") {
		return password.quoted(text, i)
	}
	l := s.LabelOf(key)
	isStructTag := text[i] == '`' && hasAt(text, keyChar.end(text, i+1), `:"`)
	isLabel := l.namesSecret() || l.generated && (fallback || !lower.within(key))
	if !isLabel || isStructTag || hasAt(key, 0, "-") || !fallback && equalsAnyFold(key, "pass") {
		return 0, 0
	}
	if start, end = l.quoted(text, i); fetchModes.has(text[start:end]) {
		return end, end
	}
	// Messages quote the names of secrets and the tokens of parsers in the same way.
	if value := text[start:end]; !fallback && (lower.within(key) || l.strength == shortName) && (!looksRandom(value) || len(value) < 12) {
		return end, end
	}
	return start, end
}

var callClosing = classOf(" \t)")

// setters start the names of functions that take a name and its value, or a secret alone.
var setters = strings.Fields("set put add define with append insert getenv env")

var logins = wordsOf("login signin sign_in authenticate httpbasicauth basicauth setbasicauth basic_auth networkcredential")

// findArgument finds the secret in setPassword("…"), put("password", "…") and login("ann", "…"). The parenthesis is at i.
func findArgument(s *Scanner, text []byte, i int) (start, end int) {
	callee := text[identifierChar.start(text, i, maxKeyLength):i]
	isSetter := startsWithAnyFold(callee, setters...)
	opening := blank.end(text, i+1)
	if !quote.at(text, opening) {
		return 0, 0
	}
	first := quotedAt(text[:min(len(text), opening+maxExpression)], opening)
	next := blank.end(text, afterQuoted(text, first))
	if byteAt(text, next) == ')' {
		l := s.LabelOf(callee)
		if value := first.of(text); l.namesSecret() && !isLookup(callee) && l.HidesCell(value) &&
			(l.password && (isSetter || equalsAnyFold(callee, "password")) || isSetter && looksRandom(value)) {
			return first.start, first.end
		}
		return 0, 0
	}
	second := blank.end(text, next+1)
	l := s.CellLabel(first.of(text))
	if logins.has(callee) {
		l = password // the first argument is the user
	}
	if byteAt(text, next) != ',' || !quote.at(text, second) || !l.namesSecret() && !l.generated ||
		byteAt(text, first.start) == '-' || blank.within(first.of(text)) {
		return 0, 0
	}
	value := quotedAt(text, second)
	isLast := byteAt(text, blank.end(text, afterQuoted(text, value))) == ')'
	isSetting := isLast && (isSetter || isLookup(callee))
	if !l.HidesCell(value.of(text)) || !isSetting && !looksRandom(value.of(text)) {
		return value.end, value.end
	}
	return value.start, value.end
}
