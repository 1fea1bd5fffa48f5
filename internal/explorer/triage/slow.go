package triage

import (
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// slowTools finds the tools that a release made slower, and those of which some calls stall.
func (s *survey) slowTools() (found []Finding) {
	for name, stages := range s.successes {
		if findings.EverSlow(s.versions[name.Server], stages) {
			found = append(found, s.slowTool(name)...)
		}
	}
	return found
}

// slowTool returns one finding, or none if the reader's filter has none of the slow calls.
func (s *survey) slowTool(name storage.ToolName) []Finding {
	successes := query.Filter{}.ForTool(name).Calls().Ending(string(storage.OutcomeOK))
	daily := dailyBy(successes)
	daily.Latency = true
	verdict, isSlow := findings.JudgeLatency(&findings.History{
		Versions: s.versions[name.Server], Calls: cellsByTool(s.staged(daily))[name], Between: s.counter(successes), Now: s.now,
	})
	if !isSlow {
		return nil
	}

	slow := query.Filter{Outcome: string(storage.OutcomeOK), MinMS: verdict.SlowMS}
	byTool := s.hitsOf(func(f query.Filter) storage.Selection {
		f.MinMS = max(f.MinMS, slow.MinMS)
		return f.ForTool(name).Calls().Ending(string(storage.OutcomeOK))
	})
	cells := byTool[cause{ToolName: name}]
	if cells == nil {
		return nil
	}
	verdict.See(cells.all)
	f := newFinding(identityOf(findings.SlowCalls, name), SlowCalls, verdict)
	f.SlowMS = verdict.SlowMS
	if !s.showOfTool(&f, slow, cells.seen) {
		return nil
	}
	// A filter's "ok" has hidden failures too.
	for _, selection := range []*storage.Selection{f.Ever, f.evidence, f.among} {
		*selection = selection.Ending(string(storage.OutcomeOK))
	}
	return []Finding{f}
}
