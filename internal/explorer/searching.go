package explorer

import (
	"context"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/search"
)

// A search reads every event that the other filters leave. So it goes through time in windows, and can stop after any.
const (
	firstSearchWindow = time.Minute
	lastSearchWindow  = 365 * 24 * time.Hour
)

// searchRows is like Store.Rows. If a quarter of a query's time passes first, it also returns how far it got.
func (q *Queries) searchRows(ctx context.Context, query RowQuery) (rows []Row, reached time.Time, err error) {
	limit, start := q.opts.Timeout/4, q.opts.Now()
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// The first window has the whole time of a query, so that going on always gets further.
	step := ctx
	for length := firstSearchWindow; len(rows) < query.Limit; step = timed {
		began := q.opts.Now()
		if step == timed && began.Sub(start) > limit {
			return rows, reached, nil
		}
		found, end, err := q.searchWindow(step, query, length)
		switch {
		case err != nil && step.Err() != nil && ctx.Err() == nil:
			return rows, reached, nil
		case err != nil:
			return nil, time.Time{}, err
		}
		if rows, reached = append(rows, found...), end; end.IsZero() {
			break
		}
		query.After = &Position{Time: end}
		if q.opts.Now().Sub(began) < limit/16 {
			length = min(4*length, lastSearchWindow)
		}
	}
	return rows[:min(len(rows), query.Limit)], time.Time{}, nil
}

// searchWindow searches a length of time from the next event that the other filters leave, and returns its other end.
// That is zero if no event is left.
func (q *Queries) searchWindow(ctx context.Context, query RowQuery, length time.Duration) (rows []Row, end time.Time, err error) {
	unsearched := query
	unsearched.Search, unsearched.Limit = nil, 1
	next, err := q.store.Rows(ctx, unsearched)
	if err != nil || len(next) == 0 {
		return nil, end, err
	}
	if query.OldestFirst {
		if end = next[0].Time.Add(length); query.To.IsZero() || end.Before(query.To) {
			query.To = end
		}
	} else if end = next[0].Time.Add(-length); end.After(query.From) {
		query.From = end
	}
	rows, err = q.store.Rows(ctx, query)
	return rows, end, err
}

// Matches returns where the event has the words of a filter's Query, or nil if that is blank.
func (e *Event) Matches(query string) []search.Match {
	q := search.Parse(query)
	if q == nil {
		return nil
	}
	body, _ := e.Record.MarshalJSON() // it was read from JSON
	return q.Matches(body)
}

// Matches returns, by their IDs, where the rows that a filter found have the words of its Query.
func (q *Queries) Matches(ctx context.Context, f Filter, rows []Row) (map[string][]search.Match, error) {
	query := search.Parse(f.Query)
	if query == nil || len(rows) == 0 {
		return nil, nil
	}
	return ask(ctx, q, f, func(ctx context.Context) (map[string][]search.Match, error) {
		bodies, err := q.store.Bodies(ctx, distinct(rows, func(r *Row) string { return r.ID }))
		matches := make(map[string][]search.Match, len(bodies))
		for id, body := range bodies {
			matches[id] = query.Matches(body)
		}
		return matches, err
	})
}
