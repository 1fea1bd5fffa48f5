package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

var rowColumns = columnsOf[storedRow]()

// Rows implements storage.Store.
func (s *Store) Rows(ctx context.Context, query storage.RowQuery) ([]storage.Row, error) {
	q, rows := s.newSelection(&query.Selection), []storage.Row{}
	if q.empty {
		return rows, nil
	}
	direction := "DESC"
	if query.OldestFirst {
		direction = "ASC"
	}
	if after := query.After; after != nil {
		beyond, bounds := "<", between(time.Time{}, after.Time.Add(time.Microsecond))
		if query.OldestFirst {
			beyond, bounds = ">", between(after.Time, time.Time{})
		}
		q.where("%s AND (time_us != %d OR id %s %s)", bounds, after.Time.UnixMicro(), beyond, q.p.text(after.ID))
	}
	order := fmt.Sprintf(" ORDER BY day %[1]s, time_us %[1]s, id %[1]s LIMIT 1 BY id LIMIT %d", direction, query.Limit)
	var plain, ofTasks []storedRow
	queries, ctx := errgroup.WithContext(ctx)
	queries.Go(func() (err error) {
		// Without FINAL, ClickHouse reads in the table's order and stops at the limit. LIMIT BY drops the duplicates.
		plain, err = run[storedRow](ctx, q, "SELECT "+rowColumns+" "+q.plainRows(false)+order)
		return err
	})
	queries.Go(func() error {
		// Most selections have no task, and the join takes longer to plan than this takes to run.
		some, err := run[storedRow](ctx, q, "SELECT id FROM "+s.table("events")+" PREWHERE about_task AND "+q.coarse+" LIMIT 1")
		if len(some) > 0 {
			ofTasks, err = run[storedRow](ctx, q, "SELECT "+rowColumns+" "+q.taskRows()+order)
		}
		return err
	})
	if err := queries.Wait(); err != nil {
		return nil, err
	}
	for _, stored := range slices.Concat(plain, ofTasks) {
		rows = append(rows, stored.row())
	}
	slices.SortFunc(rows, func(a, b storage.Row) int { return a.Position().Compare(b.Position()) })
	if !query.OldestFirst {
		slices.Reverse(rows)
	}
	return rows[:min(len(rows), query.Limit)], nil
}

// run answers a query that was written with a selection's conditions.
func run[T any](ctx context.Context, q *selection, sql string) ([]T, error) {
	return query[T](ctx, q.store, sql, q.p)
}

// Bodies implements storage.Store.
func (s *Store) Bodies(ctx context.Context, ids []string) (map[string][]byte, error) {
	type body struct {
		ID   string `json:"id"`
		Body string `json:"body"`
	}
	var p parameters
	stored, err := query[body](ctx, s, "SELECT id, body FROM "+s.table("bodies")+" WHERE id IN "+p.texts(ids), p)
	bodies := make(map[string][]byte, len(stored))
	for _, b := range stored {
		bodies[b.ID] = []byte(b.Body)
	}
	return bodies, err
}
