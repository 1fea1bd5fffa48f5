package triage

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/catalogue"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// survey is what the findings of every kind are judged by. It does not change once it is made.
type survey struct {
	// filter is the reader's, and scope is that without all but its server and tool.
	filter, scope query.Filter
	catalogue     *catalogue.Catalogue
	memories      map[string]findings.Memory
	versions      map[string]*findings.Versions
	// calls has a cell for each day, and successes one for each stage.
	calls, successes map[storage.ToolName][]findings.Cell
	// redefined has the tools whose definition changed within a version, each with its new form.
	redefined map[storage.ToolName]storage.Definition
	// newest is the time of the last call, or now if that is earlier.
	newest, now time.Time
}

// maxRedefined is how many of the latest changes of definition are looked at for a regression.
const maxRedefined = 10

func (q *Queries) survey(ctx context.Context, f query.Filter) (*survey, error) {
	s := &survey{filter: f, scope: query.Filter{Server: f.Server, Tool: f.Tool}, now: q.Now()}
	var err error
	if s.catalogue, err = catalogue.Read(ctx, q.Store, f.Server, ""); err != nil {
		return nil, err
	}
	s.redefined = s.catalogue.Redefined(maxRedefined)
	var calls, successes []tally
	err = query.InParallel(ctx,
		func(ctx context.Context) (err error) { s.memories, err = q.memories(ctx); return err },
		func(ctx context.Context) (err error) {
			// The order of versions takes the calls of all tools.
			calls, err = q.staged(ctx, s, dailyBy(query.Filter{Server: f.Server}.Calls()))
			return err
		},
		func(ctx context.Context) (err error) {
			successes, err = q.staged(ctx, s, latencyBy(s.scope.Calls(), storage.ByServer, storage.ByServerVersion, storage.ByTool))
			return err
		},
	)
	s.calls, s.successes, s.versions = cellsByTool(calls), cellsByTool(successes), orderVersions(calls)
	for i := range calls {
		if last := calls[i].Last; last.After(s.newest) {
			s.newest = last
		}
	}
	if s.newest.After(s.now) {
		s.newest = s.now
	}
	return s, err
}

// stageCalls picks a tool's calls in one stage.
func (s *survey) stageCalls(name storage.ToolName, stage findings.Stage) storage.Selection {
	calls := query.Filter{}.ForTool(name).Calls().With(storage.ByServerVersion, stage.Version)
	switch d, ok := s.redefined[name]; {
	case stage.Redefined:
		calls.From = d.First
	case ok && d.ServerVersion == stage.Version:
		calls.To = d.First
	}
	return calls
}

// history returns a tool's history, and where to look afterwards for the error of a count that it asked for.
func (q *Queries) history(ctx context.Context, s *survey, name storage.ToolName, hits []findings.Cell) (*findings.History, *error) {
	var failed error
	h := &findings.History{Versions: s.versions[name.Server], Calls: s.calls[name], Hits: hits, Least: findings.LeastHits, Now: s.now}
	h.Between = q.counter(ctx, query.Filter{}.ForTool(name).Calls(), &failed)
	return h, &failed
}

// counter makes a History's Between. The rules come back to some spans, so it remembers its answers.
func (q *Queries) counter(ctx context.Context, calls storage.Selection, failed *error) func(string, time.Time, time.Time) int64 {
	type span struct {
		version  string
		from, to time.Time
	}
	known := map[span]int64{}
	return func(version string, from, to time.Time) int64 {
		asked := span{version, from, to}
		if n, ok := known[asked]; ok {
			return n
		}
		part := calls.With(storage.ByServerVersion, version)
		part.From, part.To = from, to
		groups, err := q.Store.Aggregate(ctx, storage.CountsBy(part))
		if err != nil {
			*failed = err
			return 0
		}
		known[asked] = storage.Only(groups[0]).Events
		return known[asked]
	}
}

// closeIfUnlisted fixes the finding of a tool that was listed, and that a whole listing since has lacked.
func (s *survey) closeIfUnlisted(f *Finding) {
	forms, listing := s.catalogue.Forms[f.ToolName], s.catalogue.Newest[f.Server]
	if _, listed := s.catalogue.Listed[f.ToolName]; listed || len(forms) == 0 || listing.Source == storage.SourcePage || f.verdict.Fix != nil {
		return
	}
	form := forms[len(forms)-1]
	last := laterOf(form.Last, f.verdict.LastSeen)
	for _, c := range s.successes[f.ToolName] {
		last = laterOf(last, c.Last)
	}
	// An older version that never had the tool may serve beside the one that has it.
	gap := listing.Last.Sub(last)
	if gap > 0 && (gap >= findings.Day || !s.versions[f.Server].Older(listing.ServerVersion, form.ServerVersion)) {
		f.verdict.Close(&findings.Fix{Reason: findings.Unlisted, Version: listing.ServerVersion, At: laterOf(last, listing.First)})
	}
}

func laterOf(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// settle gives a finding its status, from its verdict and from what is remembered of it.
func (s *survey) settle(f *Finding) {
	v := &f.verdict
	f.Status = v.Settle(s.memories[f.ID], s.versions[f.Server])
	f.Regressed = f.Status == findings.Open && !v.Returned.IsZero()
	f.Since, f.LastSeen, f.History = v.Began, v.LastSeen, append([]findings.Moment{}, v.History...)
	if f.Fix = v.Fix; f.Fix != nil {
		f.FixedIn = f.Fix.Version
	}
}

// show settles a finding that is made of calls, and narrows it to those since it began or came back. pick makes the
// filter of such calls, and seen are the cells of those that the reader's filter picks. It reports whether any are left.
func (s *survey) show(f *Finding, pick func(query.Filter) query.Filter, seen []findings.Cell) bool {
	s.settle(f)
	v := &f.verdict
	seen = slices.DeleteFunc(slices.Clone(seen), func(c findings.Cell) bool { return !v.Covers(&c) })
	if len(seen) == 0 {
		return false
	}
	f.hurt, f.Events = v.Hurt(seen, s.newest), pick(s.filter)
	f.Events.From = laterOf(f.Events.From, v.From)
	f.ever, f.evidence = new(pick(query.Filter{}).Selection()), new(f.Events.Selection())
	f.among = new(s.filter.AnyOutcome().ForTool(f.ToolName).Calls())
	if f.among.From = f.evidence.From; f.Fix != nil && f.Fix.Reason == findings.Stopped {
		f.among.To = slices.MaxFunc(seen, func(a, b findings.Cell) int { return a.Last.Compare(b.Last) }).Last.Add(time.Microsecond)
	}
	if v.Versions == nil || s.filter.ServerVersion != "" {
		return true
	}
	*f.evidence, *f.among = f.evidence.With(storage.ByServerVersion, v.Versions...), f.among.With(storage.ByServerVersion, v.Versions...)
	// A filter names one version at most. Among several, time must tell these calls from earlier ones.
	hitIn := slices.Collect(maps.Keys(v.LastHits))
	others := slices.ContainsFunc(hitIn, func(version string) bool { return !slices.Contains(v.Versions, version) })
	switch {
	case len(v.Versions) == 1 && (others || f.SlowMS > 0):
		f.Events.ServerVersion = query.Exactly(v.Versions[0])
	case others || f.SlowMS > 0:
		f.Events.From = laterOf(f.Events.From, slices.MinFunc(seen, func(a, b findings.Cell) int { return a.First.Compare(b.First) }).First)
	}
	return true
}

// blame makes a finding a Regression, if its verdict names a release.
func (s *survey) blame(f *Finding) {
	r := f.verdict.Release
	if r == nil {
		return
	}
	f.Kind, f.compared = Regression, [2]storage.Selection{s.stageCalls(f.ToolName, r.Against), s.stageCalls(f.ToolName, r.Stage)}
	f.Comparison = &ToolComparison{Tool: f.Tool, Failures: findings.Worse, Latency: findings.Unknown, Definition: "changed"}
	if f.SlowMS > 0 {
		f.Comparison.Failures, f.Comparison.Latency = findings.Unknown, findings.Worse
	}
	if r.Against.Version != r.Version {
		f.Version, f.Comparison.Against = r.Version, r.Against.Version
		f.Comparison.Definition = s.catalogue.Difference(f.ToolName, r.Against.Version, r.Version)
	}
}
