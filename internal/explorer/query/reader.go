// Package query has what all of the explorer's questions share: the filter, the page, the time limit and the steps of a search.
package query

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Errors of queries, besides *ParameterError. Any other error means that the store failed or took too long, and
// its text is fit to show.
var (
	ErrNotFound = errors.New("not found")
	ErrReadOnly = errors.New("this explorer is read-only: set read_only to false to erase users or to close findings")
)

// Reader is what every query needs.
type Reader struct {
	Store storage.Store
	// Timeout limits each query.
	Timeout time.Duration
	Now     func() time.Time
}

// Ask checks the filter, and runs a query within the time limit.
func Ask[T any](ctx context.Context, q Reader, f Filter, query func(context.Context) (T, error)) (answer T, err error) {
	if err := f.Validate(); err != nil {
		return answer, err
	}
	ctx, cancel := context.WithTimeout(ctx, q.Timeout)
	defer cancel()
	if answer, err = query(ctx); err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("the query took more than %s, so try a shorter time range: %w", q.Timeout, ctx.Err())
	}
	return answer, err
}

// Whole adds their payloads to rows. It leaves out an event that was deleted in the meantime.
func (q Reader) Whole(ctx context.Context, rows []storage.Row) ([]storage.Event, error) {
	events := make([]storage.Event, 0, len(rows))
	if len(rows) == 0 {
		return events, nil
	}
	bodies, err := q.Store.Bodies(ctx, Distinct(rows, func(r *storage.Row) string { return r.ID }))
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		if body, ok := bodies[row.ID]; ok {
			e, err := storage.ReadEvent(row, body)
			if err != nil {
				return nil, err
			}
			events = append(events, e)
		}
	}
	return events, nil
}

// WholeByID is like Whole, with the events under their IDs.
func (q Reader) WholeByID(ctx context.Context, rows []storage.Row) (map[string]*storage.Event, error) {
	events, err := q.Whole(ctx, rows)
	byID := make(map[string]*storage.Event, len(events))
	for i := range events {
		byID[events[i].ID] = &events[i]
	}
	return byID, err
}

// MaxExamples is how many events stand for a group or a finding.
const MaxExamples = 5

// Examples returns the latest rows of a selection.
func (q Reader) Examples(ctx context.Context, s storage.Selection) ([]storage.Row, error) {
	return q.Store.Rows(ctx, storage.RowQuery{Selection: s, Limit: MaxExamples})
}

// WholeBatch is how many whole events are held at a time.
const WholeBatch = 250
