package explorer

import "context"

// Count returns the number of events that Rows lists.
func (q *Queries) Count(ctx context.Context, f Filter) (int64, error) {
	return ask(ctx, q, f, func(ctx context.Context) (int64, error) {
		groups, err := q.store.Aggregate(ctx, countsBy(f.selection()))
		if err != nil {
			return 0, err
		}
		return only(groups[0]).Events, nil
	})
}
