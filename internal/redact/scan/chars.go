package scan

import (
	"bytes"
	"regexp"
	"slices"
	"sync"
)

// class is a set of bytes.
type class [256]bool

const (
	digitChars = "0123456789"
	upperChars = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerChars = "abcdefghijklmnopqrstuvwxyz"
	alnumChars = digitChars + upperChars + lowerChars
	spaceChars = " \t\r\n"
)

var (
	digit      = classOf(digitChars)
	upper      = classOf(upperChars)
	lower      = classOf(lowerChars)
	letter     = classOf(upperChars + lowerChars)
	alnum      = classOf(alnumChars)
	upperDigit = classOf(upperChars + digitChars)
	blank      = classOf(" \t")
	space      = classOf(spaceChars)
	quote      = classOf("\"'`")
	base64Std  = classOf(alnumChars + "+/=")
	base64URL  = classOf(alnumChars + "_-")
	padding    = classOf("=")
	keyChar    = classOf(alnumChars + "_-.")
	inLine     = classWithout("\r\n")
)

func classOf(chars string) *class {
	var c class
	for i := range len(chars) {
		c[chars[i]] = true
	}
	return &c
}

func classWithout(chars string) *class {
	c := classOf(chars)
	for i := range c {
		c[i] = !c[i]
	}
	return c
}

// at reports whether text has a byte of the class at i, which may be out of range.
func (c *class) at(text []byte, i int) bool {
	return uint(i) < uint(len(text)) && c[text[i]]
}

// end returns where the run of the class that starts at i ends.
func (c *class) end(text []byte, i int) int {
	for i < len(text) && c[text[i]] {
		i++
	}
	return i
}

// start returns where the run of the class that ends at i starts, looking back at most limit bytes.
func (c *class) start(text []byte, i, limit int) int {
	for stop := max(0, i-limit); i > stop && c[text[i-1]]; {
		i--
	}
	return i
}

func (c *class) within(text []byte) bool {
	return slices.ContainsFunc(text, func(b byte) bool { return c[b] })
}

// byteAt returns text[i], or 0 if i is out of range.
func byteAt(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// hasAt reports whether word stands at i, which may be out of range.
func hasAt(text []byte, i int, word string) bool {
	return i >= 0 && i+len(word) <= len(text) && string(text[i:i+len(word)]) == word
}

// hasFoldAt is like hasAt for a word of ASCII that is not empty, and ignores case.
func hasFoldAt(text []byte, i int, word string) bool {
	return i >= 0 && i+len(word) <= len(text) && text[i]|0x20 == word[0]|0x20 && bytes.EqualFold(text[i:i+len(word)], []byte(word))
}

func equalsAnyFold(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return len(text) == len(word) && hasFoldAt(text, 0, word) })
}

func startsWithAnyFold(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return hasFoldAt(text, 0, word) })
}

func endsInAnyFold(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return hasFoldAt(text, len(text)-len(word), word) })
}

// lazyRegexp is for the forms that are only tried after a quick test, since an expression is many times slower than a class.
func lazyRegexp(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// matchEnd returns the end of the match of re, which starts with ^, between from and to. Without a match that is from.
func matchEnd(re *regexp.Regexp, text []byte, from, to int) int {
	return from + len(re.Find(text[from:min(to, len(text))]))
}

// groupIn returns the first group of the match of re between from and to.
func groupIn(re *regexp.Regexp, text []byte, from, to int) (span, bool) {
	if m := re.FindSubmatchIndex(text[from:min(to, len(text))]); m != nil {
		return span{from + m[2], from + m[3]}, true
	}
	return span{}, false
}
