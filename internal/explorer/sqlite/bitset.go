package sqlite

import (
	"math/bits"
	"slices"
)

// bitset is a set of small numbers. It grows as needed.
type bitset []uint64

func (b *bitset) add(n uint32) {
	word := int(n >> 6)
	if word >= len(*b) {
		*b = append(*b, make(bitset, word+1-len(*b))...)
	}
	(*b)[word] |= 1 << (n & 63)
}

func (b bitset) has(n uint32) bool {
	word := int(n >> 6)
	return word < len(b) && b[word]>>(n&63)&1 != 0
}

func (b bitset) count() (n int64) {
	for _, word := range b {
		n += int64(bits.OnesCount64(word))
	}
	return n
}

func (b bitset) intersect(other bitset) bitset {
	both := slices.Clone(b[:min(len(b), len(other))])
	for i := range both {
		both[i] &= other[i]
	}
	return both
}

// distinctSet counts distinct numbers exactly. It is a list while that is smaller than a bitset would be, so that
// thousands of small groups take no more memory than one large one.
type distinctSet struct {
	list []uint32
	bits bitset
}

// addAll adds the numbers of a column's rows, less least. It passes over 0.
func (s *distinctSet) addAll(ids uint32s, least uint32) {
	for i := range ids.len() {
		switch id := ids.at(i); {
		case id == 0:
		case s.bits != nil:
			s.bits.add(id - least)
		case len(s.list) == 0 || s.list[len(s.list)-1] != id-least:
			s.list = append(s.list, id-least)
		}
	}
	// The latest number is about the greatest.
	if n := len(s.list); n > 16 && 32*n > int(s.list[n-1]) {
		for _, id := range s.list {
			s.bits.add(id)
		}
		s.list = nil
	}
}

func (s *distinctSet) count() int64 {
	slices.Sort(s.list)
	s.list = slices.Compact(s.list)
	return int64(len(s.list)) + s.bits.count()
}

func (s *distinctSet) clone() distinctSet {
	return distinctSet{list: slices.Clone(s.list), bits: slices.Clone(s.bits)}
}

func (s *distinctSet) size() int { return 4*cap(s.list) + 8*cap(s.bits) }
