package sqlite

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Aggregate implements storage.Store.
func (s *Store) Aggregate(ctx context.Context, aggregations ...storage.Aggregation) ([][]storage.Group, error) {
	results := make([][]storage.Group, len(aggregations))
	err := s.read(ctx, func(v *view) {
		counters := map[int]*counter{}
		for i := range aggregations {
			a := &aggregations[i]
			switch m := v.matcher(&a.Selection); {
			case ranksSessions(a, m) && (a.Order == storage.OrderFirst || a.Order == storage.OrderLast):
				results[i] = v.latestSessions(a, m)
			case ranksSessions(a, m) && a.After == nil:
				results[i] = v.topSessions(a, m)
			default:
				counters[i] = v.newCounter(a, m)
			}
		}
		v.count(slices.Collect(maps.Values(counters))...)
		for i, c := range counters {
			results[i] = v.results(c)
		}
	})
	return results, err
}

// count fills the counters' totals. It reads a segment once for all of them, and not at all where rollups have it.
func (v *view) count(counters ...*counter) {
	kept, next := make([]*rollup, len(counters)), make([]*rollup, len(counters))
	for i, c := range counters {
		next[i] = v.newRollup(c)
		kept[i] = v.keptPartOf(next[i])
		if kept[i].totals != nil {
			c.totals = kept[i].totals.clone()
		}
	}
	v.addSegments(counters, func(i int, h *header) bool { return next[i].has(h) && !kept[i].has(h) })
	for i, c := range counters {
		// A copy has no spare capacity, and so may fit where the totals do not.
		if len(next[i].revisions) > len(kept[i].revisions) && c.size() <= maxRollupBytes/2 {
			next[i].totals = c.clone()
			v.keep(next[i], next[i].totals.size())
		}
	}
	v.addSegments(counters, func(i int, h *header) bool { return !next[i].has(h) })
}

// addSegments adds to each counter the segments that are wanted for it.
func (v *view) addSegments(counters []*counter, wanted func(counter int, h *header) bool) {
	for _, h := range v.segments() {
		seg := v.open(h)
		for i, c := range counters {
			if v.err == nil && wanted(i, h) && c.m.mayMatch(h) {
				c.addSegment(seg)
			}
		}
	}
}

// results returns a counter's groups in order. It reads the names only of those that may be returned.
func (v *view) results(c *counter) []storage.Group {
	a := c.a
	var found, atCursor []*group
	for i := range c.groups {
		g, place := &c.groups[i], 1
		if a.After != nil {
			place = cmp.Or(cmp.Compare(a.After.Value, g.value(a.Order)), cmp.Compare(a.After.Last, g.last))
		}
		if place == 0 {
			atCursor = append(atCursor, g)
		} else if place > 0 {
			found = append(found, g)
		}
	}
	if a.Limit > 0 && len(found) > a.Limit {
		found = firstWithTies(found, a.Limit, func(g, h *group) int {
			return cmp.Or(cmp.Compare(h.value(a.Order), g.value(a.Order)), cmp.Compare(h.last, g.last))
		})
	}
	groups := make([]storage.Group, 0, len(atCursor)+len(found))
	for _, g := range slices.Concat(atCursor, found) {
		groups = append(groups, v.result(c, g))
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

func (v *view) result(c *counter, g *group) storage.Group {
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
		result.Latency, result.Sessions, result.Users = f.histogram(), f.sessions.count(), f.users.count()
	}
	return result
}
