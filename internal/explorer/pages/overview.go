package pages

import (
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Fewer findings than this leave room beside the charts.
const fewFindings = 3

type overviewPage struct {
	Trends   trends
	Findings findingList
	// Latest are calls to look at while there is little to fix, as in a server's first minutes.
	Latest query.List[storage.Row]
}

// minCallsForAllClear is where a tool that fails one call in ten has most likely shown it.
const minCallsForAllClear = 30

// TooFewCalls reports whether the lack of findings says nothing yet.
func (p *overviewPage) TooFewCalls() bool { return p.Trends.Calls < minCallsForAllClear }

func showOverview(v *view) error {
	if v.Status.Events == 0 && v.Status.Problem == "" {
		return showWelcome(v)
	}
	v.Title = "What to fix next"
	p := overviewPage{Trends: trends{view: v}}
	err := query.InParallel(v.ctx, v.loadChoices, p.Trends.load, into(&p.Findings, v.listFindings, v.Filter, v.pageOf(query.DetailedGroups)))
	if err != nil {
		return err
	}
	if len(p.Findings.Items) > 0 {
		if p.Findings.Changed, err = definitionChange(v.ctx, v, &p.Findings.Items[0]); err != nil {
			return err
		}
	}
	if p.Findings.Total < fewFindings && v.Here.Get("status") == "" {
		if p.Latest, err = v.latestCalls(10); err != nil {
			return err
		}
	}
	return v.render("overview.html", &p)
}

func (v *view) latestCalls(n int) (query.List[storage.Row], error) {
	calls := v.Filter
	calls.Class = string(storage.ClassCall)
	// A session's events come oldest first.
	return v.queries.Rows(v.ctx, calls, query.Page{Limit: n, Reverse: calls.Session != ""})
}
