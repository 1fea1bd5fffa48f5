package scan

import (
	"slices"
	"strings"
)

// wordSearch finds any of some words, whatever the case of their ASCII letters.
type wordSearch struct {
	// Each word has one of 32 bits. It is set in first for the word's first two
	// bytes, and in second for the next two, or for all that can follow a shorter word.
	first, second [caseless + 1]uint32
	// words are by their first byte.
	words [32][]string
}

// caseless keeps the bits of two bytes that tell letters apart.
const caseless = 0x1f1f

func newWordSearch(words []string) *wordSearch {
	w := new(wordSearch)
	// Words that start alike share a bit, so that few mixtures of two pass for one.
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	for n, word := range words {
		bit := uint32(1) << (31 * n / len(words))
		if len(word) <= 2 {
			bit = 1 << 31 // it would let anything follow the start of the others
		}
		for i, table := range []*[caseless + 1]uint32{&w.first, &w.second} {
			for _, low := range bytesAt(word, 2*i) {
				for _, high := range bytesAt(word, 2*i+1) {
					table[pairAt([]byte{low, high}, 0)&caseless] |= bit
				}
			}
		}
		w.words[word[0]&31] = append(w.words[word[0]&31], word)
	}
	return w
}

// bytesAt returns the byte of word at i, or past its end one byte for each that caseless tells apart.
func bytesAt(word string, i int) []byte {
	if i < len(word) {
		return []byte{word[i]}
	}
	return []byte("@" + upperChars + `[\]^_`)
}

// index returns where the first word at or after from starts, or else -1.
func (w *wordSearch) index(text []byte, from int) int {
	i := from
	for ; i+blockSize+3 <= len(text); i += blockSize {
		b := text[i : i+blockSize+3 : i+blockSize+3]
		at := func(n int) uint32 { return w.first[pairAt(b, n)&caseless] & w.second[pairAt(b, n+2)&caseless] }
		if at(0)|at(2)|at(4)|at(6)|at(1)|at(3)|at(5)|at(7) == 0 {
			continue
		}
		for n := range blockSize {
			if at(n) != 0 && w.startsAt(text, i+n) {
				return i + n
			}
		}
	}
	// The last bytes are read backwards, so that 0 follows the end.
	first, next := -1, uint32(0)
	for j := len(text) - 1; j >= i; j-- {
		if next = next<<8 | uint32(text[j]); w.first[next&caseless]&w.second[next>>16&caseless] != 0 && w.startsAt(text, j) {
			first = j
		}
	}
	return first
}

func (w *wordSearch) startsAt(text []byte, i int) bool {
	return startsWithAnyFold(text[i:], w.words[text[i]&31]...)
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
