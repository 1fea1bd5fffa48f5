package scan

import (
	"bytes"
	"slices"
	"strings"
)

// A name such as MAILGUN_KEY is a secret's only if its value was generated. SORT_KEY=created_at is none.

// otherKeys are in the names of keys that find or order something, or that anyone may know.
var otherKeys = wordsOf(`public pub publishable verifier site host cache idempotency dedup dedupe deduplication partition sort range
	hash row primary foreign unique shard object bucket file blob path asset image issue project item record entity parent message node
	cursor next last start end continuation evaluated lookup group grouping lock map index correlation trace socket websocket id`)

// digests, as the last part of a name, stand for a key in public.
var digests = wordsOf("fingerprint thumbprint digest checksum sha md5 sha1 sha256 etag")

// namesKey reports whether a name, which has those parts, is that of a key or a PAT, and not of a fact about one.
func namesKey(name []byte, parts []string) bool {
	isKey := func(part string) bool { return strings.TrimRight(part, digitChars) == "key" }
	last := parts[len(parts)-1]
	isFact := properties[last] && !owners[last] || digests[last]
	hasKey := len(parts) > 1 && slices.ContainsFunc(parts, isKey) && !isFact && !bytes.HasSuffix(name, []byte(".Key"))
	return (hasKey || hasPAT(name)) && !slices.ContainsFunc(parts, func(part string) bool { return otherKeys[part] })
}

func hasPAT(name []byte) bool {
	for i, c := range name {
		if c|0x20 == 'p' && !letter.at(name, i-1) && !letter.at(name, i+len("pat")) && hasFoldAt(name, i, "pat") {
			return true
		}
	}
	return false
}

const keySigns = "!@#$%^&*?"

var (
	generatedChar, signedChar = classOf(alnumChars + "_-+/=.~"), classOf(alnumChars + "_-+/=.~" + keySigns)
	keySign, signedGap        = classOf(keySigns), classOf("_-+/=.~" + keySigns)
	// composedKey matches the keys of stored things, such as USER#17, uploads/9f2c and a%20b.
	composedKey = lazyRegexp(`^[A-Z]{3,}#|^[a-z]{3,}/[^A-Z]*$|%(20|2F|3A)`)
)

// isGenerated reports whether a value is what a program makes for a key: long, and with no words in it.
func isGenerated(value []byte) bool {
	const shortest = 16
	if len(value) < shortest || signedChar.end(value, 0) < len(value) || !letter.within(value) ||
		fileExtensions.has(value[bytes.LastIndexByte(value, '.')+1:]) {
		return false
	}
	if bytes.Contains(value, []byte(".Key")) || bytes.ContainsAny(value, "#/%") && composedKey().Match(value) {
		return false
	}
	// A random text turns to a digit or a capital every few characters, and a name only between its words.
	turns, longestRun, run := 0, 0, 0
	for i, c := range value {
		if digit[c] && !digit.at(value, i-1) || upper[c] && lower.at(value, i-1) || keySign[c] {
			turns++
		}
		if run++; !alnum[c] && !keySign[c] {
			run = 0
		}
		longestRun = max(longestRun, run)
	}
	if dot := bytes.LastIndexByte(value, '.'); dot >= 0 && (longestRun < shortest || len(value)-dot > shortest && isWords(value[dot:])) {
		return false // a member of an object
	}
	if keySign.within(value) {
		return 3*turns > len(value) || 8*turns > len(value) && !madeOfWords(value, signedGap, false)
	}
	if upper.within(value) && lower.within(value) {
		return 8*turns > len(value) && !isIdentifiers(value) && !isWords(value)
	}
	return turns > 1 && (longestRun >= shortest || tokenAlphabets["uuid"].end(value, 0) == len(value))
}

// generatedAt returns the word at from, which may be quoted, if it needs a mask. Other assignments may stand in a value that is left.
func (l Label) generatedAt(text []byte, from int) (start, end int) {
	if opening, ok := quoteAt(text, from); ok {
		from = opening + 1
	}
	if fallback, ok := fallbackAt(text, from); ok {
		from = fallback.start
	}
	if !l.generated {
		return 0, 0
	}
	near := text[:min(len(text), from+maxLookBack)]
	for end = from; signedChar.at(near, end) && !endsValue(near, end); {
		end++
	}
	if !isGenerated(text[from:max(from, trimDots(text, end))]) {
		end = generatedChar.end(near, from) // a sign may also end the value
	}
	if end = trimDots(text, end); end <= from || byteAt(text, end) == '(' || byteAt(text, end) == '{' || !isGenerated(text[from:end]) {
		return 0, 0
	}
	return from, trimDots(text, generatedChar.end(text, end))
}
