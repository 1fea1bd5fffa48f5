package explorer

import (
	"context"
	"slices"
)

// ranking lists the values of a dimension that has too many to sort in memory.
type ranking struct {
	by    Dimension
	order Order
	// first are the rows that values are ranked by. Values that only have rows among rest, if that is set, come after.
	first Selection
	rest  *Selection
}

// rankedPage returns one page of a ranking's values.
func (q *Queries) rankedPage(ctx context.Context, r ranking, p Page) (values []string, next string, err error) {
	if p.Reverse {
		return nil, "", errReverse
	}
	at, err := p.start(func(c cursor) bool { return c.Rank != nil })
	if err != nil {
		return nil, "", err
	}
	// One more than a page shows whether there is a next.
	var found []cursor
	if !at.Rest {
		groups, err := q.store.Aggregate(ctx, r.aggregation(r.first, at.Rank, p.limit()+1))
		if err != nil {
			return nil, "", err
		}
		for i := range groups[0] {
			found = append(found, cursor{Rank: new(groups[0][i].Rank(r.order))})
		}
		at.Rank = nil
	}
	if r.rest != nil && len(found) <= p.limit() {
		rest, err := q.rankRest(ctx, r, at.Rank, p.limit()+1-len(found))
		if err != nil {
			return nil, "", err
		}
		found = append(found, rest...)
	}
	if len(found) > p.limit() {
		found = found[:p.limit()]
		next = found[len(found)-1].String()
	}
	for _, c := range found {
		values = append(values, c.Rank.Key[r.by])
	}
	return values, next, nil
}

func (r ranking) aggregation(s Selection, after *Rank, limit int) Aggregation {
	return Aggregation{Selection: s, By: []Dimension{r.by}, Order: r.order, After: after, Limit: limit}
}

// rankRest returns the places of at least n values that have none of the first rows, if there are so many.
func (q *Queries) rankRest(ctx context.Context, r ranking, after *Rank, n int) (found []cursor, err error) {
	for len(found) < n {
		groups, err := q.store.Aggregate(ctx, r.aggregation(*r.rest, after, MaxLimit))
		if err != nil || len(groups[0]) == 0 {
			return found, err
		}
		batch, value := groups[0], func(g *Group) string { return g.Key[r.by] }
		ranked, err := q.store.Aggregate(ctx, countsBy(r.first.with(r.by, distinct(batch, value)...), r.by))
		if err != nil {
			return nil, err
		}
		listed := distinct(ranked[0], value)
		for i := range batch {
			after = new(batch[i].Rank(r.order))
			if _, isListed := slices.BinarySearch(listed, value(&batch[i])); !isListed {
				found = append(found, cursor{Rank: after, Rest: true})
			}
		}
		if len(batch) < MaxLimit {
			break
		}
	}
	return found, nil
}
