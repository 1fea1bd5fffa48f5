package sqlite

const (
	// maxHitsBytes is room for a dozen tags over a million events.
	maxHitsBytes = 2 << 20
	// hitsOverhead is about what kept hits take besides their rows and terms.
	hitsOverhead = 200
)

// hits are the rows of a segment that have a matcher's terms and seqs. They never change.
type hits struct {
	// rows is not used if all is set, and is nil if there are none.
	rows bitset
	all  bool
}

// run returns the first run of hits from row lo up to hi, which is empty if there is none.
func (h hits) run(lo, hi int) (start, end int) {
	if h.all {
		return lo, hi
	}
	start = h.rows.next(true, lo, hi)
	return start, h.rows.next(false, start, hi)
}

type hitsKey struct {
	firstSeq, revision int64
	terms              string
}

// hitsIn keeps those of a tag, since a page asks for them a dozen times.
func (m *matcher) hitsIn(seg *segment) hits {
	v := seg.view
	if len(m.terms) == 0 || m.seqs != nil || v.caches == nil || seg.tail != nil || seg.isSubset {
		return m.findHits(seg)
	}
	key := hitsKey{seg.firstSeq, seg.revision, m.termsKey}
	found, ok := v.caches.hits.get(key)
	if !ok {
		if found = m.findHits(seg); v.err == nil {
			v.caches.hits.put(key, found, hitsOverhead+len(key.terms)+8*len(found.rows))
		}
	}
	return found
}

func (m *matcher) findHits(seg *segment) hits {
	allowed, all := m.offsets(seg)
	if all || allowed.count() == 0 {
		return hits{all: all}
	}
	offsets := seg.uint16s(offsetColumn)
	rows := make(bitset, offsets.len()/64+1)
	for i := range offsets.len() {
		rows[i/64] |= allowed.bit(uint32(offsets.at(i))) << (i % 64)
	}
	return hits{rows: rows}
}

// offsets returns the events of a segment that have the terms and seqs, unless all of them do.
func (m *matcher) offsets(seg *segment) (allowed bitset, all bool) {
	all = m.seqs == nil
	for _, seq := range within(m.seqs, seg.firstSeq, seg.endSeq-1) {
		allowed.add(uint32(seq - seg.firstSeq))
	}
	for _, term := range m.terms {
		if having := seg.view.having(seg.header, term); all {
			allowed, all = having, false
		} else {
			allowed = allowed.intersect(having)
		}
		if allowed.count() == 0 {
			break
		}
	}
	return allowed, all || allowed.count() == seg.events
}
