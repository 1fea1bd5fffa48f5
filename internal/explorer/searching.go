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

// searchRows is like Store.Rows. If it runs out of time, it also returns how far it got.
func (q *Queries) searchRows(ctx context.Context, query RowQuery) (rows []Row, reached time.Time, err error) {
	reached, err = q.inWindows(ctx, query, func(ctx context.Context, window RowQuery) (bool, error) {
		found, err := q.store.Rows(ctx, window)
		if err == nil {
			rows = append(rows, found...)
		}
		return len(rows) >= query.Limit, err
	})
	return rows[:min(len(rows), query.Limit)], reached, err
}

// SearchedTo searches a filter's events, newest first. It returns how far back it got if it runs out of time, and else
// the zero time. Figures need every event in their range, so ask for them from that time on.
func (q *Queries) SearchedTo(ctx context.Context, f Filter) (time.Time, error) {
	return ask(ctx, q, f, func(ctx context.Context) (time.Time, error) { return q.searchedTo(ctx, f.selection()) })
}

func (q *Queries) searchedTo(ctx context.Context, s Selection) (time.Time, error) {
	if s.Search == nil {
		return time.Time{}, nil
	}
	return q.inWindows(ctx, RowQuery{Selection: s}, func(ctx context.Context, window RowQuery) (bool, error) {
		_, err := q.store.Aggregate(ctx, countsBy(window.Selection))
		return false, err
	})
}

// canCount reports whether a selection has no search, or one that ends in time.
func (q *Queries) canCount(ctx context.Context, s Selection) bool {
	reached, err := q.searchedTo(ctx, s)
	return err == nil && reached.IsZero()
}

// inWindows searches one span of time after another, until search has enough or no event is left. If a quarter of a
// query's time passes first, it returns how far it got.
func (q *Queries) inWindows(
	ctx context.Context, rest RowQuery, search func(context.Context, RowQuery) (enough bool, err error),
) (reached time.Time, err error) {
	limit, start := q.opts.Timeout/4, q.opts.Now()
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// The first window has the whole time of a query, so that going on always gets further.
	step := ctx
	for length := firstSearchWindow; ; step = timed {
		next, err := q.nextUnsearched(ctx, rest)
		if err != nil || next == nil {
			return time.Time{}, err
		}
		began := q.opts.Now()
		if step == timed && began.Sub(start) > limit {
			return reached, nil
		}
		window, end, last := cutWindow(&rest, next.Time, length)
		enough, err := search(step, window)
		switch {
		case err != nil && step.Err() != nil && ctx.Err() == nil:
			return reached, nil
		case err != nil || enough || last:
			return time.Time{}, err
		}
		reached = end
		if q.opts.Now().Sub(began) < limit/16 {
			length = min(4*length, lastSearchWindow)
		}
	}
}

// nextUnsearched returns the first event that the other filters leave, if there is one.
func (q *Queries) nextUnsearched(ctx context.Context, query RowQuery) (*Row, error) {
	query.Search, query.Limit = nil, 1
	rows, err := q.store.Rows(ctx, query)
	if len(rows) == 0 {
		return nil, err
	}
	return &rows[0], err
}

// cutWindow takes a length of time off a query, from its next event on. The last window is all that is left.
func cutWindow(rest *RowQuery, next time.Time, length time.Duration) (window RowQuery, end time.Time, last bool) {
	window = *rest
	if rest.OldestFirst {
		end = next.Add(length)
		if !rest.To.IsZero() && !end.Before(rest.To) {
			return window, end, true
		}
		window.To, rest.From = end, end
	} else {
		end = next.Add(-length)
		if !end.After(rest.From) {
			return window, end, true
		}
		window.From, rest.To = end, end
	}
	return window, end, false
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
