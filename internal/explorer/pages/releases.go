package pages

import (
	"cmp"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

type releasesPage struct {
	query.List[triage.Release]
	Releases []release
}

// release is a version with its verdict.
type release struct {
	triage.Release
	// Worse and Better count its tools, and Judged those of the Called that have enough calls to tell.
	Worse, Better, Judged, Called int64
	// After lists its calls, and Before those of the version before it.
	After, Before link
}

// comparisonOrders sort each release's tools. The query's own order has those that got worse first.
var comparisonOrders = map[string]func(a, b triage.ToolComparison) int{
	"tool":  func(a, b triage.ToolComparison) int { return cmp.Compare(a.Tool, b.Tool) },
	"calls": func(a, b triage.ToolComparison) int { return cmp.Compare(b.After.Calls, a.After.Calls) },
	"failure_rate": func(a, b triage.ToolComparison) int {
		return cmp.Compare(b.After.FailureRate(), a.After.FailureRate())
	},
	"p50_ms": func(a, b triage.ToolComparison) int { return cmp.Compare(b.After.P50MS, a.After.P50MS) },
	"p95_ms": func(a, b triage.ToolComparison) int { return cmp.Compare(b.After.P95MS, a.After.P95MS) },
}

func showReleases(v *view) error {
	v.Title = "Releases"
	v.order = order{[]string{"", "tool", "calls", "failure_rate", "p50_ms", "p95_ms"}, true}
	if !slices.Contains(v.order.keys, v.Page.Sort) {
		return &query.ParameterError{Parameter: "sort", Reason: "must be one of tool, calls, failure_rate, p50_ms, p95_ms"}
	}
	var p releasesPage
	page := query.Page{Limit: v.pageOf(10).Limit, Cursor: v.Page.Cursor}
	if err := query.InParallel(v.ctx, v.loadChoices, into(&p.List, v.queries.Releases, v.Filter, page)); err != nil {
		return err
	}
	for _, item := range p.Items {
		r := release{Release: item, After: v.Calls().With("server", item.Server, "version", item.Version)}
		r.Before = r.After.With("version", item.PreviousVersion, "range", "", "from", "")
		if compare := comparisonOrders[v.Page.Sort]; compare != nil {
			slices.SortStableFunc(r.Tools, compare)
		}
		if v.Page.Reverse {
			slices.Reverse(r.Tools)
		}
		for _, t := range r.Tools {
			switch {
			case t.Worse():
				r.Worse++
			case t.Failures == findings.Better || t.Latency == findings.Better:
				r.Better++
			}
			if t.Judged() {
				r.Judged++
			}
			if t.After.Calls > 0 {
				r.Called++
			}
		}
		p.Releases = append(p.Releases, r)
	}
	return v.render("releases.html", &p)
}

// Unsure counts the tools that were called too seldom to tell.
func (r release) Unsure() int64 { return max(r.Called-r.Judged, 1) }

// pair is a figure in the version before and in this one.
type pair struct {
	Name          string
	Before, After menuItem
	Trend         findings.Trend
}

// Pairs returns the cells of a tool's row: calls, failure rate, p50 and p95.
func (r release) Pairs(t triage.ToolComparison) []pair {
	side := func(f storage.Figures, calls link) [4]menuItem {
		calls = calls.With("tool", cmp.Or(t.Tool, calls.Get("tool")))
		var cells [4]menuItem
		if f.Calls > 0 {
			cells[0] = menuItem{Label: count(f.Calls), Link: calls}
			cells[1] = menuItem{Label: percent(f.FailureRate()), Link: calls.With("outcome", query.AnyFailure)}
		}
		if f.P95MS > 0 {
			calls = calls.With("outcome", string(storage.OutcomeOK))
			cells[2] = menuItem{Label: milliseconds(f.P50MS), Link: calls.Slower(f.P50MS)}
			cells[3] = menuItem{Label: milliseconds(f.P95MS), Link: calls.Slower(f.P95MS)}
		}
		return cells
	}
	earlier := r.Before.With("version", cmp.Or(t.Against, r.PreviousVersion))
	before, after := side(t.Before, earlier), side(t.After, r.After)
	pairs, names := make([]pair, len(after)), [4]string{"Calls", "Failure rate", "p50", "p95"}
	p50, p95 := latencyTrend(t, t.Before.P50MS, t.After.P50MS), latencyTrend(t, t.Before.P95MS, t.After.P95MS)
	for i, trend := range []findings.Trend{"", t.Failures, p50, p95} {
		pairs[i] = pair{names[i], before[i], after[i], trend}
	}
	return pairs
}

// latencyTrend gives the verdict to a percentile that clearly moved its way.
func latencyTrend(t triage.ToolComparison, before, after float64) findings.Trend {
	const clearly = 1.2
	worse := t.Latency == findings.Worse && after > clearly*before
	if worse || t.Latency == findings.Better && before > clearly*after {
		return t.Latency
	}
	return ""
}

// Totals compares the versions as a whole.
func (r release) Totals() triage.ToolComparison {
	return triage.ToolComparison{Before: *cmp.Or(r.Previous, &storage.Figures{}), After: r.Figures}
}
