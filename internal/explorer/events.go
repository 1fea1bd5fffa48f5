package explorer

import (
	"cmp"
	"context"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/search"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Rows lists events of every class without their payloads: newest first, or oldest first if the filter has a
// session. It can be reversed.
func (q *Queries) Rows(ctx context.Context, f query.Filter, p query.Page) (query.List[storage.Row], error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (query.List[storage.Row], error) {
		return q.rowPage(ctx, f.Selection(), (f.Session != "" && f.Session != query.None) != p.Reverse, p)
	})
}

func (q *Queries) rowPage(ctx context.Context, s storage.Selection, oldestFirst bool, p query.Page) (query.List[storage.Row], error) {
	if _, err := query.SortedBy(p, "timestamp", map[string]bool{"timestamp": true}); err != nil {
		return query.List[storage.Row]{}, err
	}
	c, err := p.Start(func(c query.Cursor) bool { return c.Position != nil })
	if err != nil {
		return query.List[storage.Row]{}, err
	}
	var list query.List[storage.Row]
	var rows []storage.Row
	wanted := storage.RowQuery{Selection: s, OldestFirst: oldestFirst, After: c.Position, Limit: p.Size() + 1}
	if s.Search == nil {
		rows, err = q.Store.Rows(ctx, wanted)
	} else {
		rows, list.SearchedTo, err = q.SearchRows(ctx, wanted)
	}
	list.Items = append([]storage.Row{}, first(rows, p.Size())...)
	if len(rows) > p.Size() {
		list.NextCursor = query.Cursor{Position: new(rows[p.Size()-1].Position())}.String()
	} else if !list.SearchedTo.IsZero() {
		list.NextCursor = query.Cursor{Position: &storage.Position{Time: list.SearchedTo}}.String()
	}
	return list, err
}

// Events is like Rows, with whole events.
func (q *Queries) Events(ctx context.Context, f query.Filter, p query.Page) (query.List[storage.Event], error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (query.List[storage.Event], error) {
		rows, err := q.Rows(ctx, f, p)
		if err != nil {
			return query.List[storage.Event]{}, err
		}
		events, err := q.Whole(ctx, rows.Items)
		return query.List[storage.Event]{Items: events, NextCursor: rows.NextCursor, SearchedTo: rows.SearchedTo}, err
	})
}

// Event returns one event by its ID, or ErrNotFound.
func (q *Queries) Event(ctx context.Context, id string) (storage.Event, error) {
	events, err := q.eventsByID(ctx, storage.Selection{IDs: []string{id}})
	if len(events) == 0 {
		return storage.Event{}, cmp.Or(err, query.ErrNotFound)
	}
	return events[0], nil
}

// eventsByID returns the events that a selection names by their IDs, newest first.
func (q *Queries) eventsByID(ctx context.Context, s storage.Selection) ([]storage.Event, error) {
	return query.Ask(ctx, q.Reader, query.Filter{}, func(ctx context.Context) ([]storage.Event, error) {
		rows, err := q.Store.Rows(ctx, storage.RowQuery{Selection: s, Limit: len(s.IDs)})
		if err != nil {
			return nil, err
		}
		return q.Whole(ctx, rows)
	})
}

// Matches returns, by their IDs, where the rows that a filter found have the words of its Query.
func (q *Queries) Matches(ctx context.Context, f query.Filter, rows []storage.Row) (map[string][]search.Match, error) {
	terms := search.Parse(f.Query)
	if terms == nil || len(rows) == 0 {
		return nil, nil
	}
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (map[string][]search.Match, error) {
		bodies, err := q.Store.Bodies(ctx, query.Distinct(rows, func(r *storage.Row) string { return r.ID }))
		matches := make(map[string][]search.Match, len(bodies))
		for id, body := range bodies {
			matches[id] = terms.Matches(body)
		}
		return matches, err
	})
}

// Count returns the number of events that Rows lists.
func (q *Queries) Count(ctx context.Context, f query.Filter) (int64, error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (int64, error) {
		groups, err := q.Store.Aggregate(ctx, storage.CountsBy(f.Selection()))
		if err != nil {
			return 0, err
		}
		return storage.Only(groups[0]).Events, nil
	})
}

// commonest joins the rows that have equal keys, the largest group first. Rows, and groups that tie, keep their order.
func commonest[K comparable](rows []storage.Row, keyOf func(*storage.Row) K) (groups [][]storage.Row) {
	at := map[K]int{}
	for _, r := range rows {
		key := keyOf(&r)
		if _, ok := at[key]; !ok {
			at[key], groups = len(groups), append(groups, nil)
		}
		groups[at[key]] = append(groups[at[key]], r)
	}
	slices.SortStableFunc(groups, func(a, b []storage.Row) int { return cmp.Compare(len(b), len(a)) })
	return groups
}

func first[T any](items []T, n int) []T { return items[:min(len(items), n)] }
