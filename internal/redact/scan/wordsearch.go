package scan

import (
	"slices"
	"strings"
)

// wordSearch finds any of some words, whatever the case of their ASCII letters.
type wordSearch struct {
	// Each word has one of 32 bits. It is set in first for the word's first two
	// bytes, and in second for the next two, or for all that can follow a shorter word.
	first, second [32 * 32]uint32
	// words are by their first byte.
	words [32][]string
}

// Five bits of a byte tell letters apart, whatever their case.
const letterBits, letterMask = 5, 31

func newWordSearch(words []string) *wordSearch {
	w := new(wordSearch)
	// Words that start alike share a bit, so that few mixtures of two pass for one.
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	for n, word := range words {
		bit := uint32(1) << (31 * n / len(words))
		if len(word) <= 2 {
			bit = 1 << 31 // it would let anything follow the start of the others
		}
		takes := func(i, c int) bool { return i >= len(word) || int(word[i])&letterMask == c&letterMask }
		for pair := range w.first {
			if takes(0, pair>>letterBits) && takes(1, pair) {
				w.first[pair] |= bit
			}
			if takes(2, pair>>letterBits) && takes(3, pair) {
				w.second[pair] |= bit
			}
		}
		w.words[word[0]&letterMask] = append(w.words[word[0]&letterMask], word)
	}
	return w
}

// index returns where the first word at or after from starts, or else -1.
func (w *wordSearch) index(text []byte, from int) int {
	// latest holds the four bytes from start on.
	var latest uint
	for start := from - 3; start < len(text); start++ {
		latest = latest<<letterBits | uint(byteAt(text, start+3)&letterMask)
		if w.first[latest>>(2*letterBits)%1024]&w.second[latest%1024] != 0 && start >= from &&
			startsWithAnyFold(text[start:], w.words[text[start]&letterMask]...) {
			return start
		}
	}
	return -1
}

func (w *wordSearch) in(text []byte) bool { return w.index(text, 0) >= 0 }

// commonParts are in the names of some secrets, and in much ordinary text.
var commonParts = wordsOf("client context protocol protection registry session system transmission verification")

// keywordsOf returns a part of each word, whose parts are joined by dashes. Every label has one of them.
func keywordsOf(words []string) []string {
	keywords := make([]string, len(words))
	for i, word := range words {
		rarity := func(part string) int {
			if commonParts[part] {
				return 0
			}
			return len(part)
		}
		keywords[i] = slices.MaxFunc(strings.Split(word, "-"), func(a, b string) int { return rarity(a) - rarity(b) })
		if strings.HasSuffix(word, "key") {
			keywords[i] = "key"
		}
	}
	return keywords
}

// MayHoldLabel is a quick test that every text with a label in it passes.
func (k *keys) MayHoldLabel(text []byte) bool { return k.keywords.in(text) }
