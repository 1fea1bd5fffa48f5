package scan

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// wordSet holds words in lower case.
type wordSet map[string]bool

func wordsOf(list string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// has ignores the case of ASCII letters.
func (w wordSet) has(word []byte) bool {
	var folded [32]byte
	if len(word) > len(folded) {
		return false
	}
	for i, c := range word {
		if folded[i] = c; upper[c] {
			folded[i] |= 0x20
		}
	}
	return w[string(folded[:len(word)])]
}

var (
	// plainWords follow a sensitive key in code, manuals and error messages, and are no secret.
	plainWords = wordsOf(`true false null nil none undefined yes no string str bytes bool boolean int number optional required
		missing invalid expired not failed denied unauthorized the a an your await new enabled disabled on off eof read write`)
	typeNames = wordsOf(`string str bytes byte bool boolean int integer number float double long char any unknown void never object array
		list dict map text varchar nvarchar bytea blob uuid uint int32 int64 uint8 uint32 uint64 u8 u16 u32 u64 i32 i64 usize secretstr
		securestring tuple buffer uint8array function symbol error`)
	fileExtensions = wordsOf(`js jsx mjs cjs ts tsx go rb java kt cs cpp hpp php swift json yaml yml toml xml html htm css scss txt log
		lock csv sql jar tgz gz tar whl patch diff png jpg jpeg gif svg webp pdf conf ini py rs md sh`)
)

// wordGap may stand between the words of a name, a path or an address.
var wordGap = classOf(" _-./:,\\?=&~'")

// numberedWords are written with a number, as few words but passwords are.
var numberedWords = wordsOf("oauth sha base utf md aes rsa ecdsa argon pbkdf http tls int uint saml auth ipv web socks ed pkcs")

// isWords reports whether text is made of words and numbers, as a name, a path or a phrase is and a random string is not.
func isWords(text []byte) bool { return madeOfWords(text, wordGap, false) }

var identifierGap = classOf(" _.$:*&")

// isIdentifiers is like isWords, and also takes a number at the end of any word.
func isIdentifiers(text []byte) bool { return madeOfWords(text, identifierGap, true) }

func madeOfWords(text []byte, gap *class, anyNumbered bool) bool {
	const maxDigits = 13
	for i := gap.end(text, 0); i < len(text); i = gap.end(text, i) {
		if text[i] >= utf8.RuneSelf {
			i++
			continue
		}
		letters := letter.end(text, i)
		end := digit.end(text, letters)
		word := text[i:letters]
		switch {
		case end == i || end-letters > maxDigits || !isWord(word):
			return false
		case len(word) == 0:
			// A unit, as in 30s, or a constant, as in 0x0601.
			if hex := hexDigit.end(text, end+1); hasAt(text, i, "0x") && hex-i <= len("0x0601") {
				end = hex
			} else if unit := lower.end(text, end); unit-end <= 2 && end-i <= 4 {
				end = unit
			}
			if alnum.at(text, end) {
				return false
			}
		case end > letters:
			lastWord := word[max(0, lower.start(word, len(word), len(word))-1):]
			known := numberedWords.has(word) || numberedWords.has(lastWord)
			if end-letters > 5 || !anyNumbered && !known && len(word) > 2 {
				return false
			}
			// Only a name goes on after its number, as in base64Token or k8s.
			if letter.at(text, end) && !known && (len(word) > 1 || alnum.at(text, end+1)) {
				return false
			}
		}
		i = end
	}
	return true
}

// isWord reports whether letters are one word, or several in camel case.
func isWord(letters []byte) bool {
	const longest = 20
	humps, odd := 0, 0
	for i := 0; i < len(letters); humps++ {
		capitals := upper.end(letters, i)
		end := lower.end(letters, capitals)
		if capitals-i > longest || end-capitals > longest {
			return false
		}
		if hump := letters[max(i, capitals-1):end]; end-capitals == 1 || end > capitals && !vowel.within(hump) {
			odd++
		}
		if capitals-i > 1 && end > capitals {
			odd++ // an acronym
		}
		i = end
	}
	return humps <= 1 || odd <= 1+humps/5 && len(letters) >= 3*humps-1
}

var (
	vowel    = classOf("aeiouyAEIOUY")
	hexDigit = classOf(digitChars + "abcdefABCDEF")
)

var dateChar = classOf(digitChars + "-:.+ TZUC/")

func isDate(text []byte) bool {
	return digit.end(text, 0) == 4 && byteAt(text, 4) == '-' && dateChar.end(text, 0) == len(text)
}

// isSmallNumber reports whether text is a count, which is too short to be a PIN.
func isSmallNumber(text []byte) bool {
	text = bytes.TrimPrefix(text, []byte("-"))
	return len(text) > 0 && len(text) < 4 && digit.end(text, 0) == len(text)
}

func isPunctuation(text []byte) bool {
	return len(text) <= 4 && !alnum.within(text) && utf8.RuneCount(text) == len(text)
}

// isTypeName reports whether text is a type, such as string or varchar(255).
func isTypeName(text []byte) bool {
	text = bytes.TrimLeft(text, "*&[]")
	end := alnum.end(text, 0)
	return typeNames.has(text[:end]) && !letter.within(text[end:]) && len(text)-end <= len("(65535)") &&
		(end == len(text) || strings.IndexByte("([?", text[end]) >= 0)
}

// looksRandom reports whether one word is a secret by its form, where its place says little.
func looksRandom(word []byte) bool {
	const shortest = 6
	if len(word) < shortest || blank.within(word) || !alnum.within(word) || isPlaceholder(word) || isDate(word) {
		return false
	}
	if digit.end(word, 0) == len(word) {
		return true
	}
	name := bytes.Trim(word, "*&[]()<>{}`\"'!;|")
	isCode := bytes.ContainsAny(name, "([]<") && madeOfWords(name, templateGap, false) ||
		bytes.IndexByte(name, '.') > 0 && isIdentifiers(name) || isTypeName(word)
	return !isWords(name) && !isCode
}
