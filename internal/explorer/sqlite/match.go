package sqlite

import (
	"math"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/search"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// matcher is a selection in the store's own numbers.
type matcher struct {
	from, to int64
	// nothing is set if no row can match.
	nothing bool

	// These are checked once for each cell.
	names []nameCondition
	flags uint32

	// These are checked for each row. Each is nil if there is no such condition.
	sessions, users *numberSet
	terms           []string
	latency         *storage.BucketRange
	search          *search.Query
	// seqs and times are sorted.
	seqs, times []int64
}

type nameCondition struct {
	dimension storage.Dimension
	allowed   *numberSet
}

// numberSet is the numbers that a dimension may have.
type numberSet struct {
	// sorted has them all, and bits those other than 0, less least.
	sorted []int64
	bits   bitset
	least  uint32
	zero   bool
}

func newNumberSet(numbers []int64) *numberSet {
	slices.Sort(numbers)
	s := &numberSet{sorted: slices.Compact(numbers)}
	for _, n := range s.sorted {
		if n == 0 {
			s.zero = true
			continue
		}
		if s.least == 0 {
			s.least = uint32(n)
		}
		s.bits.add(uint32(n) - s.least)
	}
	return s
}

func (s *numberSet) has(n uint32) bool {
	if n == 0 {
		return s.zero
	}
	return s.bits.has(n - s.least)
}

// within returns the part of sorted numbers that is from lo to hi.
func within(sorted []int64, lo, hi int64) []int64 {
	start, _ := slices.BinarySearch(sorted, lo)
	end, _ := slices.BinarySearch(sorted[start:], hi+1)
	return sorted[start : start+end]
}

func has(sorted []int64, n int64) bool {
	_, found := slices.BinarySearch(sorted, n)
	return found
}

func (v *view) matcher(s *storage.Selection) *matcher {
	m := &matcher{from: math.MinInt64, to: math.MaxInt64, terms: termsOf(s.Tags), latency: s.Latency, search: s.Search}
	slices.Sort(m.terms)
	if !s.From.IsZero() {
		m.from = s.From.UnixMicro()
	}
	if !s.To.IsZero() {
		m.to = s.To.UnixMicro()
	}
	if s.Large {
		m.flags |= flagLarge
	}
	if s.Looping {
		m.flags |= flagLooping
	}
	for d := range storage.Dimensions {
		if texts, ok := s.Where[d]; ok {
			m.allow(d, v.numbers(dictionaryOf(d), texts))
		}
	}
	if s.Mask != "" {
		lists := v.query("SELECT id FROM names WHERE instr(char(10) || text || char(10), ?)", "\n"+s.Mask+"\n").integers()
		m.allow(storage.ByRedactions, newNumberSet(lists))
	}
	m.allowSeqs(v, "SELECT seq FROM events WHERE id = ?", s.IDs)
	m.allowSeqs(v, "SELECT seq FROM events WHERE call_id = ? AND call_id != ''", s.CallIDs)
	for _, t := range s.Times {
		m.times = append(m.times, t.UnixMicro())
	}
	slices.Sort(m.times)
	return m
}

func (c *conn) numbers(d dictionary, texts []string) *numberSet {
	var numbers []int64
	for _, text := range texts {
		if n, ok := c.number(d, text); ok {
			numbers = append(numbers, int64(n))
		}
	}
	return newNumberSet(numbers)
}

func (m *matcher) allow(d storage.Dimension, allowed *numberSet) {
	m.nothing = m.nothing || len(allowed.sorted) == 0
	switch d {
	case storage.BySession:
		m.sessions = allowed
	case storage.ByUser:
		m.users = allowed
	default:
		m.names = append(m.names, nameCondition{d, allowed})
	}
}

func (m *matcher) allowSeqs(v *view, sql string, values []string) {
	if len(values) == 0 {
		return
	}
	var seqs []int64
	for _, value := range values {
		seqs = append(seqs, v.query(sql, value).integers()...)
	}
	if m.seqs != nil {
		seqs = slices.DeleteFunc(seqs, func(seq int64) bool { return !has(m.seqs, seq) })
	}
	slices.Sort(seqs)
	m.seqs, m.nothing = seqs, m.nothing || len(seqs) == 0
}

// mayMatch reports whether a segment is worth reading.
func (m *matcher) mayMatch(h *header) bool {
	return !m.nothing && h.maxTime >= m.from && h.minTime < m.to &&
		(m.sessions == nil || m.sessions.zero || len(within(m.sessions.sorted, h.minSession, h.maxSession)) > 0) &&
		(m.seqs == nil || len(within(m.seqs, h.firstSeq, h.endSeq-1)) > 0) &&
		(m.times == nil || len(within(m.times, h.minTime, h.maxTime)) > 0)
}

func (m *matcher) matchesCell(c cell) bool {
	for _, condition := range m.names {
		if !condition.allowed.has(c.name(condition.dimension)) {
			return false
		}
	}
	return c.flags()&m.flags == m.flags
}

// hits are the events of a segment that are left by a matcher's seqs, terms and search.
type hits struct {
	// offsets is not used if all is set.
	offsets bitset
	all     bool
}

func (h hits) none() bool { return !h.all && h.offsets.count() == 0 }

// each calls found with every run of matching rows, from lo up to hi, which lies within one cell.
func (m *matcher) each(seg *segment, found func(c cell, lo, hi int)) {
	left := m.indexed(seg)
	if m.search != nil {
		// A search reads only the bodies that all else leaves.
		var wanted bitset
		m.eachAmong(seg, left, func(_ cell, lo, hi int) {
			for i := lo; i < hi; i++ {
				wanted.add(seg.offset(i))
			}
		})
		left = hits{offsets: seg.view.search(seg.header, m.search, wanted)}
	}
	m.eachAmong(seg, left, found)
}

// indexed returns the events of a segment that have the matcher's seqs and terms.
func (m *matcher) indexed(seg *segment) hits {
	left := hits{all: m.seqs == nil}
	for _, seq := range within(m.seqs, seg.firstSeq, seg.endSeq-1) {
		left.offsets.add(uint32(seq - seg.firstSeq))
	}
	for _, term := range m.terms {
		having := seg.view.having(seg.header, term)
		if !left.all {
			having = having.intersect(left.offsets)
		}
		left = hits{offsets: having, all: having.count() == seg.events}
	}
	return left
}

// eachAmong is like each, with the hits in place of the matcher's seqs, terms and search.
func (m *matcher) eachAmong(seg *segment, left hits, found func(c cell, lo, hi int)) {
	if left.none() {
		return
	}
	everyRow := left.all && m.sessions == nil && m.users == nil && m.times == nil && m.latency == nil
	matches := func(row int) bool { return (left.all || left.offsets.has(seg.offset(row))) && m.matchesRow(seg, row) }
	for c := range seg.cells() {
		first, last := c.int64(cellFirst), c.int64(cellLast)
		if last < m.from || first >= m.to || !m.matchesCell(c) {
			continue
		}
		lo, hi := c.rows()
		if first < m.from || last >= m.to {
			lo = seg.times().search(lo, hi, m.from)
			hi = seg.times().search(lo, hi, m.to)
		}
		if !everyRow {
			eachRun(lo, hi, matches, func(lo, hi int) { found(c, lo, hi) })
		} else if lo < hi {
			found(c, lo, hi)
		}
	}
}

func (m *matcher) matchesRow(seg *segment, row int) bool {
	if m.latency != nil {
		if bucket := int(seg.uint16s(latencyColumn).at(row)) - 1; bucket < m.latency.From || bucket >= m.latency.To {
			return false
		}
	}
	return (m.sessions == nil || m.sessions.has(seg.uint32s(sessionColumn).at(row))) &&
		(m.users == nil || m.users.has(seg.uint32s(userColumn).at(row))) &&
		(m.times == nil || has(m.times, seg.times().at(row)))
}

// eachRun calls found with every run of rows that match, from lo up to hi.
func eachRun(lo, hi int, matches func(row int) bool, found func(lo, hi int)) {
	for start, i := lo, lo; i <= hi; i++ {
		if i == hi || !matches(i) {
			if start < i {
				found(start, i)
			}
			start = i + 1
		}
	}
}

// eachRow calls found with every matching row of some segments.
func (v *view) eachRow(segments []*header, m *matcher, found func(seg *segment, row int)) {
	for _, h := range segments {
		if !m.mayMatch(h) {
			continue
		}
		seg := v.open(h).narrowedTo(m)
		m.each(seg, func(_ cell, lo, hi int) {
			for row := lo; row < hi; row++ {
				found(seg, row)
			}
		})
	}
}

// seqs returns all selected events, sorted.
func (v *view) seqs(s *storage.Selection) (all []int64) {
	v.eachRow(v.segments(), v.matcher(s), func(seg *segment, row int) { all = append(all, seg.seq(row)) })
	slices.Sort(all)
	return all
}
