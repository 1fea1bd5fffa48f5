package triage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// tally is a group as package findings reads it, with what it is a cell of.
type tally struct {
	cause
	findings.Cell
}

// cause is a tool, and for failed calls their error group.
type cause struct {
	storage.ToolName
	outcome, group string
}

func tallyOf(g *storage.Group) tally {
	t := tally{
		cause: cause{g.ToolName(), g.Key[storage.ByOutcome], g.Key[storage.ByErrorGroup]},
		Cell: findings.Cell{
			Stage: findings.Stage{Version: g.Key[storage.ByServerVersion]}, First: g.First, Last: g.Last, Calls: g.Events, Hurt: g.Sessions,
		},
	}
	for _, b := range g.Latency {
		t.Durations = append(t.Durations, findings.Bin{MS: storage.BucketMS(b.Index), Calls: b.Count})
	}
	return t
}

func talliesOf(groups []storage.Group) []tally {
	tallies := make([]tally, len(groups))
	for i := range groups {
		tallies[i] = tallyOf(&groups[i])
	}
	return tallies
}

// dailyBy counts by server, version, tool and day, and by any further dimensions.
func dailyBy(s storage.Selection, by ...storage.Dimension) storage.Aggregation {
	a := storage.CountsBy(s, append([]storage.Dimension{storage.ByServer, storage.ByServerVersion, storage.ByTool}, by...)...)
	a.Step = findings.Day
	return a
}

// latencyBy asks for the durations of the successful calls. To fail quickly is no gain.
func latencyBy(s storage.Selection, by ...storage.Dimension) storage.Aggregation {
	a := storage.CountsBy(s.Ending(string(storage.OutcomeOK)), by...)
	a.Latency = true
	return a
}

func cellsByTool(tallies []tally) map[storage.ToolName][]findings.Cell {
	cells := map[storage.ToolName][]findings.Cell{}
	for _, t := range tallies {
		cells[t.ToolName] = append(cells[t.ToolName], t.Cell)
	}
	return cells
}

func orderVersions(tallies []tally) map[string]*findings.Versions {
	cells := map[string][]findings.Cell{}
	for _, t := range tallies {
		cells[t.Server] = append(cells[t.Server], t.Cell)
	}
	versions := make(map[string]*findings.Versions, len(cells))
	for server := range cells {
		versions[server] = findings.OrderVersions(cells[server])
	}
	return versions
}

// staged runs an aggregation over all time, and parts the cells of redefined tools at the change.
func (q *Queries) staged(ctx context.Context, s *survey, a storage.Aggregation) ([]tally, error) {
	groups, err := q.Store.Aggregate(ctx, a)
	if err != nil {
		return nil, err
	}
	var tallies []tally
	var halves []storage.Aggregation
	for i := range groups[0] {
		g := &groups[0][i]
		t := tallyOf(g)
		d, ok := s.redefined[t.ToolName]
		t.Redefined = ok && d.ServerVersion == t.Version && !t.Last.Before(d.First)
		if !t.Redefined || !t.First.Before(d.First) {
			tallies = append(tallies, t)
			continue
		}
		half := a
		for _, dimension := range a.By {
			half.Selection = half.With(dimension, g.Key[dimension])
		}
		before, after := half, half
		before.From, before.To, after.From, after.To = t.First, d.First, d.First, t.Last.Add(time.Microsecond)
		halves = append(halves, before, after)
	}
	if len(halves) == 0 {
		return tallies, nil
	}
	groups, err = q.Store.Aggregate(ctx, halves...)
	for i := range groups {
		for _, t := range talliesOf(groups[i]) {
			t.Redefined = i%2 == 1
			tallies = append(tallies, t)
		}
	}
	return tallies, err
}

// hits are the cells of a problem's calls: all that are kept, and those that the reader's filter picks.
type hits struct{ all, seen []findings.Cell }

// hitsOf counts the calls that pick selects, by their cause.
func (q *Queries) hitsOf(
	ctx context.Context, s *survey, pick func(query.Filter) storage.Selection, by ...storage.Dimension,
) (map[cause]*hits, error) {
	daily := dailyBy(pick(s.scope), by...)
	daily.Sessions = true
	all, err := q.staged(ctx, s, daily)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	seen, err := q.seen(ctx, s, daily, pick, all)
	byCause := map[cause]*hits{}
	for _, t := range all {
		byCause[t.cause] = cmp.Or(byCause[t.cause], &hits{})
		byCause[t.cause].all = append(byCause[t.cause].all, t.Cell)
	}
	for _, t := range seen {
		if h := byCause[t.cause]; h != nil {
			h.seen = append(h.seen, t.Cell)
		}
	}
	return byCause, err
}

// seen counts whom the filter's calls hurt. Unless the filter is narrower than its scope, all has their sessions.
func (q *Queries) seen(
	ctx context.Context, s *survey, daily storage.Aggregation, pick func(query.Filter) storage.Selection, all []tally,
) ([]tally, error) {
	daily.Selection, daily.Sessions = pick(s.filter), true
	alone := daily
	alone.Selection, alone.Sessions = daily.With(storage.BySession, ""), false
	// A loop is in a session, so neither it nor the calls of one session have any that are alone.
	if daily.Looping || s.filter.Session != "" && s.filter.Session != query.None {
		alone.Selection = daily.With(storage.BySession)
	}
	aggregations := []storage.Aggregation{alone}
	if all == nil || len(s.filter.Values()) > len(s.scope.Values()) {
		aggregations, all = append(aggregations, daily), nil
	}
	groups, err := q.Store.Aggregate(ctx, aggregations...)
	if err != nil {
		return nil, err
	}
	seen := talliesOf(groups[0])
	for i := range seen {
		seen[i].Hurt = seen[i].Calls
	}
	return slices.Concat(seen, all, talliesOf(slices.Concat(groups[1:]...))), nil
}
