package clickhouse

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// The projection is made of these same expressions, which is how ClickHouse knows that it can answer from it.
const (
	totals = `count() AS events, countIf(outcome = 'error') AS errors, countIf(outcome = 'hidden_failure') AS hidden_failures,
		countIf(outcome = 'failed_task') AS failed_tasks, sum(input_tokens) AS all_input_tokens, sum(output_tokens) AS all_output_tokens,
		max(output_tokens) AS max_output_tokens, min(time_us) AS first_us, max(time_us) AS last_us`
	latencies = `sumMap(map(latency_bucket, toUInt64(1))) AS latencies`
)

// maxConcurrentQueries keeps one page from taking all of a server's slots.
const maxConcurrentQueries = 4

// storedGroup is a row of an aggregation's result. It lacks the columns that were not asked for.
type storedGroup struct {
	Key             []string      `json:"key"`
	Start           int64         `json:"start_us"`
	Events          int64         `json:"events"`
	Errors          int64         `json:"errors"`
	HiddenFailures  int64         `json:"hidden_failures"`
	FailedTasks     int64         `json:"failed_tasks"`
	InputTokens     int64         `json:"all_input_tokens"`
	OutputTokens    int64         `json:"all_output_tokens"`
	MaxOutputTokens int64         `json:"max_output_tokens"`
	First           int64         `json:"first_us"`
	Last            int64         `json:"last_us"`
	Latencies       map[int]int64 `json:"latencies"`
	Sessions        int64         `json:"sessions"`
	Users           int64         `json:"users"`
}

// Aggregate implements storage.Store.
func (s *Store) Aggregate(ctx context.Context, aggregations ...storage.Aggregation) ([][]storage.Group, error) {
	results := make([][]storage.Group, len(aggregations))
	queries, ctx := errgroup.WithContext(ctx)
	queries.SetLimit(maxConcurrentQueries)
	for i := range aggregations {
		queries.Go(func() (err error) {
			a := s.newAggregation(&aggregations[i])
			switch {
			case a.empty:
			case a.fitsRollup():
				results[i], err = a.fromRollup(ctx)
			default:
				results[i], err = a.fromRows(ctx)
			}
			return err
		})
	}
	return results, queries.Wait()
}

// aggregation is a storage.Aggregation as SQL.
type aggregation struct {
	*selection
	*storage.Aggregation
	// by are the dimensions in the order in which they break a tie, and keys their columns.
	by   []storage.Dimension
	keys []string
}

func (s *Store) newAggregation(a *storage.Aggregation) *aggregation {
	q := &aggregation{selection: s.newSelection(&a.Selection), Aggregation: a, by: slices.Compact(slices.Sorted(slices.Values(a.By)))}
	for _, dimension := range q.by {
		q.keys = append(q.keys, dimensionColumns[dimension])
		if dimension == storage.BySession || dimension == storage.ByUser {
			q.where("%s != ''", dimensionColumns[dimension])
		}
	}
	return q
}

// grouped returns a query for figures of each group. microseconds is the expression for a row's time.
func (a *aggregation) grouped(figures, from, microseconds string) string {
	keys, start := slices.Clone(a.keys), "toInt64(0)"
	key := "CAST([" + strings.Join(keys, ", ") + "], 'Array(String)')"
	if step := a.Step.Microseconds(); step != 0 {
		start, keys = fmt.Sprintf("intDiv(%s, %d) * %[2]d", microseconds, step), append(keys, "start_us")
	}
	if len(keys) > 0 {
		from += " GROUP BY " + strings.Join(keys, ", ")
	}
	return fmt.Sprintf("SELECT %s AS key, %s AS start_us, %s %s", key, start, figures, from)
}

// allRows is the FROM clause for every selected row.
func (a *aggregation) allRows(final bool) string {
	columns := append(slices.Clone(a.keys), "time_us", "input_tokens", "output_tokens", "latency_bucket", "session_hash", "user_hash")
	if !slices.Contains(a.by, storage.ByOutcome) {
		columns = append(columns, "outcome")
	}
	return fmt.Sprintf("FROM (SELECT %[1]s %s UNION ALL SELECT %[1]s %[3]s)", strings.Join(columns, ", "), a.plainRows(final), a.taskRows())
}

// sums returns the figures that can be added up across parts of the rows.
func (a *aggregation) sums() string {
	if a.Latency {
		return totals + ", " + latencies
	}
	return totals
}

// distincts returns the figures that cannot, and that duplicates do not change.
func (a *aggregation) distincts() (figures []string) {
	if a.Sessions {
		figures = append(figures, "uniqExactIf(session_hash, session_hash != 0) AS sessions")
	}
	if a.Users {
		figures = append(figures, "uniqExactIf(user_hash, user_hash != 0) AS users")
	}
	return figures
}

var rankColumns = map[storage.Order]string{
	storage.OrderEvents: "events", storage.OrderErrors: "errors", storage.OrderFirst: "first_us", storage.OrderLast: "last_us",
}

// fromRows counts the rows themselves.
func (a *aggregation) fromRows(ctx context.Context) ([]storage.Group, error) {
	return a.read(ctx, a.grouped(strings.Join(append(a.distincts(), a.sums()), ", "), a.allRows(true), "time_us")+a.ranking())
}

// ranking returns the clauses with which ClickHouse ranks the groups, since there may be one for every session.
func (a *aggregation) ranking() string {
	sql, rank := " HAVING events > 0", "-toInt64("+rankColumns[a.Order]+"), -last_us, key"
	if after := a.After; after != nil {
		var key []string
		for _, dimension := range a.by {
			key = append(key, after.Key[dimension])
		}
		sql += fmt.Sprintf(" AND (%s) > (%d, %d, %s)", rank, -after.Value, -after.Last, a.p.texts(key))
	}
	sql += " ORDER BY " + rank + ", start_us"
	if a.Limit > 0 {
		sql += fmt.Sprint(" LIMIT ", a.Limit)
	}
	return sql
}

func (a *aggregation) read(ctx context.Context, sql string) ([]storage.Group, error) {
	stored, err := run[storedGroup](ctx, a.selection, sql)
	groups := make([]storage.Group, len(stored))
	for i := range stored {
		groups[i] = a.group(&stored[i])
	}
	return groups, err
}

func (a *aggregation) group(s *storedGroup) storage.Group {
	g := storage.Group{
		Events: s.Events, Errors: s.Errors, HiddenFailures: s.HiddenFailures, FailedTasks: s.FailedTasks,
		InputTokens: s.InputTokens, OutputTokens: s.OutputTokens, MaxOutputTokens: s.MaxOutputTokens,
		First: timeOf(s.First), Last: timeOf(s.Last), Sessions: s.Sessions, Users: s.Users,
	}
	for i, value := range s.Key[:min(len(s.Key), len(a.by))] {
		g.Key[a.by[i]] = value
	}
	if a.Step != 0 {
		g.Start = timeOf(s.Start)
	}
	for _, index := range slices.Sorted(maps.Keys(s.Latencies)) {
		if index != untimed {
			g.Latency = append(g.Latency, storage.Bucket{Index: index, Count: s.Latencies[index]})
		}
	}
	return g
}
