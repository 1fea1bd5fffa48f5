package sqlite

import (
	"math"
	"slices"
	"strings"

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
	// termsKey is the terms as one text.
	termsKey string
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

func (v *view) matcher(s *storage.Selection) *matcher {
	m := &matcher{from: math.MinInt64, to: math.MaxInt64, terms: termsOf(s.Tags), latency: s.Latency, search: s.Search}
	slices.Sort(m.terms)
	m.termsKey = strings.Join(m.terms, termSeparator)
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
		seqs = slices.DeleteFunc(seqs, func(seq int64) bool { return len(within(m.seqs, seq, seq)) == 0 })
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

// covers reports whether the time range has all of a segment.
func (m *matcher) covers(h *header) bool { return h.minTime >= m.from && h.maxTime < m.to }

func (m *matcher) matchesCell(c cell) bool {
	for _, condition := range m.names {
		if !condition.allowed.has(c.name(condition.dimension)) {
			return false
		}
	}
	return c.flags()&m.flags == m.flags
}

// each calls found with every run of matching rows, from lo up to hi, which lies within one cell.
func (m *matcher) each(seg *segment, found func(c cell, lo, hi int)) {
	if m.search != nil {
		m.eachFound(seg, found)
	} else {
		m.eachFiltered(seg, found)
	}
}

// eachFiltered is like each, but for the search.
func (m *matcher) eachFiltered(seg *segment, found func(c cell, lo, hi int)) {
	hits := m.hitsIn(seg)
	if !hits.all && hits.rows == nil {
		return
	}
	onlyHits := m.sessions == nil && m.users == nil && m.times == nil && m.latency == nil
	var rows *rowMatcher
	for c := range seg.cells() {
		if !m.matchesCell(c) {
			continue
		}
		lo, hi := c.rows()
		if first, last := c.int64(cellFirst), c.int64(cellLast); last < m.from || first >= m.to {
			continue
		} else if first < m.from || last >= m.to {
			lo = seg.times().search(lo, hi, m.from)
			hi = seg.times().search(lo, hi, m.to)
		}
		for start, end := hits.run(lo, hi); start < end; start, end = hits.run(end, hi) {
			if onlyHits {
				found(c, start, end)
				continue
			}
			if rows == nil {
				rows = m.rowMatcher(seg)
			}
			eachRun(start, end, rows.matches, func(lo, hi int) { found(c, lo, hi) })
		}
	}
}

// rowMatcher has those columns of a segment that a matcher looks at.
type rowMatcher struct {
	m               *matcher
	latencies       uint16s
	sessions, users uint32s
	times           int64s
}

func (m *matcher) rowMatcher(seg *segment) *rowMatcher {
	r := &rowMatcher{m: m}
	if m.sessions != nil {
		r.sessions = seg.uint32s(sessionColumn)
	}
	if m.users != nil {
		r.users = seg.uint32s(userColumn)
	}
	if m.times != nil {
		r.times = seg.times()
	}
	if m.latency != nil {
		r.latencies = seg.uint16s(latencyColumn)
	}
	return r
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

func (r *rowMatcher) matches(i int) bool {
	return (r.sessions == nil || r.m.sessions.has(r.sessions.at(i))) &&
		(r.users == nil || r.m.users.has(r.users.at(i))) &&
		(r.latencies == nil || int(r.latencies.at(i)) > r.m.latency.From && int(r.latencies.at(i)) <= r.m.latency.To) &&
		(r.times == nil || len(within(r.m.times, r.times.at(i), r.times.at(i))) > 0)
}

// seqs returns all matching events.
func (v *view) seqs(m *matcher) (all []int64) {
	for _, h := range v.segments() {
		if m.mayMatch(h) {
			seg := v.open(h)
			m.each(seg, func(_ cell, lo, hi int) {
				for i := lo; i < hi; i++ {
					all = append(all, seg.seq(i))
				}
			})
		}
	}
	return all
}
