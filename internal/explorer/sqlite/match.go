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

	// These are checked for each row. Each is nil if there is no such condition, and the numbers are sorted.
	sessions, users, seqs, times []int64
	terms                        []string
	latency                      *storage.BucketRange
	search                       *search.Query
}

type nameCondition struct {
	dimension storage.Dimension
	allowed   []int64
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
		m.allow(storage.ByRedactions, lists)
	}
	m.allowSeqs(v, "SELECT seq FROM events WHERE id = ?", s.IDs)
	m.allowSeqs(v, "SELECT seq FROM events WHERE call_id = ? AND call_id != ''", s.CallIDs)
	for _, t := range s.Times {
		m.times = append(m.times, t.UnixMicro())
	}
	slices.Sort(m.times)
	return m
}

// numbers returns those of the texts that have one.
func (c *conn) numbers(d dictionary, texts []string) (numbers []int64) {
	for _, text := range texts {
		if n, ok := c.number(d, text); ok {
			numbers = append(numbers, int64(n))
		}
	}
	return numbers
}

func (m *matcher) allow(d storage.Dimension, allowed []int64) {
	slices.Sort(allowed)
	m.nothing = m.nothing || len(allowed) == 0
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
		(m.sessions == nil || m.sessions[0] == 0 || len(within(m.sessions, h.minSession, h.maxSession)) > 0) &&
		(m.seqs == nil || len(within(m.seqs, h.firstSeq, h.endSeq-1)) > 0) &&
		(m.times == nil || len(within(m.times, h.minTime, h.maxTime)) > 0)
}

func (m *matcher) matchesCell(c cell) bool {
	for _, condition := range m.names {
		if !has(condition.allowed, int64(c.name(condition.dimension))) {
			return false
		}
	}
	return c.flags()&m.flags == m.flags
}

// each calls found with every run of matching rows, from lo up to hi, which lies within one cell.
func (m *matcher) each(seg *segment, found func(c cell, lo, hi int)) {
	var among []bitset
	for _, term := range m.terms {
		among = append(among, seg.having(term))
	}
	if m.search != nil {
		// A search reads only the bodies that all else leaves.
		var wanted bitset
		m.eachAmong(seg, among, func(_ cell, lo, hi int) {
			for i := lo; i < hi; i++ {
				wanted.add(seg.offset(i))
			}
		})
		among = append(among, seg.search(m.search, wanted))
	}
	m.eachAmong(seg, among, found)
}

// eachAmong is like each, with sets of offsets that a row must be in, in place of the matcher's terms and search.
func (m *matcher) eachAmong(seg *segment, among []bitset, found func(c cell, lo, hi int)) {
	if slices.ContainsFunc(among, func(offsets bitset) bool { return offsets.count() == 0 }) {
		return
	}
	everyRow := among == nil && m.sessions == nil && m.users == nil && m.seqs == nil && m.times == nil && m.latency == nil
	matches := func(row int) bool { return m.matchesRow(seg, among, row) }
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

func (m *matcher) matchesRow(seg *segment, among []bitset, row int) bool {
	if slices.ContainsFunc(among, func(offsets bitset) bool { return !offsets.has(seg.offset(row)) }) {
		return false
	}
	if m.latency != nil {
		if bucket := int(seg.uint16s(latencyColumn).at(row)) - 1; bucket < m.latency.From || bucket >= m.latency.To {
			return false
		}
	}
	return (m.sessions == nil || has(m.sessions, int64(seg.uint32s(sessionColumn).at(row)))) &&
		(m.users == nil || has(m.users, int64(seg.uint32s(userColumn).at(row)))) &&
		(m.seqs == nil || has(m.seqs, seg.seq(row))) &&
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

// eachRow calls found with every matching row of a segment.
func (v *view) eachRow(h *header, m *matcher, found func(seg *segment, row int)) {
	if !m.mayMatch(h) {
		return
	}
	seg := v.open(h)
	m.each(seg, func(_ cell, lo, hi int) {
		for row := lo; row < hi; row++ {
			found(seg, row)
		}
	})
}

// seqs returns all selected events, sorted.
func (v *view) seqs(s *storage.Selection) (all []int64) {
	m := v.matcher(s)
	for _, h := range v.segments() {
		v.eachRow(h, m, func(seg *segment, row int) { all = append(all, seg.seq(row)) })
	}
	slices.Sort(all)
	return all
}
