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

const wordSigns, keySigns, rareSigns = "_-+/=.~", "!@#$%^&*?", "()[]{}<>,;:|"

var (
	generatedChar, signedChar = classOf(alnumChars + wordSigns), classOf(alnumChars + wordSigns + keySigns)
	keySign, rareSign         = classOf(keySigns + rareSigns), classOf(rareSigns)
	signedGap                 = classOf(wordSigns + keySigns + rareSigns)
	passwordChar              = classOf(alnumChars + wordSigns + keySigns + rareSigns)
	// composedKey matches the keys of stored things, such as USER#17, uploads/9f2c and a%20b, and a program's names, calls and indexes.
	composedKey = lazyRegexp(`^[A-Z]{3,}(-[A-Z]+)*#|^[a-z]{3,}/[^A-Z]*$|%(20|2F|3A)|[a-z\d]Key[A-Z][a-z]{2}|` +
		`^[\w.]*([a-z]{3}|[A-Z][a-z]{2})\w*\(|\(\)|\{\}|\(0x|\[\d+\]\.`)
)

// isGenerated reports whether a value is what a program makes for a key: long, and with no words in it.
func isGenerated(value []byte) bool {
	const shortest, longRun = 12, 16
	if len(bytes.TrimRight(value, "=")) < shortest || passwordChar.end(value, 0) < len(value) || !letter.within(value) ||
		fileExtensions.has(value[bytes.LastIndexByte(value, '.')+1:]) {
		return false
	}
	if bytes.Contains(value, []byte(".Key")) || composedKey().Match(value) {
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
	if dot := bytes.LastIndexByte(value, '.'); dot >= 0 && !bytes.ContainsAny(value, "!@#%^&*"+rareSigns) &&
		(longestRun < longRun || len(value)-dot > longRun && isWords(value[dot:])) {
		return false // a member of an object
	}
	if rareSign.within(value) || len(value) < longRun {
		// Code has these signs and names have that length too, so it takes a closer mixture.
		isMixed := digit.within(value) && lower.within(value) && (upper.within(value) || len(value) >= longRun)
		return isMixed && (2*turns > len(value) || 5*turns > len(value) && !madeOfWords(value, signedGap, true))
	}
	if keySign.within(value) {
		return 3*turns > len(value) || 8*turns > len(value) && !madeOfWords(value, signedGap, false)
	}
	if upper.within(value) && lower.within(value) {
		return 8*turns > len(value) && !isIdentifiers(value) && !isWords(value)
	}
	return turns > 1 && (longestRun >= longRun || tokenAlphabets["uuid"].end(value, 0) == len(value))
}

// generatedAt returns the word at from, which may be quoted, if it needs a mask. Other assignments may stand in a value that is left.
func (l Label) generatedAt(text []byte, from int) (start, end int) {
	opening, isQuoted := quoteAt(text, from)
	if isQuoted {
		from = opening + 1
	}
	if !l.generated {
		return 0, 0
	}
	near := text[:min(len(text), from+maxLookBack)]
	if fallback, ok := fallbackAt(text, from); ok {
		from, near = fallback.start, text[:min(fallback.end, fallback.start+maxLookBack)]
	}
	// A sign may be a part of the value, or end it.
	for _, chars := range []*class{passwordChar, signedChar, generatedChar} {
		for end = from; chars.at(near, end) && (isQuoted && chars == passwordChar || !endsValue(near, end)); {
			end++
		}
		value := bytes.TrimRight(text[from:end], ".,;")
		if c := byteAt(text, from+len(value)); c != '(' && c != '{' && isGenerated(value) {
			return from, trimDots(text, generatedChar.end(text, from+len(value)))
		}
	}
	return 0, 0
}
