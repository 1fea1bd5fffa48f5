package scan

import (
	"encoding/binary"
	"sync"
	"unicode/utf8"
)

// anchors tells where in a text each detector is to be called. All of it follows from the table of detectors.
type anchors struct {
	// These hold, for each byte, a bit for each detector that takes it in that place.
	before, at, after [256]uint32
	// pairs is 1 for two bytes that some detector takes at and after its anchor. Ordinary text has few.
	pairs [1 << 16]uint8
}

// stop is the bit of the bytes that detect deals with itself: those that open an escape or a mask.
const stop = 1 << len(detectors)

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
			a.before[c] |= bit(d.before) | stop
			a.at[c] |= bit(d.at)
			a.after[c] |= bit(d.after) | stop
		}
	}
	for _, c := range []byte(escapeOpeners + "[") {
		a.at[c] = stop
	}
	for pair := range a.pairs {
		if at, after := byte(pair), byte(pair>>8); a.at[at]&a.after[after] != 0 && (a.at[at] != stop || at < utf8.RuneSelf) {
			a.pairs[pair] = 1
		}
	}
	// The first byte alone would make an anchor of each Japanese syllable.
	for _, pair := range foldPairs() {
		a.pairs[pair] = 1
	}
	return a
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
	return a.at[text[i]] & a.before[byteAt(text, i-1)] & a.after[byteAt(text, i+1)]
}

// blockSize is how many bytes are tested with one branch.
const blockSize = 8

// candidates returns the first block from i on that may have an anchor, and a bit for each of
// its bytes that may be one. There are no bits at the end of the text.
func (a *anchors) candidates(text []byte, i int) (block int, candidates uint) {
	pairs := &a.pairs
	for ; i+blockSize < len(text); i += blockSize {
		b := text[i : i+blockSize+1 : i+blockSize+1]
		low := uint(pairs[pairAt(b, 0)]) + 2*uint(pairs[pairAt(b, 1)]) + 4*(uint(pairs[pairAt(b, 2)])+2*uint(pairs[pairAt(b, 3)]))
		high := uint(pairs[pairAt(b, 4)]) + 2*uint(pairs[pairAt(b, 5)]) + 4*(uint(pairs[pairAt(b, 6)])+2*uint(pairs[pairAt(b, 7)]))
		if low|high != 0 {
			return i, low | high<<4
		}
	}
	var pair uint16
	for j := len(text) - 1; j >= i; j-- {
		pair = pair<<8 | uint16(text[j])
		candidates = 2*candidates + uint(pairs[pair])
	}
	return i, candidates
}

// mayBeIn is false only for a text without an anchor.
func (a *anchors) mayBeIn(text []byte) bool {
	_, candidates := a.candidates(text, 0)
	return candidates != 0
}
