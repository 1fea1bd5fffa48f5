package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"time"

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
	// about_task leads the table's key. With it in the order, ClickHouse reads in that order and stops at the limit.
	order := fmt.Sprintf(" ORDER BY about_task %[1]s, day %[1]s, time_us %[1]s, id %[1]s", direction)
	stored, err := q.firstRows(ctx, q.plainRows(false)+order, query.Limit)
	if err != nil {
		return nil, err
	}
	if len(stored) == query.Limit {
		// A task's row that lies beyond all of these would not make the list.
		last := timeOf(stored[len(stored)-1].Time)
		if query.OldestFirst {
			q.to = last.Add(time.Microsecond)
		} else {
			q.from = last
		}
	}
	// Most selections have no task, and the join takes longer to plan than this takes to run.
	ofTasks, err := run[storedRow](ctx, q,
		"SELECT id FROM "+s.table("events")+" PREWHERE about_task AND "+between(q.from, q.to)+" AND "+q.coarse+" LIMIT 1")
	if len(ofTasks) > 0 {
		ofTasks, err = q.firstRows(ctx, q.taskRows()+order, query.Limit)
	}
	if err != nil {
		return nil, err
	}
	for _, r := range slices.Concat(stored, ofTasks) {
		rows = append(rows, r.row())
	}
	slices.SortFunc(rows, func(a, b storage.Row) int { return a.Position().Compare(b.Position()) })
	if !query.OldestFirst {
		slices.Reverse(rows)
	}
	return rows[:min(len(rows), query.Limit)], nil
}

// firstRows returns up to n rows of an ordered FROM clause, each event once. With LIMIT BY to drop the duplicates, ClickHouse
// would read every column of every selected row.
func (q *selection) firstRows(ctx context.Context, from string, n int) ([]storedRow, error) {
	for limit := n; ; limit *= 2 {
		rows, err := run[storedRow](ctx, q, fmt.Sprint("SELECT ", rowColumns, " ", from, " LIMIT ", limit))
		var distinct []storedRow
		seen := map[string]bool{}
		for _, r := range rows {
			if !seen[r.ID] {
				distinct = append(distinct, r)
			}
			seen[r.ID] = true
		}
		if len(rows) < limit || len(distinct) >= n {
			return distinct[:min(len(distinct), n)], err
		}
	}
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
