package sqlite

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// A store has about as many sessions as events, too many to count them all for one page of the list.

func ranksSessions(a *storage.Aggregation, m *matcher) bool {
	return slices.Equal(a.By, []storage.Dimension{storage.BySession}) && a.Step == 0 && a.Limit > 0 && m.sessions == nil
}

// eachSession calls found for every matching row of some segments that has a session.
func (v *view) eachSession(segments []*header, m *matcher, found func(id uint32)) {
	v.eachRow(segments, m, func(seg *segment, row int) {
		if id := seg.uint32s(sessionColumn).at(row); id != 0 {
			found(id)
		}
	})
}

// sessionsIn returns the sessions that have a matching row in some segments.
func (v *view) sessionsIn(segments []*header, m *matcher) *numberSet {
	var found []int64
	v.eachSession(segments, m, func(id uint32) { found = append(found, int64(id)) })
	return newNumberSet(found)
}

// rankAmong ranks only some sessions, each by all of its matching rows.
func (v *view) rankAmong(candidates *numberSet, a *storage.Aggregation, m *matcher) []storage.Group {
	narrowed := *m
	narrowed.allow(storage.BySession, candidates)
	c := v.newCounter(a, &narrowed)
	v.count(c)
	return v.results(c)
}

// latestSessions ranks sessions by a time. That time is one of the session's own rows', so only a session with a row
// since some moment can rank above that moment. It goes back until it has enough of those.
func (v *view) latestSessions(a *storage.Aggregation, m *matcher) []storage.Group {
	recent := *m
	if a.After != nil && a.After.Value < math.MaxInt64 {
		recent.to = min(recent.to, a.After.Value+1)
	}
	for rows := 16 * a.Limit; ; rows *= 8 {
		window := recent
		latest := v.firstByTime(&window, false, nil, rows)
		if len(latest) >= rows {
			window.from = -latest[rows-1].order
		}
		groups := v.rankAmong(v.sessionsIn(v.segments(), &window), a, m)
		if len(latest) < rows || len(groups) == a.Limit && groups[a.Limit-1].Rank(a.Order).Value >= window.from {
			return groups
		}
	}
}

// amongCandidates narrows a matcher to the sessions that can be on the first page by a count, over some segments.
// Finding those takes a number for each session, where ranking takes a whole group.
func (v *view) amongCandidates(segments []*header, a *storage.Aggregation, m *matcher) *matcher {
	counted := *m
	if a.Order == storage.OrderErrors {
		counted.names = slices.Clone(m.names)
		counted.allow(storage.ByOutcome, v.numbers(names, []string{string(storage.OutcomeError)}))
	}
	least := v.least(sessions)
	var counts []uint32
	v.eachSession(segments, &counted, func(id uint32) {
		if i := int(id - least); id >= least {
			counts = append(counts, make([]uint32, max(i+1-len(counts), 0))...)
			counts[i]++
		}
	})
	ascending := slices.DeleteFunc(slices.Clone(counts), func(n uint32) bool { return n == 0 })
	if len(ascending) < a.Limit {
		return m
	}
	slices.Sort(ascending)
	var candidates []int64
	for i, n := range counts {
		if n >= ascending[len(ascending)-a.Limit] {
			candidates = append(candidates, int64(least)+int64(i))
		}
	}
	narrowed := *m
	narrowed.allow(storage.BySession, newNumberSet(candidates))
	return &narrowed
}

// maxSegmentsSinceTop is how far the top sessions of a rollup may fall behind before they are found afresh.
const maxSegmentsSinceTop = 8

// topSessions gives the first page of sessions by a count. More rows only raise a session, so the page is among
// the top sessions of the settled segments, which a rollup keeps, and the sessions that have a row in any other.
func (v *view) topSessions(a *storage.Aggregation, m *matcher) []storage.Group {
	c := v.newCounter(a, m)
	next := v.newRollup(c)
	next.key += fmt.Sprint(" top ", a.Order, a.Limit)
	old := v.keptPartOf(next)
	if behind := len(next.revisions) - len(old.revisions); behind > maxSegmentsSinceTop || behind > 0 && len(old.revisions) == 0 {
		settled := slices.DeleteFunc(slices.Clone(v.segments()), func(h *header) bool { return !next.has(h) })
		c.m = v.amongCandidates(settled, a, m)
		v.addSegments([]*counter{c}, func(_ int, h *header) bool { return next.has(h) })
		next.topSessions = v.results(c)
		v.keep(next, 2*len(next.topSessions)*int(unsafe.Sizeof(storage.Group{})))
		old = next
	}
	others := slices.DeleteFunc(slices.Clone(v.segments()), old.has)
	active := v.sessionsIn(others, m)
	groups := v.rankAmong(active, a, m)
	for _, top := range old.topSessions {
		if id, _ := v.number(sessions, top.Key[storage.BySession]); !active.has(id) {
			groups = append(groups, top)
		}
	}
	return a.Arrange(groups)
}
