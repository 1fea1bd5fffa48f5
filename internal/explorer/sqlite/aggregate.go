package sqlite

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Aggregate implements storage.Store.
func (s *Store) Aggregate(ctx context.Context, aggregations ...storage.Aggregation) ([][]storage.Group, error) {
	results := make([][]storage.Group, len(aggregations))
	err := s.read(ctx, func(v *view) {
		counters := make([]*counter, len(aggregations))
		for i := range aggregations {
			a := &aggregations[i]
			switch m := v.matcher(&a.Selection); {
			case ranksSessions(a, m) && (a.Order == storage.OrderFirst || a.Order == storage.OrderLast):
				results[i] = v.latestSessions(a, m)
			case ranksSessions(a, m) && a.After == nil:
				results[i] = v.topSessions(a, m, s.rollups)
			default:
				counters[i] = v.newCounter(a, m)
			}
		}
		v.count(slices.DeleteFunc(slices.Clone(counters), func(c *counter) bool { return c == nil }), s.rollups)
		for i, c := range counters {
			if c != nil {
				results[i] = v.results(c)
			}
		}
	})
	return results, err
}

// count fills the counters' totals. It reads a segment once for all of them, and not at all where rollups have it.
func (v *view) count(counters []*counter, kept *rollups) {
	segments := v.segments()
	isSettled := func(c *counter, i int) bool { return kept != nil && c.m.settles(segments, i) }
	settled, from := make([][]*header, len(counters)), make([]*rollup, len(counters))
	for j, c := range counters {
		for i, h := range segments {
			if isSettled(c, i) && c.m.mayMatch(h) {
				settled[j] = append(settled[j], h)
			}
		}
		if len(settled[j]) > 0 {
			from[j] = kept.get(c.rollupKey(settled[j][0]), v.state.revision, settled[j])
		}
		if from[j] != nil {
			c.totals = from[j].totals.clone()
		} else {
			c.totals, from[j] = v.newTotals(), &rollup{}
		}
	}
	add := func(wanted func(j, i int) bool) {
		for i, h := range segments {
			seg := v.open(h)
			for j, c := range counters {
				if v.err == nil && wanted(j, i) && c.m.mayMatch(h) {
					c.addSegment(seg)
				}
			}
		}
	}
	add(func(j, i int) bool { return isSettled(counters[j], i) && from[j].revisions[segments[i].firstSeq] == 0 })
	for j, c := range counters {
		if v.err == nil && len(settled[j]) > len(from[j].revisions) {
			kept.putTotals(c.rollupKey(settled[j][0]), v.state.revision, settled[j], c.totals)
		}
	}
	add(func(j, i int) bool { return !isSettled(counters[j], i) })
}

// results returns a counter's groups in order. It reads the names only of those that may be returned.
func (v *view) results(c *counter) []storage.Group {
	a := c.a
	type ranked struct {
		value, last int64
		*group
	}
	byRank := func(r, s ranked) int { return cmp.Or(cmp.Compare(s.value, r.value), cmp.Compare(s.last, r.last)) }
	var found, atCursor []ranked
	bound := ranked{value: math.MinInt64, last: math.MinInt64}
	keepFirst := func() {
		slices.SortFunc(found, byRank)
		bound = found[a.Limit-1]
		end := a.Limit
		for end < len(found) && byRank(found[end], bound) == 0 {
			end++
		}
		found = slices.Grow(found[:end], end)
	}
	for i := range c.groups {
		g := &c.groups[i]
		r := ranked{g.value(a.Order), g.last, g}
		place := 1
		if a.After != nil {
			place = byRank(r, ranked{value: a.After.Value, last: a.After.Last})
		}
		switch {
		case place == 0:
			atCursor = append(atCursor, r)
		case place > 0 && byRank(r, bound) <= 0:
			if found = append(found, r); a.Limit > 0 && len(found) >= 2*a.Limit && len(found) == cap(found) {
				keepFirst()
			}
		}
	}
	if a.Limit > 0 && len(found) > a.Limit {
		keepFirst()
	}
	var scratch bitset
	groups := make([]storage.Group, 0, len(atCursor)+len(found))
	for _, r := range slices.Concat(atCursor, found) {
		groups = append(groups, v.result(c, r.group, &scratch))
	}
	return a.Arrange(groups)
}

// value is that of the group's storage.Rank.
func (g *group) value(order storage.Order) int64 {
	switch order {
	case storage.OrderErrors:
		return g.errors
	case storage.OrderFirst:
		return g.first
	case storage.OrderLast:
		return g.last
	}
	return g.events
}

func (v *view) result(c *counter, g *group, scratch *bitset) storage.Group {
	result := storage.Group{
		Events: g.events, Errors: g.errors, HiddenFailures: g.hidden, FailedTasks: g.failedTasks,
		InputTokens: g.input, OutputTokens: g.output, MaxOutputTokens: g.maxOutput, First: fromMicros(g.first), Last: fromMicros(g.last),
	}
	for _, d := range c.byNames {
		result.Key[d] = v.text(names, c.names[g.key.names][d])
	}
	result.Key[storage.BySession], result.Key[storage.ByUser] = v.text(sessions, g.key.session), v.text(users, g.key.user)
	if c.step != 0 {
		result.Start = fromMicros(int64(g.key.step) * c.step)
	}
	if f := g.costly; f != nil {
		result.Latency, result.Sessions, result.Users = f.histogram(), f.sessions.count(scratch), f.users.count(scratch)
	}
	return result
}
