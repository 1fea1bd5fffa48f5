package explorer

import (
	"context"
	"iter"
)

// Rows lists events of every class without their payloads: newest first, or oldest first if the filter has a
// session. It can be reversed.
func (q *Queries) Rows(ctx context.Context, f Filter, p Page) (List[Row], error) {
	return ask(ctx, q, f, func(ctx context.Context) (List[Row], error) {
		return q.rowPage(ctx, f.selection(), (f.Session != "" && f.Session != None) != p.Reverse, p)
	})
}

func (q *Queries) rowPage(ctx context.Context, s Selection, oldestFirst bool, p Page) (List[Row], error) {
	if _, err := sortedBy(p, "timestamp", map[string]bool{"timestamp": true}); err != nil {
		return List[Row]{}, err
	}
	c, err := p.start(func(c cursor) bool { return c.Position != nil })
	if err != nil {
		return List[Row]{}, err
	}
	var list List[Row]
	var rows []Row
	query := RowQuery{Selection: s, OldestFirst: oldestFirst, After: c.Position, Limit: p.limit() + 1}
	if s.Search == nil {
		rows, err = q.store.Rows(ctx, query)
	} else {
		rows, list.SearchedTo, err = q.searchRows(ctx, query)
	}
	list.Items = append([]Row{}, rows[:min(len(rows), p.limit())]...)
	if len(rows) > p.limit() {
		list.NextCursor = cursor{Position: new(rows[p.limit()-1].Position())}.String()
	} else if !list.SearchedTo.IsZero() {
		list.NextCursor = cursor{Position: &Position{Time: list.SearchedTo}}.String()
	}
	return list, err
}

// Events is like Rows, with whole events.
func (q *Queries) Events(ctx context.Context, f Filter, p Page) (List[Event], error) {
	return ask(ctx, q, f, func(ctx context.Context) (List[Event], error) {
		rows, err := q.Rows(ctx, f, p)
		if err != nil {
			return List[Event]{}, err
		}
		events, err := q.whole(ctx, rows.Items)
		return List[Event]{Items: events, NextCursor: rows.NextCursor, SearchedTo: rows.SearchedTo}, err
	})
}

// whole adds their payloads to rows. It leaves out an event that was deleted in the meantime.
func (q *Queries) whole(ctx context.Context, rows []Row) ([]Event, error) {
	events := make([]Event, 0, len(rows))
	if len(rows) == 0 {
		return events, nil
	}
	bodies, err := q.store.Bodies(ctx, distinct(rows, func(r *Row) string { return r.ID }))
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		if body, ok := bodies[row.ID]; ok {
			e, err := readEvent(row, body)
			if err != nil {
				return nil, err
			}
			events = append(events, e)
		}
	}
	return events, nil
}

// Event returns one event by its ID, or ErrNotFound.
func (q *Queries) Event(ctx context.Context, id string) (Event, error) {
	return ask(ctx, q, Filter{}, func(ctx context.Context) (Event, error) {
		rows, err := q.store.Rows(ctx, RowQuery{Selection: Selection{IDs: []string{id}}, Limit: 1})
		if err != nil {
			return Event{}, err
		}
		events, err := q.whole(ctx, rows)
		if err != nil {
			return Event{}, err
		}
		if len(events) == 0 {
			return Event{}, ErrNotFound
		}
		return events[0], nil
	})
}

// All yields the items of every page of a list, from the given page on. An error ends it.
func All[T any](p Page, list func(Page) (List[T], error)) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for page := p; ; {
			l, err := list(page)
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range l.Items {
				if !yield(&l.Items[i], nil) {
					return
				}
			}
			if page.Cursor = l.NextCursor; page.Cursor == "" {
				return
			}
		}
	}
}

// maxExamples is how many events stand for a group or a finding.
const maxExamples = 5

// examples returns the latest rows of a selection.
func (q *Queries) examples(ctx context.Context, s Selection) ([]Row, error) {
	return q.store.Rows(ctx, RowQuery{Selection: s, Limit: maxExamples})
}
