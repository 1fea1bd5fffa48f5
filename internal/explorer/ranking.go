package explorer

import (
	"context"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// ranking lists the values of a dimension that has too many to sort in memory.
type ranking struct {
	by    storage.Dimension
	order storage.Order
	// first are the rows that values are ranked by. Values that only have rows among rest, if that is set, come after.
	first storage.Selection
	rest  *storage.Selection
}

// rankedPage returns one page of a ranking's values.
func (q *Queries) rankedPage(ctx context.Context, r ranking, p query.Page) (values []string, next string, err error) {
	if p.Reverse {
		return nil, "", query.ErrReverse
	}
	at, err := p.Start(func(c query.Cursor) bool { return c.Rank != nil })
	if err != nil {
		return nil, "", err
	}
	// One more than a page shows whether there is a next.
	var found []query.Cursor
	if !at.Rest {
		groups, err := q.Store.Aggregate(ctx, r.aggregation(r.first, at.Rank, p.Size()+1))
		if err != nil {
			return nil, "", err
		}
		for i := range groups[0] {
			found = append(found, query.Cursor{Rank: new(groups[0][i].Rank(r.order))})
		}
		at.Rank = nil
	}
	if r.rest != nil && len(found) <= p.Size() {
		rest, err := q.rankRest(ctx, r, at.Rank, p.Size()+1-len(found))
		if err != nil {
			return nil, "", err
		}
		found = append(found, rest...)
	}
	if len(found) > p.Size() {
		found = found[:p.Size()]
		next = found[len(found)-1].String()
	}
	for _, c := range found {
		values = append(values, c.Rank.Key[r.by])
	}
	return values, next, nil
}

func (r ranking) aggregation(s storage.Selection, after *storage.Rank, limit int) storage.Aggregation {
	return storage.Aggregation{Selection: s, By: []storage.Dimension{r.by}, Order: r.order, After: after, Limit: limit}
}

// rankRest returns the places of at least n values that have none of the first rows, if there are so many.
func (q *Queries) rankRest(ctx context.Context, r ranking, after *storage.Rank, n int) (found []query.Cursor, err error) {
	for len(found) < n {
		groups, err := q.Store.Aggregate(ctx, r.aggregation(*r.rest, after, query.MaxLimit))
		if err != nil || len(groups[0]) == 0 {
			return found, err
		}
		batch, value := groups[0], func(g *storage.Group) string { return g.Key[r.by] }
		ranked, err := q.Store.Aggregate(ctx, storage.CountsBy(r.first.With(r.by, query.Distinct(batch, value)...), r.by))
		if err != nil {
			return nil, err
		}
		listed := query.Distinct(ranked[0], value)
		for i := range batch {
			after = new(batch[i].Rank(r.order))
			if _, isListed := slices.BinarySearch(listed, value(&batch[i])); !isListed {
				found = append(found, query.Cursor{Rank: after, Rest: true})
			}
		}
		if len(batch) < query.MaxLimit {
			break
		}
	}
	return found, nil
}
