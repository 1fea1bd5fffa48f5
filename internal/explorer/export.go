package explorer

import (
	"context"
	"io/fs"
	"iter"
	"slices"
)

// exportPage is how many events an export holds at a time.
const exportPage = 250

// Export yields every selected event in the order of Rows. An error ends it. The time limit applies to each page that
// it reads, and it holds nothing of the store in between.
//
// A filter's user stands for all of their UserEvents. Those that do not name them come last.
func (q *Queries) Export(ctx context.Context, f Filter) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		var theirs UserEvents
		if user := exactValue(f.User); user != "" {
			var err error
			if theirs, err = q.UserEvents(ctx, user); err != nil {
				yield(nil, err)
				return
			}
		}
		for e, err := range All(Page{Limit: exportPage}, func(p Page) (List[Event], error) { return q.Events(ctx, f, p) }) {
			if !yield(e, err) || err != nil {
				return
			}
		}
		unnamed := f.selection().with(ByUser, "")
		for unnamed.IDs = range slices.Chunk(theirs.Unnamed, exportPage) {
			events, err := ask(ctx, q, f, func(ctx context.Context) ([]Event, error) {
				rows, err := q.store.Rows(ctx, RowQuery{Selection: unnamed, Limit: exportPage})
				if err != nil {
					return nil, err
				}
				return q.whole(ctx, rows)
			})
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

// Backup returns a consistent copy of the store, which the caller must close. It has no time limit.
func (q *Queries) Backup(ctx context.Context) (fs.File, error) { return q.store.Backup(ctx) }
