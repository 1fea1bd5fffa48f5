package query

import (
	"context"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// A search reads every event that the other filters leave. So it goes through time in windows, and can stop after any.
const (
	firstSearchWindow = time.Minute
	lastSearchWindow  = 365 * 24 * time.Hour
)

// SearchRows is like Store.Rows. If it runs out of time, it also returns how far it got.
func (q Reader) SearchRows(ctx context.Context, query storage.RowQuery) (rows []storage.Row, reached time.Time, err error) {
	reached, err = q.inWindows(ctx, query, func(ctx context.Context, window storage.RowQuery) (bool, error) {
		found, err := q.Store.Rows(ctx, window)
		if err == nil {
			rows = append(rows, found...)
		}
		return len(rows) >= query.Limit, err
	})
	return rows[:min(len(rows), query.Limit)], reached, err
}

// SearchedTo searches a filter's events, newest first. It returns how far back it got if it runs out of time, and else
// the zero time. Figures need every event in their range, so ask for them from that time on.
func (q Reader) SearchedTo(ctx context.Context, f Filter) (time.Time, error) {
	return Ask(ctx, q, f, func(ctx context.Context) (time.Time, error) { return q.searchedTo(ctx, f.Selection()) })
}

func (q Reader) searchedTo(ctx context.Context, s storage.Selection) (time.Time, error) {
	if s.Search == nil {
		return time.Time{}, nil
	}
	return q.inWindows(ctx, storage.RowQuery{Selection: s}, func(ctx context.Context, window storage.RowQuery) (bool, error) {
		_, err := q.Store.Aggregate(ctx, storage.CountsBy(window.Selection))
		return false, err
	})
}

// CanCount reports whether a selection has no search, or one that ends in time.
func (q Reader) CanCount(ctx context.Context, s storage.Selection) bool {
	reached, err := q.searchedTo(ctx, s)
	return err == nil && reached.IsZero()
}

// inWindows searches one span of time after another, until search has enough or no event is left. If a quarter of a
// query's time passes first, it returns how far it got.
func (q Reader) inWindows(
	ctx context.Context, rest storage.RowQuery, search func(context.Context, storage.RowQuery) (enough bool, err error),
) (reached time.Time, err error) {
	limit, start := q.Timeout/4, q.Now()
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// The first window has the whole time of a query, so that going on always gets further.
	step := ctx
	for length := firstSearchWindow; ; step = timed {
		unsearched := rest
		unsearched.Search, unsearched.Limit = nil, 1
		next, err := q.Store.Rows(ctx, unsearched)
		if err != nil || len(next) == 0 {
			return time.Time{}, err
		}
		began := q.Now()
		if step == timed && began.Sub(start) > limit {
			return reached, nil
		}
		window, end, last := cutWindow(&rest, next[0].Time, length)
		enough, err := search(step, window)
		switch {
		case err != nil && step.Err() != nil && ctx.Err() == nil:
			return reached, nil
		case err != nil || enough || last:
			return time.Time{}, err
		}
		reached = end
		if q.Now().Sub(began) < limit/16 {
			length = min(4*length, lastSearchWindow)
		}
	}
}

// cutWindow takes a length of time off a query, from its next event on. The last window is all that is left.
func cutWindow(rest *storage.RowQuery, next time.Time, length time.Duration) (window storage.RowQuery, end time.Time, last bool) {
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
