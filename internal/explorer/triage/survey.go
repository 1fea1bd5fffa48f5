package triage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/catalogue"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// survey is what the findings of every kind are judged by. Its counts do not change once it is made.
type survey struct {
	*Queries
	// The first read that fails cancels ctx with its error. See reads.go.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// filter is the reader's, and scope is that without all but its server and tool.
	filter, scope query.Filter
	catalogue     *catalogue.Catalogue
	memories      map[string]memory
	versions      map[string]findings.Versions
	// calls has a cell for each day, and successes one for each stage.
	calls, successes map[storage.ToolName][]findings.Cell
	// redefined has the tools whose definition changed within a version, each with its new form.
	redefined map[storage.ToolName]storage.Definition
	// newest is the time of the last call, or now if that is earlier.
	newest, now time.Time
}

// maxRedefined is how many of the latest changes of definition are looked at for a regression.
const maxRedefined = 10

// read makes the counts that all kinds of finding need.
func (s *survey) read() (err error) {
	s.catalogue, err = catalogue.Read(s.ctx, s.Store, s.filter.Server, "")
	if err != nil {
		return err
	}
	s.redefined = s.catalogue.Redefined(maxRedefined)
	// The order of versions takes the calls of all tools.
	daily := dailyBy(query.Filter{Server: s.filter.Server}.Calls())
	timed := latencyBy(s.scope.Calls(), storage.ByServer, storage.ByServerVersion, storage.ByTool)
	var calls []tally
	s.failOn(query.InParallel(s.ctx,
		s.readMemories,
		func(context.Context) error { calls = s.staged(daily); return nil },
		func(context.Context) error { s.successes = cellsByTool(s.staged(timed)); return nil },
	))
	s.calls, s.versions = cellsByTool(calls), orderVersions(calls)
	for i := range calls {
		s.newest = findings.Later(s.newest, calls[i].Last)
	}
	if s.newest.After(s.now) {
		s.newest = s.now
	}
	return context.Cause(s.ctx)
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

// history returns a tool's calls, with the hits of one problem.
func (s *survey) history(name storage.ToolName, hits []findings.Cell) *findings.History {
	return &findings.History{
		Versions: s.versions[name.Server], Calls: s.calls[name], Hits: hits, Least: findings.LeastHits, Now: s.now,
		Between: s.counter(query.Filter{}.ForTool(name).Calls()),
	}
}

// counter makes a History's Between.
func (s *survey) counter(calls storage.Selection) func(string, time.Time, time.Time) int64 {
	return func(version string, from, to time.Time) int64 {
		part := calls.With(storage.ByServerVersion, version)
		part.From, part.To = from, to
		return s.total(part).Events
	}
}

// closeIfUnlisted fixes the finding of a tool that was listed, and that a whole listing since has lacked.
func (s *survey) closeIfUnlisted(f *Finding) {
	forms, listing := s.catalogue.Forms[f.ToolName], s.catalogue.Newest[f.Server]
	if _, listed := s.catalogue.Listed[f.ToolName]; listed || len(forms) == 0 || s.catalogue.IsPartial(f.Server) || f.verdict.Fix != nil {
		return
	}
	form := forms[len(forms)-1]
	last := findings.Later(form.Last, f.verdict.LastSeen)
	for _, c := range s.successes[f.ToolName] {
		last = findings.Later(last, c.Last)
	}
	// An older version that never had the tool may serve beside the one that has it.
	gap := listing.Last.Sub(last)
	if gap > 0 && (gap >= findings.Day || !s.versions[f.Server].Older(listing.ServerVersion, form.ServerVersion)) {
		f.verdict.Close(&findings.Fix{Reason: findings.Unlisted, Version: listing.ServerVersion, At: findings.Later(last, listing.First)})
	}
}

// settle gives a finding its status, from its verdict and from what is remembered of it.
func (s *survey) settle(f *Finding) {
	v := &f.verdict
	f.Status = v.Settle(s.memories[f.ID].Memory, s.versions[f.Server])
	f.Regressed, f.Returned = f.Status == findings.Open && !v.Returned.IsZero(), v.Returned
	f.Since, f.LastSeen, f.History = v.Began, v.LastSeen, append([]findings.Moment{}, v.History...)
	if f.Fix = v.Fix; f.Fix != nil {
		f.FixedIn = f.Fix.Version
	}
}

// narrowed returns the reader's filter with the conditions that pick a finding's own events.
func (s *survey) narrowed(own query.Filter) query.Filter {
	f := s.filter
	f.Server, f.Tool, f.Class, f.Type = own.Server, cmp.Or(own.Tool, f.Tool), cmp.Or(own.Class, f.Class), cmp.Or(own.Type, f.Type)
	f.ErrorGroup, f.Only, f.MinMS = cmp.Or(own.ErrorGroup, f.ErrorGroup), cmp.Or(own.Only, f.Only), max(own.MinMS, f.MinMS)
	// One way to fail is narrower than any.
	if own.Outcome != query.AnyFailure || !slices.Contains(query.FilterOutcomes[query.AnyFailure], f.Outcome) {
		f.Outcome = cmp.Or(own.Outcome, f.Outcome)
	}
	return f
}

// show settles a finding that is made of calls, and narrows it to those since it began or came back. own picks
// such calls, and seen are the cells of those that the reader's filter picks. It reports whether any are left.
func (s *survey) show(f *Finding, own query.Filter, seen []findings.Cell) bool {
	s.settle(f)
	v := &f.verdict
	seen = v.Covered(seen)
	if len(seen) == 0 {
		return false
	}
	f.hurt, f.Events = findings.Hurt(seen, s.newest), s.narrowed(own)
	f.Events.From = findings.Later(f.Events.From, v.From)
	f.Ever, f.evidence = new(own.Selection()), new(f.Events.Selection())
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
		earliest := slices.MinFunc(seen, func(a, b findings.Cell) int { return a.First.Compare(b.First) })
		f.Events.From = findings.Later(f.Events.From, earliest.First)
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
