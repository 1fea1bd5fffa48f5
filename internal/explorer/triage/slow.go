package triage

import (
	"context"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// slowTools finds the tools that a release made slower, and those of which some calls stall.
func (q *Queries) slowTools(ctx context.Context, s *survey) (found []Finding, _ error) {
	for name, stages := range s.successes {
		if !findings.EverSlow(s.versions[name.Server], stages) {
			continue
		}
		f, err := q.slowTool(ctx, s, name)
		if err != nil {
			return nil, err
		}
		if f != nil {
			found = append(found, *f)
		}
	}
	return found, nil
}

// slowTool returns nil if the reader's filter has none of the slow calls.
func (q *Queries) slowTool(ctx context.Context, s *survey, name storage.ToolName) (*Finding, error) {
	successes := query.Filter{}.ForTool(name).Calls().Ending(string(storage.OutcomeOK))
	daily := dailyBy(successes)
	daily.Latency = true
	days, err := q.staged(ctx, s, daily)
	if err != nil {
		return nil, err
	}
	h := &findings.History{Versions: s.versions[name.Server], Calls: cellsByTool(days)[name], Now: s.now}
	h.Between = q.counter(ctx, successes, &err)
	verdict, isSlow := findings.JudgeLatency(h)
	if err != nil || !isSlow {
		return nil, err
	}

	slow := func(f query.Filter) query.Filter {
		f.MinMS = max(f.MinMS, verdict.SlowMS)
		return f.ForTool(name)
	}
	byTool, err := q.hitsOf(ctx, s, func(f query.Filter) storage.Selection { return slow(f).Calls().Ending(string(storage.OutcomeOK)) })
	cells := byTool[cause{ToolName: name}]
	if err != nil || cells == nil {
		return nil, err
	}
	verdict.See(cells.all)
	f := newFinding(findings.Identity{Subject: findings.SlowCalls, Server: name.Server, Tool: name.Tool}, SlowCalls, verdict)
	f.SlowMS = verdict.SlowMS
	pick := func(f query.Filter) query.Filter {
		f.Outcome = string(storage.OutcomeOK)
		return slow(f)
	}
	if !s.showOfTool(&f, pick, cells.seen) {
		return nil, nil
	}
	// A filter's "ok" has hidden failures too.
	for _, selection := range []*storage.Selection{f.ever, f.evidence, f.among} {
		*selection = selection.Ending(string(storage.OutcomeOK))
	}
	return &f, nil
}
