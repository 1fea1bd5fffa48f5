package scan

import (
	"encoding/binary"
	"unicode/utf8"
)

// anchors tells where in a text each detector is to be called, and whether the expressions are worth trying.
// All of it follows from the table of detectors, the prefixes of tokens and the literals of expressions.
type anchors struct {
	// These hold, for each byte, a bit for each detector that takes it in that place.
	before, at, after [256]uint32
	// pairs has opens and closes for each two bytes.
	pairs [1 << 16]uint16
	// anywhere is set if an expression has no literal.
	anywhere bool
}

// An anchor has both: some detector takes it with the byte after it, and some with the byte before it.
// The two are a block apart, so that one sum gathers both for all bytes of a block.
const (
	opens  = 1
	closes = 1 << blockSize
)

// The bits after those of the detectors are for what detect deals with itself.
const (
	// escapeOrMask is that of the bytes that open an escape or a mask.
	escapeOrMask = 1 << (detectorCount + iota)
	expressionBit
)

func anchorsOf(enabled Set, expressions []regexDetector) *anchors {
	a := new(anchors)
	for n, d := range detectors {
		if d.in(enabled) {
			a.add(1<<n, d.before, d.at, d.after)
		}
	}
	a.add(escapeOrMask, nil, classOf(asciiEscapes+"["), nil)
	// The first byte alone would make an anchor of each Japanese syllable.
	for r := rune(utf8.RuneSelf); r <= 0xffff; r++ {
		if text := append(utf8.AppendRune(make([]byte, 0, 8), r), '0'); !unescaped[text[0]] && worthFolding(text, 0) {
			a.addLiteral(escapeOrMask, literal{text: text}, 0)
		}
	}
	for _, f := range tokens.formats() {
		if enabled.Has(Secrets) {
			a.addLiteral(1<<tokenDetector, literal{text: []byte(f.prefix)}, f.anchor)
		}
	}
	for _, d := range expressions {
		if len(d.expression.required) == 0 {
			a.anywhere = true
			continue
		}
		for _, l := range d.expression.required[0] {
			// Three bytes are rarer than one, so the anchor is not at either end of a literal that has more.
			margin := min(1, (len(l.text)-1)/2)
			a.addLiteral(expressionBit, l, min(max(rarestByte(l.text), margin), len(l.text)-1-margin))
		}
	}
	return a
}

// add gives a bit its anchors. Nil stands for any byte.
func (a *anchors) add(bit uint32, before, at, after *class) {
	for c := range 256 {
		for other := 0; other < 256 && at[c]; other++ {
			a.at[c] |= bit
			if before == nil || before[other] {
				a.before[other] |= bit
				a.pairs[c<<8|other] |= closes
			}
			if after == nil || after[other] {
				a.after[other] |= bit
				a.pairs[other<<8|c] |= opens
			}
		}
	}
}

// addLiteral makes an anchor of the byte of l at i.
func (a *anchors) addLiteral(bit uint32, l literal, i int) {
	a.add(bit, l.classAt(i-1), l.classAt(i), l.classAt(i+1))
}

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
	if at(0)|at(2)|at(4)|at(6) == 0 {
		return i, 0
	}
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
