package sqlite

// A user has a few rows in each of many segments, and a page asks for them dozens of times. A subset is a segment
// with only the rows of a few users or sessions, small enough to keep in memory.

const (
	maxSubsetBytes = 4 << 20
	// maxSubsetRows keeps one busy user from displacing all subsets. Queries soon find enough of such a user's rows.
	maxSubsetRows = 256
	// maxSubsetOwners is the most users or sessions that one subset is made for.
	maxSubsetOwners = 4
	// subsetOverhead is about what a subset takes besides its columns.
	subsetOverhead = 400
)

type subsetKey struct {
	firstSeq, revision int64
	// col is userColumn or sessionColumn, and owners are its values in the subset, padded with 0.
	col    column
	owners [maxSubsetOwners]int64
}

// subset never changes.
type subset struct {
	// columns is nil if there would be more than maxSubsetRows.
	columns *[columns][]byte
	size    int
}

// narrowedTo returns a segment that has every row of this one that may match: a subset, or this one.
func (s *segment) narrowedTo(m *matcher) *segment {
	kept := s.view.caches
	col, set, owners := m.owners(s.header)
	if kept == nil || s.tail != nil || len(owners) == 0 || len(owners) > maxSubsetOwners {
		return s
	}
	key := subsetKey{firstSeq: s.firstSeq, revision: s.revision, col: col}
	copy(key.owners[:], owners)
	found, ok := kept.subsets.get(key)
	if !ok {
		if found = s.subsetOf(col, set); s.view.err == nil {
			kept.subsets.put(key, found, found.size)
		}
	}
	if found.columns == nil {
		return s
	}
	return &segment{header: s.header, view: s.view, loaded: *found.columns, isSubset: true}
}

// owners returns the matcher's users or else its sessions, and those of them that a segment may have.
func (m *matcher) owners(h *header) (col column, set *numberSet, inSegment []int64) {
	switch {
	case m.users != nil && !m.users.zero:
		return userColumn, m.users, m.users.sorted
	case m.sessions != nil && !m.sessions.zero:
		return sessionColumn, m.sessions, within(m.sessions.sorted, h.minSession, h.maxSession)
	}
	return 0, nil, nil
}

func (s *segment) subsetOf(by column, owners *numberSet) subset {
	var rows []int
	for ids, i := s.uint32s(by), 0; i < ids.len(); i++ {
		if !owners.has(ids.at(i)) {
			continue
		}
		if rows = append(rows, i); len(rows) > maxSubsetRows {
			return subset{size: subsetOverhead}
		}
	}
	e := subset{columns: new([columns][]byte), size: subsetOverhead}
	for col := range columns {
		// Not nil, even without rows, since that would read the whole segment's column.
		e.columns[col] = make([]byte, 0, int64(len(rows))*rowWidths[col])
	}
	if len(rows) > 0 {
		s.appendRows(e.columns, rows)
	}
	for _, data := range e.columns {
		e.size += cap(data)
	}
	return e
}

// appendRows packs some of the segment's rows, which are in ascending order.
func (s *segment) appendRows(packed *[columns][]byte, rows []int) {
	var facts []fact
	for c := range s.cells() {
		_, end := c.rows()
		for facts = facts[:0]; len(rows) > 0 && rows[0] < end; rows = rows[1:] {
			facts = append(facts, s.fact(rows[0]))
		}
		if len(facts) == 0 {
			continue
		}
		key := cellKey{cellDimensions: c.flags()}
		for d := range cellDimensions {
			key[d] = c.name(d)
		}
		appendCell(packed, key, facts)
	}
}

func (s *segment) fact(row int) fact {
	return fact{
		time: s.times().at(row), session: s.uint32s(sessionColumn).at(row), user: s.uint32s(userColumn).at(row),
		input: s.uint32s(inputColumn).at(row), output: s.uint32s(outputColumn).at(row),
		latency: s.uint16s(latencyColumn).at(row), offset: s.uint16s(offsetColumn).at(row),
	}
}
