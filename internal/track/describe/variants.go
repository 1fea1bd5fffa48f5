package describe

import (
	"bytes"
	"hash/maphash"
	"slices"
	"time"
)

const (
	// MaxListSize bounds a list, and also all its variants together.
	MaxListSize = 4 << 20
	maxVariants = 16
	// variantLifetime is how long a variant is kept that no caller is shown.
	variantLifetime = 24 * time.Hour
	// itemOverhead is what a slice takes.
	itemOverhead = 24
)

var seed = maphash.MakeSeed()

func hash(text string) uint64 { return maphash.String(seed, text) }

// listing is the items of a list, or of its first pages.
type listing struct {
	items [][]byte
	// digest does not depend on their order, which many servers take from a map.
	digest uint64
	size   int
	// next is the hash of the cursor of the page that follows.
	next   uint64
	seenAt time.Time
}

// newListing copies the items, which would otherwise keep their whole reply in memory.
func newListing(items [][]byte) *listing {
	l := new(listing)
	for _, item := range items {
		l.items = append(l.items, bytes.Clone(item))
		l.digest += maphash.Bytes(seed, item)
		l.size += len(item) + itemOverhead
	}
	return l
}

// variants are the distinct forms of one list, in the order in which they appeared.
type variants []*listing

func (v variants) index(digest uint64) int {
	return slices.IndexFunc(v, func(l *listing) bool { return l.digest == digest })
}

func (v *variants) expire() {
	*v = slices.DeleteFunc(*v, func(l *listing) bool { return time.Since(l.seenAt) > variantLifetime })
}

// replace puts list in the place of a variant, and reports whether there was one with that digest.
func (v *variants) replace(digest uint64, list *listing) bool {
	i := v.index(digest)
	switch {
	case i < 0:
		return false
	case v.index(list.digest) >= 0:
		*v = slices.Delete(*v, i, i+1)
	case v.size()-(*v)[i].size+list.size > MaxListSize:
		*v = variants{list}
	default:
		(*v)[i] = list
	}
	return true
}

// add notes that list was seen. It is kept if it is the first, or if several may be and there is room.
func (v *variants) add(list *listing, several bool) {
	if i := v.index(list.digest); i >= 0 {
		(*v)[i].seenAt = time.Now()
	} else if len(*v) == 0 || several && len(*v) < maxVariants && v.size()+list.size <= MaxListSize {
		list.seenAt = time.Now()
		*v = append(*v, list)
	}
}

func (v variants) size() (size int) {
	for _, l := range v {
		size += l.size
	}
	return size
}

// items is nil only if there is no variant.
func (v variants) items() (items [][]byte) {
	if len(v) > 0 {
		items = [][]byte{}
	}
	for _, l := range v {
		items = append(items, l.items...)
	}
	return items
}
