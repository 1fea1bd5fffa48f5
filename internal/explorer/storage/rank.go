package storage

import (
	"cmp"
	"slices"
)

// Rank is a group's place in an order: by Value and then Last, both greatest first, and then by the bytes of Key,
// dimension by dimension.
type Rank struct {
	Value int64
	// Last is Group.Last in Unix microseconds.
	Last int64
	Key  Key
}

// Rank returns the group's place in an order.
func (g *Group) Rank(order Order) Rank {
	r := Rank{Value: g.Events, Last: g.Last.UnixMicro(), Key: g.Key}
	switch order {
	case OrderErrors:
		r.Value = g.Errors
	case OrderFirst:
		r.Value = g.First.UnixMicro()
	case OrderLast:
		r.Value = r.Last
	}
	return r
}

// Compare returns a negative number if r comes before s.
func (r Rank) Compare(s Rank) int {
	if c := cmp.Or(cmp.Compare(s.Value, r.Value), cmp.Compare(s.Last, r.Last)); c != 0 {
		return c
	}
	return slices.Compare(r.Key[:], s.Key[:])
}

// Arrange applies the aggregation's Order, After and Limit to groups, in place.
func (a *Aggregation) Arrange(groups []Group) []Group {
	if a.After != nil {
		groups = slices.DeleteFunc(groups, func(g Group) bool { return g.Rank(a.Order).Compare(*a.After) <= 0 })
	}
	slices.SortFunc(groups, func(g, h Group) int {
		return cmp.Or(g.Rank(a.Order).Compare(h.Rank(a.Order)), g.Start.Compare(h.Start))
	})
	if a.Limit > 0 && len(groups) > a.Limit {
		return groups[:a.Limit]
	}
	return groups
}
