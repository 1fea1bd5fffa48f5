package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// rollupKeys are the dimensions of the hourly projection: all but the session and the user.
const rollupKeys = "class, outcome, type, server, server_version, tool, client, client_version, error_group, redactions"

// addedTotals adds up the totals of the parts of a group.
const addedTotals = `sum(events) AS events, sum(errors) AS errors, sum(hidden_failures) AS hidden_failures,
	sum(failed_tasks) AS failed_tasks, sum(all_input_tokens) AS all_input_tokens, sum(all_output_tokens) AS all_output_tokens,
	max(max_output_tokens) AS max_output_tokens, min(first_us) AS first_us, max(last_us) AS last_us`

// fitsRollup reports whether the projection has all that the aggregation selects and groups by.
func (a *aggregation) fitsRollup() bool {
	s := &a.Selection
	for _, dimension := range []storage.Dimension{storage.BySession, storage.ByUser} {
		if _, selected := s.Where[dimension]; selected || slices.Contains(a.by, dimension) {
			return false
		}
	}
	return a.Step%time.Hour == 0 && len(s.IDs)+len(s.CallIDs)+len(s.Times)+len(s.Tags) == 0 &&
		s.Search == nil && s.Latency == nil && !s.Large && !s.Looping
}

// fromRollup takes whole hours of merged days from the projection, and counts only the other rows.
//
// A projection sums each part by itself, so it counts an event twice while two parts hold it. A day that is one part
// has no duplicates. That is why the rollup is no materialized view, which would keep the double count for good.
func (a *aggregation) fromRollup(ctx context.Context) ([]storage.Group, error) {
	covered, uncovered := []string{"has(merged_days, day)"}, []string{"NOT has(merged_days, day)"}
	if !a.from.IsZero() {
		first := a.from.Add(time.Hour - 1).Truncate(time.Hour)
		covered = append(covered, fmt.Sprintf("day >= %d AND hour >= %d", spanOf(first, day), spanOf(first, time.Hour)))
		uncovered = append(uncovered, between(time.Time{}, first))
	}
	if !a.to.IsZero() {
		end := a.to.Truncate(time.Hour)
		covered = append(covered, fmt.Sprintf("day <= %d AND hour < %d", spanOf(end, day), spanOf(end, time.Hour)))
		uncovered = append(uncovered, between(end, time.Time{}))
	}
	rolledUp := "FROM " + a.store.table("events") + " WHERE NOT about_task AND " + allOf(slices.Concat(covered, a.fixed, a.settled))
	added := addedTotals
	if a.Latency {
		added += ", sumMap(latencies) AS latencies"
	}
	// ClickHouse counts the rows of each part without reading them. Its own list of parts would need a further grant.
	groups, err := a.read(ctx, fmt.Sprintf(`WITH (
		SELECT groupArray(toInt32(partition)) FROM (
			SELECT partition FROM (SELECT _partition_id AS partition, _part, count() AS rows FROM %s GROUP BY partition, _part)
			GROUP BY partition HAVING countIf(rows > 0) = 1
		)
	) AS merged_days
	SELECT key, start_us, %s FROM (SELECT * FROM (%s UNION ALL %s UNION ALL %s) WHERE events > 0) GROUP BY key, start_us`,
		a.store.table("events"), added,
		a.grouped(a.sums(), rolledUp, fmt.Sprint("toInt64(hour) * ", time.Hour.Microseconds())),
		a.grouped(a.sums(), a.plainRows(true, "("+strings.Join(uncovered, " OR ")+")"), "time_us"),
		a.grouped(a.sums(), a.taskRows(), "time_us"))+a.ranking())
	if err != nil || len(groups) == 0 || len(a.distincts()) == 0 {
		return groups, err
	}
	return groups, a.addDistincts(ctx, groups)
}

// addDistincts counts sessions and users. That takes the rows themselves, but only those of the groups' days.
func (a *aggregation) addDistincts(ctx context.Context, groups []storage.Group) error {
	type place struct {
		key   storage.Key
		start time.Time
	}
	byPlace := map[place]*storage.Group{}
	first, last := spanOf(groups[0].First, day), spanOf(groups[0].Last, day)
	for i := range groups {
		g := &groups[i]
		byPlace[place{g.Key, g.Start}] = g
		first, last = min(first, spanOf(g.First, day)), max(last, spanOf(g.Last, day))
	}
	a.where("day >= %d AND day <= %d", first, last)
	distinct, err := a.read(ctx, a.grouped(strings.Join(a.distincts(), ", "), a.allRows(false), "time_us"))
	for _, d := range distinct {
		// A group that arrived between the two queries waits for the next question.
		if g := byPlace[place{d.Key, d.Start}]; g != nil {
			g.Sessions, g.Users = d.Sessions, d.Users
		}
	}
	return err
}
