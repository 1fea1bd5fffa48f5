package scan

import "bytes"

// A name such as MAILGUN_KEY is a secret's only if its value was generated. SORT_KEY=created_at is none.

// otherKeys are in the names of keys that find or order something, or that anyone may know.
var otherKeys = wordsOf(`public pub publishable verifier site host cache idempotency dedup dedupe deduplication partition sort range hash row
	primary foreign unique shard object s3 bucket file blob path asset image issue project item record entity parent message node cursor
	next last start end continuation evaluated lookup group grouping lock map index correlation trace socket websocket id`)

// namesKey reports whether name ends in the word "key" after another, with any number, or has "PAT" as a part.
func namesKey(name []byte) bool {
	name = name[:numbering.start(name, len(name), len("_00"))]
	if end := len(name) - len("key"); end > 1 && hasFoldAt(name, end, "key") {
		before := name[end-1]
		isHump := alnum[before] && !upper[before] && upper[name[end]]
		return before == '_' || before == '-' || before == ' ' || before == '.' && lower[name[end]] || isHump
	}
	for i, c := range name {
		if c|0x20 == 'p' && !letter.at(name, i-1) && !letter.at(name, i+len("pat")) && hasFoldAt(name, i, "pat") {
			return true
		}
	}
	return false
}

var generatedChar, numbering = classOf(alnumChars + "_-+/=.~"), classOf(digitChars + "_")

// isGenerated reports whether a value is what a program makes for a key: long, and with no words in it.
func isGenerated(value []byte) bool {
	const shortest = 16
	if len(value) < shortest || generatedChar.end(value, 0) < len(value) || !letter.within(value) ||
		fileExtensions.has(value[bytes.LastIndexByte(value, '.')+1:]) {
		return false
	}
	// A random text turns to a digit or a capital every few characters, and a name only between its words.
	turns, longestRun, run := 0, 0, 0
	for i, c := range value {
		if digit[c] && !digit.at(value, i-1) || upper[c] && lower.at(value, i-1) {
			turns++
		}
		if run++; !alnum[c] {
			run = 0
		}
		longestRun = max(longestRun, run)
	}
	if dot := bytes.LastIndexByte(value, '.'); dot >= 0 && (longestRun < shortest || len(value)-dot > shortest && isWords(value[dot:])) {
		return false // a member of an object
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
	end = trimDots(text, generatedChar.end(text[:min(len(text), from+maxLookBack)], from))
	if !l.generated || end <= from || byteAt(text, end) == '(' || !isGenerated(text[from:end]) {
		return 0, 0
	}
	return from, trimDots(text, generatedChar.end(text, end))
}
