package scan

import (
	"encoding/binary"
	"sync"
	"unicode/utf8"
)

// anchors tells where in a text each detector is to be called, and whether a pattern is worth trying.
// All of it follows from the table of detectors and from the patterns' literals.
type anchors struct {
	// These hold, for each byte, a bit for each detector that takes it in that place.
	before, at, after [256]uint32
	// pairs has opens and closes for each two bytes.
	pairs [1 << 16]uint16
	// patternsAt has the bits of the patterns whose anchor is that byte, and patternsAnywhere of those that have no literal.
	patternsAt       [256]uint64
	patternsAnywhere uint64
}

// An anchor has both: some detector takes it with the byte after it, and some with the byte before it.
// The two are a block apart, so that one sum gathers both for all bytes of a block.
const (
	opens  = 1
	closes = 1 << blockSize
)

// escapeOrMask is the bit of the bytes that detect deals with itself: those that open an escape or a mask.
const escapeOrMask = 1 << len(detectors)

func anchorsOf(enabled Set) *anchors {
	a := new(anchors)
	for c := range 256 {
		for n, d := range detectors {
			bit := func(cl *class) uint32 {
				if d.in(enabled) && (cl == nil || cl[c]) {
					return 1 << n
				}
				return 0
			}
			a.before[c] |= bit(d.before) | escapeOrMask
			a.at[c] |= bit(d.at)
			a.after[c] |= bit(d.after) | escapeOrMask
		}
	}
	for _, c := range []byte(escapeOpeners + "[") {
		a.at[c] = escapeOrMask
	}
	for pair := range a.pairs {
		first, second := byte(pair), byte(pair>>8)
		if a.at[first]&a.after[second]&^(1<<tokenDetector) != 0 && (a.at[first] != escapeOrMask || first < utf8.RuneSelf) {
			a.pairs[pair] |= opens
		}
		if a.before[first]&a.at[second]&^(1<<tokenDetector) != 0 {
			a.pairs[pair] |= closes
		}
	}
	if enabled.Has(Secrets) {
		a.addTokens()
	}
	// The first byte alone would make an anchor of each Japanese syllable.
	for _, pair := range foldPairs() {
		a.pairs[pair] |= opens
	}
	return a
}

// addTokens marks only the pairs that some token has. Any mixture of their bytes would make an anchor of most words.
func (a *anchors) addTokens() {
	for _, f := range tokens.formats() {
		a.pairs[pairAt([]byte(f.prefix), f.anchor-1)] |= closes
		for next := range 256 {
			if f.takesAfterAnchor(byte(next)) {
				a.pairs[next<<8|int(f.prefix[f.anchor])] |= opens
			}
		}
	}
}

// patternBit is shared by several patterns if there are many.
func patternBit(index int) uint64 { return 1 << (uint(index) % 64) }

// addPattern gives the pattern with that index an anchor in each of the literals of which a match has one.
func (a *anchors) addPattern(index int, e *Expression) {
	if len(e.required) == 0 {
		a.patternsAnywhere |= patternBit(index)
		return
	}
	for _, l := range e.required[0] {
		// Three bytes are rarer than one.
		i := l.rare
		if len(l.text) >= 3 {
			i = min(max(i, 1), len(l.text)-2)
		}
		for at := range 256 {
			if !l.takes(i, byte(at)) {
				continue
			}
			a.patternsAt[at] |= patternBit(index)
			for other := range 256 {
				if l.takes(i+1, byte(other)) {
					a.pairs[other<<8|at] |= opens
				}
				if l.takes(i-1, byte(other)) {
					a.pairs[at<<8|other] |= closes
				}
			}
		}
	}
}

// foldPairs returns the first two bytes of each character that can have an ASCII form.
var foldPairs = sync.OnceValue(func() (pairs []uint16) {
	var buf [utf8.UTFMax + 1]byte
	for r := rune(utf8.RuneSelf); r <= 0xffff; r++ {
		if text := append(utf8.AppendRune(buf[:0], r), '0'); !unescaped[text[0]] {
			if _, size := foldAt(text); size > 0 {
				pairs = append(pairs, pairAt(text, 0))
			}
		}
	}
	return pairs
})

func pairAt(text []byte, i int) uint16 { return binary.LittleEndian.Uint16(text[i:]) }

// wanted returns a bit for each detector that has an anchor at i.
func (a *anchors) wanted(text []byte, i int) uint32 {
	wanted := a.at[text[i]] & a.before[byteAt(text, i-1)] & a.after[byteAt(text, i+1)]
	if wanted&(1<<tokenDetector) != 0 && !tokens.hasPrefixAt(text, i) {
		wanted &^= 1 << tokenDetector
	}
	return wanted
}

// blockSize is how many bytes are tested with one branch.
const blockSize = 8

// candidates returns the first block from i on that may have an anchor, and a bit for each of
// its bytes that may be one. There are no bits at the end of the text.
func (a *anchors) candidates(text []byte, i int) (block int, candidates uint) {
	pairs := &a.pairs
	if i >= len(text) {
		return i, 0
	}
	for b := text[i:len(text):len(text)]; len(b) > blockSize; b = b[blockSize:] {
		at := func(n int) uint { return uint(pairs[pairAt(b, n)]) }
		// An anchor is in one of these pairs, as the first byte or the second.
		if at(0)|at(2)|at(4)|at(6) == 0 {
			continue
		}
		sum := at(0) + 2*at(1) + 4*(at(2)+2*at(3)) + (at(4)+2*at(5)+4*(at(6)+2*at(7)))<<4
		if candidates = a.opensAndCloses(text, len(text)-len(b), sum); candidates != 0 {
			return len(text) - len(b), candidates
		}
	}
	i += (len(text) - i - 1) &^ (blockSize - 1)
	// The rest is read as one word, with zeros behind it.
	var rest uint64
	if len(text) >= blockSize {
		rest = binary.LittleEndian.Uint64(text[len(text)-blockSize:]) >> (8 * uint(i+blockSize-len(text)) & 63)
	} else {
		for j := len(text) - 1; j >= i; j-- {
			rest = rest<<8 | uint64(text[j])
		}
	}
	at := func(n int) uint { return uint(pairs[uint16(rest>>(8*n))]) }
	sum := at(0) + 2*at(1) + 4*(at(2)+2*at(3)) + (at(4)+2*at(5)+4*(at(6)+2*at(7)))<<4
	return i, a.opensAndCloses(text, i, sum) & (1<<(uint(len(text)-i)&63) - 1)
}

// opensAndCloses takes the sum for a block, which lacks the pair that ends in its first byte.
func (a *anchors) opensAndCloses(text []byte, block int, sum uint) uint {
	if sum&opens != 0 && a.pairs[uint(text[block])<<8|uint(byteAt(text, block-1))] < closes {
		sum &^= opens
	}
	return sum & (sum>>(blockSize-1) | 1) & (closes - 1)
}

// timestampEnd returns the end of the date and time that text starts with, or else 0. Most rows of JSON
// have one, in which several detectors would find an anchor and none a match. TestTimestampsNeedNoMask checks that.
func timestampEnd(text []byte) int {
	const timestamp = "0000-00-00T00:00:00"
	if len(text) < len(timestamp) || text[4] != '-' {
		return 0
	}
	t := text[:len(timestamp)]
	isDigit := func(i int) bool { return t[i]-'0' <= 9 }
	two := func(i int) bool { return isDigit(i) && isDigit(i+1) }
	// The seconds could be the start of a longer number.
	if two(0) && two(2) && two(5) && t[7] == '-' && two(8) && (t[10] == 'T' || t[10] == ' ') &&
		two(11) && t[13] == ':' && two(14) && t[16] == ':' && two(17) && !digit.at(text, len(t)) {
		return len(t)
	}
	return 0
}
