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

// narrowedTo returns a segment that has every row of this one that may match: a subset, or this one.
func (s *segment) narrowedTo(m *matcher) *segment {
	col, set, owners := m.owners(s.header)
	if s.tail != nil || len(owners) == 0 || len(owners) > maxSubsetOwners {
		return s
	}
	key := subsetKey{firstSeq: s.firstSeq, revision: s.revision, col: col}
	copy(key.owners[:], owners)
	subset := s.view.caches.subsets.getOrMake(s.view, key, func() (*packed, int) { return s.subsetOf(col, set) })
	if subset == nil {
		return s
	}
	return &segment{header: s.header, view: s.view, loaded: *subset, inMemory: true}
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

// subsetOf packs the owners' rows, or returns nil if they are more than maxSubsetRows.
func (s *segment) subsetOf(by column, owners *numberSet) (subset *packed, size int) {
	subset = new(packed)
	ids, rows := s.uint32s(by), 0
	for c := range s.cells() {
		var facts []fact
		for i, end := c.rows(); i < end; i++ {
			if owners.has(ids.at(i)) {
				facts = append(facts, s.fact(i))
			}
		}
		if rows += len(facts); rows > maxSubsetRows {
			return nil, subsetOverhead
		}
		if len(facts) > 0 {
			subset.appendCell(c.key(), facts)
		}
	}
	for _, data := range subset {
		size += cap(data)
	}
	return subset, subsetOverhead + size
}

func (c cell) key() cellKey {
	key := cellKey{cellDimensions: c.flags()}
	for d := range cellDimensions {
		key[d] = c.name(d)
	}
	return key
}

func (s *segment) fact(row int) fact {
	return fact{
		time: s.times().at(row), session: s.uint32s(sessionColumn).at(row), user: s.uint32s(userColumn).at(row),
		input: s.uint32s(inputColumn).at(row), output: s.uint32s(outputColumn).at(row),
		latency: s.uint16s(latencyColumn).at(row), offset: s.uint16s(offsetColumn).at(row),
	}
}
