package triage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// comparer judges the tools of releases.
type comparer struct {
	survey *survey
	// baseline has the selected calls of every time and version, since an earlier release may be out of range.
	// It is the same as selected if a search has no time for those.
	selected, baseline releaseFigures
	// narrowed is set if calls were picked by how they went. Then every rate is 100%, and nothing can be told.
	narrowed bool
	// found has the findings of each tool, so that a badge never says otherwise than the first page.
	found map[storage.ToolName][]*Finding
	steps map[storage.ToolName][2][]findings.Step
}

func (q *Queries) newComparer(ctx context.Context, f query.Filter) (*comparer, error) {
	c := &comparer{found: map[storage.ToolName][]*Finding{}, steps: map[storage.ToolName][2][]findings.Step{}}
	c.narrowed = f.Outcome != "" || f.ErrorGroup != "" || f.Only != "" || f.MinMS+f.MaxMS > 0
	var all []Finding
	parts := []func(context.Context) error{
		func(ctx context.Context) (err error) { c.selected, err = q.releaseFigures(ctx, f); return err },
		func(ctx context.Context) (err error) {
			all, c.survey, err = q.judged(ctx, query.Filter{Server: f.Server, Tool: f.Tool}, (*survey).failingTools, (*survey).slowTools)
			return err
		},
	}
	if baseline := f; !f.From.IsZero() || f.ServerVersion != "" {
		baseline.From, baseline.ServerVersion = time.Time{}, ""
		parts = append(parts, func(ctx context.Context) (err error) {
			if q.CanCount(ctx, baseline.Calls()) {
				c.baseline, err = q.releaseFigures(ctx, baseline)
			}
			return err
		})
	}
	err := query.InParallel(ctx, parts...)
	if c.baseline == nil {
		c.baseline = c.selected
	}
	for i := range all {
		if !f.NarrowsCalls() && (all[i].isFailure() || all[i].SlowMS > 0) {
			c.found[all[i].ToolName] = append(c.found[all[i].ToolName], &all[i])
		}
	}
	return c, err
}

func (c *comparer) compareTools(r *Release) {
	names := slices.Collect(maps.Keys(c.selected.of(r.Server, r.Version)))
	if r.PreviousVersion != "" {
		names = slices.AppendSeq(names, maps.Keys(c.baseline.of(r.Server, r.PreviousVersion)))
	}
	slices.Sort(names)
	r.Tools, r.Trend = []ToolComparison{}, findings.Same
	// The first name is the empty one, of the totals.
	for _, name := range slices.Compact(names)[1:] {
		t := c.compare(r, storage.ToolName{Server: r.Server, Tool: name})
		switch r.Tools = append(r.Tools, t); {
		case t.Worse():
			r.Trend = findings.Worse
		case t.After.Calls > 0 && !t.Judged() && r.Trend == findings.Same:
			r.Trend = findings.Unknown
		}
	}
	slices.SortStableFunc(r.Tools, func(a, b ToolComparison) int {
		switch {
		case a.Worse() == b.Worse():
			return cmp.Compare(b.After.Calls, a.After.Calls)
		case a.Worse():
			return -1
		}
		return 1
	})
	r.MoreTools = max(len(r.Tools)-query.MaxLimit, 0)
	r.Tools = r.Tools[:len(r.Tools)-r.MoreTools]
}

func (c *comparer) compare(r *Release, name storage.ToolName) ToolComparison {
	after := c.selected.of(r.Server, r.Version)[name.Tool]
	t := ToolComparison{Tool: name.Tool, After: after.figures(), Failures: findings.Unknown, Latency: findings.Unknown}
	if r.PreviousVersion == "" {
		return t
	}
	versions := c.survey.versions[r.Server].Names()
	failures, latency := c.stepsOf(name, versions, slices.Index(versions, r.Version))
	if t.Against = r.PreviousVersion; failures.Against >= 0 {
		t.Against = versions[failures.Against]
	}
	before := c.baseline.of(r.Server, t.Against)
	t.Before = before[name.Tool].figures()
	t.Definition = c.survey.catalogue.Difference(name, r.PreviousVersion, r.Version)
	if c.narrowed {
		return t
	}
	t.Failures, t.Latency = failures.Trend, latency.Trend
	if failures.Against < 0 {
		t.Failures = findings.NewToolTrend(before[""].sample().Count, c.baseline.of(r.Server, r.Version)[name.Tool].sample().Count)
	}
	for _, f := range c.found[name] {
		switch trend := f.verdict.TrendIn(r.Version); {
		case trend == findings.Worse && f.SlowMS > 0:
			t.Latency = trend
		case trend == findings.Worse:
			t.Failures = trend
		case trend == findings.Better && f.SlowMS == 0 && t.Failures != findings.Worse && t.After.FailureRate() < t.Before.FailureRate():
			t.Failures = trend
		}
	}
	return t
}

func (c *comparer) stepsOf(name storage.ToolName, versions []string, i int) (failures, latency findings.Step) {
	if _, ok := c.steps[name]; !ok {
		samples := make([]findings.Sample, len(versions))
		for i, version := range versions {
			samples[i] = c.baseline.of(name.Server, version)[name.Tool].sample()
		}
		c.steps[name] = [2][]findings.Step{findings.FailureSteps(samples), findings.LatencySteps(samples)}
	}
	return c.steps[name][0][i], c.steps[name][1][i]
}
