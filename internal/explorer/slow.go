package explorer

import (
	"context"

	"github.com/otelcol-agentcat/collector/internal/findings"
)

// slowTools finds the tools that a release made slower, and those of which some calls stall.
func (q *Queries) slowTools(ctx context.Context, s *survey) (found []Finding, _ error) {
	for name, stages := range s.successes {
		if !findings.EverSlow(s.versions[name.Server], stages) {
			continue
		}
		successes := Filter{}.forTool(name).calls().ending(string(OutcomeOK))
		daily := dailyBy(successes)
		daily.Latency = true
		days, err := q.staged(ctx, s, daily)
		if err != nil {
			return nil, err
		}
		h := &findings.History{Versions: s.versions[name.Server], Calls: cellsByTool(days)[name], Now: s.now}
		h.Between = q.counter(ctx, successes, &err)
		verdict, isSlow := findings.JudgeLatency(h)
		if err != nil {
			return nil, err
		}
		if !isSlow {
			continue
		}
		f := newFinding(findings.Identity{Subject: findings.SlowCalls, Server: name.Server, Tool: name.Tool}, SlowCalls, verdict)
		f.SlowMS = verdict.SlowMS
		pick := func(f Filter) Filter {
			f.Outcome, f.MinMS = string(OutcomeOK), max(f.MinMS, verdict.SlowMS)
			return f.forTool(name)
		}
		slow := func(f Filter) Selection {
			// The reader's own outcome counts too.
			outcomes := f.calls().ending(string(OutcomeOK)).Where[ByOutcome]
			return pick(f).calls().with(ByOutcome, outcomes...)
		}
		seen, err := q.seen(ctx, s, dailyBy(successes), slow, nil)
		if err != nil {
			return nil, err
		}
		if s.showOfTool(&f, pick, cellsByTool(seen)[name]) {
			for _, selection := range []*Selection{f.ever, f.evidence, f.among} {
				*selection = selection.ending(string(OutcomeOK))
			}
			found = append(found, f)
		}
	}
	return found, nil
}
