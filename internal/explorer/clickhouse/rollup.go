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
	// ClickHouse counts the rows of each part without reading them. Its own list of parts would need a further grant.
	parts, err := run[storedGroup](ctx, a.selection, fmt.Sprintf(`WITH (
		SELECT groupArray(toInt32(partition)) FROM (
			SELECT partition FROM (SELECT _partition_id AS partition, _part, count() AS rows FROM %s GROUP BY partition, _part)
			GROUP BY partition HAVING countIf(rows > 0) = 1
		)
	) AS merged_days SELECT * FROM (%s UNION ALL %s UNION ALL %s) WHERE events > 0`, a.store.table("events"),
		a.grouped(a.sums(), rolledUp, fmt.Sprint("toInt64(hour) * ", time.Hour.Microseconds())),
		a.grouped(a.sums(), a.plainRows(true, "("+strings.Join(uncovered, " OR ")+")"), "time_us"),
		a.grouped(a.sums(), a.taskRows(), "time_us")))
	if err != nil || len(parts) == 0 {
		return nil, err
	}
	var distinct []storedGroup
	if figures := a.distincts(); len(figures) > 0 {
		// These need the rows themselves, but only of the days that have any.
		first, last := parts[0].First, parts[0].Last
		for i := range parts {
			first, last = min(first, parts[i].First), max(last, parts[i].Last)
		}
		a.where("day >= %d AND day <= %d", spanOf(timeOf(first), day), spanOf(timeOf(last), day))
		if distinct, err = run[storedGroup](ctx, a.selection, a.grouped(strings.Join(figures, ", "), a.allRows(false), "time_us")); err != nil {
			return nil, err
		}
	}
	return a.Arrange(a.merge(parts, distinct)), nil
}

// merge adds up the parts of each group, and gives it its distinct counts.
func (a *aggregation) merge(parts, distinct []storedGroup) []storage.Group {
	type place struct {
		key   storage.Key
		start int64
	}
	placeOf := func(s *storedGroup) (p place) {
		p.start = s.Start
		copy(p.key[:], s.Key)
		return p
	}
	sums := map[place]*storedGroup{}
	for i := range parts {
		if part, at := &parts[i], placeOf(&parts[i]); sums[at] == nil {
			sums[at] = part
		} else {
			sums[at].add(part)
		}
	}
	for i := range distinct {
		// A group that arrived between the two queries waits for the next question.
		if sum := sums[placeOf(&distinct[i])]; sum != nil {
			sum.Sessions, sum.Users = distinct[i].Sessions, distinct[i].Users
		}
	}
	groups := make([]storage.Group, 0, len(sums))
	for _, sum := range sums {
		groups = append(groups, a.group(sum))
	}
	return groups
}

func (g *storedGroup) add(part *storedGroup) {
	g.Events += part.Events
	g.Errors += part.Errors
	g.HiddenFailures += part.HiddenFailures
	g.FailedTasks += part.FailedTasks
	g.InputTokens += part.InputTokens
	g.OutputTokens += part.OutputTokens
	g.MaxOutputTokens, g.First, g.Last = max(g.MaxOutputTokens, part.MaxOutputTokens), min(g.First, part.First), max(g.Last, part.Last)
	for bucket, count := range part.Latencies {
		g.Latencies[bucket] += count
	}
}
