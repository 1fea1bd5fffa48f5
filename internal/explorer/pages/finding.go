package pages

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/diff"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

type findingPage struct {
	triage.Finding
	Rate *chart
	// Command proves its fix.
	Command string
	// Changes are those of its tool's definition, if they came with it.
	Changes []diff.Change
	// Life is its history, newest first, without the Earlier moments.
	Life    []findings.Moment
	Earlier int64
}

const shownMoments = 12

// showFindings leads to the first page, which lists them.
func showFindings(v *view) error { return v.redirect(v.Here.To("")) }

func showFinding(v *view) error {
	f, err := v.queries.Finding(v.ctx, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	v.Title = kindOf(f.Kind).Label + ": " + cmp.Or(f.Tool, f.Server)
	earlier := max(0, len(f.History)-shownMoments)
	p := findingPage{Finding: f, Life: slices.Clone(f.History[earlier:]), Earlier: int64(earlier)}
	slices.Reverse(p.Life)
	p.Command = f.Proof(triage.AddressOf(v.r))
	err = query.InParallel(v.ctx,
		func(ctx context.Context) (err error) { p.Changes, err = definitionChange(ctx, v, &f); return err },
		func(ctx context.Context) error {
			rate, err := v.queries.Rate(ctx, &f)
			p.Rate = rateChart(v, &f, &rate)
			return err
		},
	)
	if err != nil {
		return err
	}
	return v.render("finding.html", &p)
}

// setStatus needs no token, because the server in front of these pages refuses a form from another origin.
func setStatus(v *view) error {
	f, err := v.queries.SetStatus(v.ctx, v.r.PathValue("id"), findings.Status(v.r.PostFormValue("status")))
	if err != nil {
		return err
	}
	return v.redirect(v.Here.Finding(f.ID))
}

// rateChart draws a finding's share of its tool's calls. Steps with only good calls are drawn too: they show the fix.
func rateChart(v *view, f *triage.Finding, rate *explorer.FindingRate) *chart {
	if len(rate.Hits) == 0 {
		return nil
	}
	values, least, format := make([]float64, len(rate.Hits)), 1.0, compact
	for i, hits := range rate.Hits {
		if values[i] = float64(hits); f.ToolCalls > 0 {
			values[i], least, format = min(share(hits, rate.Points[i].Calls), 1), 0.001, percent
		}
	}
	c := newChart("How often it happened", len(values), greatest(values), least, format)
	if f.ToolCalls > 0 && c.top > 1 {
		c = newChart(c.Name, len(values), 1, 0.5, format)
	}
	for i, p := range rate.Points {
		c.addBar("error", i, 0, values[i])
		if rate.Hits[i] == 0 && p.Calls > 0 {
			c.addBar("ok", i, 0, c.top/30)
		}
	}
	c.addSteps(&rate.Series, query.Filter{}, v.Rows(f.Events).With("version", ""), func(i int) ([]string, bool) {
		return []string{"With it: " + count(rate.Hits[i]), "All calls: " + count(rate.Points[i].Calls)}, rate.Hits[i] > 0
	})
	return c
}

// momentText says what happened to a finding.
func momentText(m findings.Moment) kind {
	var where string
	switch {
	case m.Redefined:
		where = " with a new definition"
	case m.Version != "" && (m.Fix == nil || m.Fix.Reason == findings.LaterVersion):
		where = fmt.Sprint(" in ", cut(40, m.Version))
	}
	return map[findings.Change]kind{
		findings.ChangeBegan:    {"Began" + where, "error"},
		findings.ChangeWorsened: {"Got worse" + where, "error"},
		findings.ChangeReturned: {"Came back" + where, "error"},
		findings.ChangeFixed:    {"Fixed" + where, "ok"},
		findings.ChangeResolved: {"Marked as resolved", "plain"},
		findings.ChangeIgnored:  {"Ignored", "plain"},
		findings.ChangeReopened: {"Reopened", "plain"},
	}[m.Change]
}
