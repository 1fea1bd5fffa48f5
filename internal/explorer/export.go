package explorer

import (
	"context"
	"iter"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Export yields every selected event in the order of Rows. An error ends it. The time limit applies to each page that
// it reads, and it holds nothing of the store in between.
//
// A filter's user stands for all of their UserEvents. Those that do not name them come last.
func (q *Queries) Export(ctx context.Context, f query.Filter) iter.Seq2[*storage.Event, error] {
	return func(yield func(*storage.Event, error) bool) {
		var theirs storage.UserEvents
		if user := query.ExactValue(f.User); user != "" {
			var err error
			if theirs, err = q.UserEvents(ctx, user); err != nil {
				yield(nil, err)
				return
			}
		}
		page := func(p query.Page) (query.List[storage.Event], error) { return q.Events(ctx, f, p) }
		for e, err := range query.All(query.Page{Limit: query.WholeBatch}, page) {
			if !yield(e, err) || err != nil {
				return
			}
		}
		unnamed := f.Selection().With(storage.ByUser, "")
		for unnamed.IDs = range slices.Chunk(theirs.Unnamed, query.WholeBatch) {
			events, err := q.eventsByID(ctx, unnamed)
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range events {
				if !yield(&events[i], nil) {
					return
				}
			}
		}
	}
}
