package triage

import (
	"cmp"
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
	return tally{
		cause: cause{g.ToolName(), g.Key[storage.ByOutcome], g.Key[storage.ByErrorGroup]},
		Cell: findings.Cell{
			Stage: findings.Stage{Version: g.Key[storage.ByServerVersion]}, First: g.First, Last: g.Last, Calls: g.Events, Hurt: g.Sessions,
			Durations: durationsOf(g.Latency),
		},
	}
}

func durationsOf(latency storage.Histogram) (d findings.Durations) {
	for _, b := range latency {
		d = append(d, findings.Bin{MS: storage.BucketMS(b.Index), Calls: b.Count})
	}
	return d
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

func orderVersions(tallies []tally) map[string]findings.Versions {
	cells := map[string][]findings.Cell{}
	for _, t := range tallies {
		cells[t.Server] = append(cells[t.Server], t.Cell)
	}
	versions := make(map[string]findings.Versions, len(cells))
	for server := range cells {
		versions[server] = findings.OrderVersions(cells[server])
	}
	return versions
}

// staged runs an aggregation over all time, and parts the cells of redefined tools at the change.
func (s *survey) staged(a storage.Aggregation) (tallies []tally) {
	var halves []storage.Aggregation
	for _, g := range s.aggregate(a)[0] {
		t := tallyOf(&g)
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
		return tallies
	}
	for i, groups := range s.aggregate(halves...) {
		for _, t := range talliesOf(groups) {
			t.Redefined = i%2 == 1
			tallies = append(tallies, t)
		}
	}
	return tallies
}

// hits are the cells of one cause's calls: all that are kept, and those that the reader's filter picks.
type hits struct {
	cause
	all, seen []findings.Cell
}

// hitsOf counts the calls that pick selects, by their cause.
func (s *survey) hitsOf(pick func(query.Filter) storage.Selection, by ...storage.Dimension) map[cause]*hits {
	daily := dailyBy(pick(s.scope), by...)
	daily.Sessions = true
	all := s.staged(daily)
	if len(all) == 0 {
		return nil
	}
	seen := all
	daily.Selection = pick(s.filter)
	if len(s.filter.Values()) > len(s.scope.Values()) {
		seen = talliesOf(s.aggregate(daily)[0])
	}
	// Calls with no session hurt too. A loop has none of those, nor has a session.
	if !daily.Looping && query.ExactValue(s.filter.Session) == "" {
		seen = append(s.eachHurting(dailyBy(daily.With(storage.BySession, ""), by...)), seen...)
	}

	byCause := map[cause]*hits{}
	for _, t := range all {
		byCause[t.cause] = cmp.Or(byCause[t.cause], &hits{cause: t.cause})
		byCause[t.cause].all = append(byCause[t.cause].all, t.Cell)
	}
	for _, t := range seen {
		if h := byCause[t.cause]; h != nil {
			h.seen = append(h.seen, t.Cell)
		}
	}
	return byCause
}

// eachHurting counts events of which each ranks as a session.
func (s *survey) eachHurting(a storage.Aggregation) []tally {
	tallies := talliesOf(s.aggregate(a)[0])
	for i := range tallies {
		tallies[i].Hurt = tallies[i].Calls
	}
	return tallies
}
