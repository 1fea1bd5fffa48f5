package explorer

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// failingTools finds the failures of tools, and the calls of names that no tool has.
func (q *Queries) failingTools(ctx context.Context, s *survey) ([]Finding, error) {
	failed := func(f Filter) Selection { return f.calls().ending(filterOutcomes[AnyFailure]...) }
	byCause, err := q.hitsOf(ctx, s, failed, ByOutcome, ByErrorGroup)
	if err != nil {
		return nil, err
	}
	own, unknown := map[ToolName][]cause{}, map[ToolName][]cause{}
	for c, h := range byCause {
		if s.wasMissing(c, h.all) {
			unknown[c.ToolName] = append(unknown[c.ToolName], c)
		} else {
			own[c.ToolName] = append(own[c.ToolName], c)
		}
	}
	found := make([][]Finding, len(own))
	var parts []func(context.Context) error
	for i, name := range slices.Collect(maps.Keys(own)) {
		parts = append(parts, func(ctx context.Context) (err error) {
			found[i], err = q.failuresOf(ctx, s, own[name], byCause)
			return err
		})
	}
	err = inParallel(ctx, parts...)
	return append(slices.Concat(found...), s.unknownNames(unknown, byCause)...), err
}

func (c cause) identity() findings.Identity {
	return findings.Identity{Subject: findings.OneFailure, Server: c.Server, Tool: c.Tool, Cause: c.outcome + " " + c.group}
}

func merged(causes []cause, byCause map[cause]*hits) (sum hits) {
	for _, c := range causes {
		sum.all, sum.seen = append(sum.all, byCause[c].all...), append(sum.seen, byCause[c].seen...)
	}
	return sum
}

// failuresOf makes a finding of each error group of one tool that stands alone, and one of all the others.
func (q *Queries) failuresOf(ctx context.Context, s *survey, causes []cause, byCause map[cause]*hits) ([]Finding, error) {
	size := func(c cause) int64 { return findings.Total(byCause[c].all) }
	slices.SortFunc(causes, func(a, b cause) int {
		return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a.group, b.group), cmp.Compare(a.outcome, b.outcome))
	})
	sizes := make([]int64, len(causes))
	for i, c := range causes {
		sizes[i] = size(c)
	}
	name, alone := causes[0].ToolName, findings.StandAlone(sizes)
	h, failed := q.history(ctx, s, name, merged(causes, byCause).all)
	h.Suspects = findings.WorseStages(h)

	var found []Finding
	var assorted []cause
	for i, c := range causes {
		// A group that has been a finding stays one, so that its state and its address last.
		if _, known := s.memories[c.identity().ID()]; i >= alone && (!known || sizes[i] < findings.LeastHits) {
			assorted = append(assorted, c)
			continue
		}
		h.Hits = byCause[c].all
		f := newFinding(c.identity(), FailingTool, findings.Judge(h))
		if f.Outcome, f.Message = Outcome(c.outcome), cmp.Or(c.group, taskFailed); f.Outcome == OutcomeHiddenFailure {
			f.Kind = HiddenFailure
		}
		pick := func(f Filter) Filter {
			f.Outcome, f.ErrorGroup = c.outcome, Exactly(c.group)
			return f.forTool(name)
		}
		if s.showOfTool(&f, pick, byCause[c].seen) {
			found = append(found, f)
		}
	}

	rest := merged(assorted, byCause)
	if h.Hits = rest.all; findings.FailsOften(h, len(assorted)) {
		identity := findings.Identity{Subject: findings.AssortedFailures, Server: name.Server, Tool: name.Tool}
		f := newFinding(identity, FailingTool, findings.Judge(h))
		pick := func(f Filter) Filter {
			if !slices.Contains([]Outcome{OutcomeError, OutcomeHiddenFailure, OutcomeFailedTask}, Outcome(f.Outcome)) {
				f.Outcome = AnyFailure
			}
			return f.forTool(name)
		}
		if s.showOfTool(&f, pick, rest.seen) {
			f.narrowTo(assorted, byCause, len(assorted) < len(causes))
			found = append(found, f)
		}
	}
	return found, *failed
}

// showOfTool is show for a problem that goes with its tool, and that a release may have brought.
func (s *survey) showOfTool(f *Finding, pick func(Filter) Filter, seen []findings.Cell) bool {
	s.closeIfUnlisted(f)
	s.blame(f)
	return s.show(f, pick, seen)
}

// narrowTo counts the groups of a finding that has many. If the tool has others, it takes them out of its evidence.
func (f *Finding) narrowTo(causes []cause, byCause map[cause]*hits, hasOthers bool) {
	var ever, shown []string
	hidden := true
	for _, c := range causes {
		ever, hidden = append(ever, c.group), hidden && c.outcome == string(OutcomeHiddenFailure)
		if slices.ContainsFunc(byCause[c].seen, func(cell findings.Cell) bool { return f.verdict.Covers(&cell) }) {
			shown = append(shown, c.group)
		}
	}
	if f.Messages = len(shown); hidden {
		if f.Outcome = OutcomeHiddenFailure; f.Kind == FailingTool {
			f.Kind = HiddenFailure
		}
	}
	if hasOthers {
		*f.ever, *f.evidence = f.ever.with(ByErrorGroup, ever...), f.evidence.with(ByErrorGroup, shown...)
	}
}

// wasMissing reports whether an error group says that its tool does not exist, and no listing of the time says otherwise.
func (s *survey) wasMissing(c cause, cells []findings.Cell) bool {
	if c.outcome != string(OutcomeError) || !findings.NamesMissingTool(c.group, c.Tool) {
		return false
	}
	_, listed := s.catalogue.listed[c.ToolName]
	return !listed || slices.ContainsFunc(cells, func(cell findings.Cell) bool {
		digests := s.catalogue.digests[serverVersion{c.Server, cell.Version}]
		return cell.First.Before(s.catalogue.listedSince(c.ToolName)) || digests != nil && digests[c.Tool] == ""
	})
}

// unknownNames makes a finding of each name that was called and did not exist, the most called first.
func (s *survey) unknownNames(unknown map[ToolName][]cause, byCause map[cause]*hits) (found []Finding) {
	for name, causes := range unknown {
		h := merged(causes, byCause)
		identity := findings.Identity{Subject: findings.UnknownName, Server: name.Server, Tool: name.Tool}
		f := newFinding(identity, MissingTool, findings.JudgeUntilItWorks(s.versions[name.Server], h.all, s.successes[name]))
		pick := func(f Filter) Filter {
			f.Outcome = string(OutcomeError)
			return f.forTool(name)
		}
		if s.show(&f, pick, h.seen) {
			groups := distinct(causes, func(c *cause) string { return c.group })
			*f.ever, *f.evidence, f.among = f.ever.with(ByErrorGroup, groups...), f.evidence.with(ByErrorGroup, groups...), nil
			found = append(found, f)
		}
	}
	slices.SortFunc(found, func(a, b Finding) int { return compareFindings(&a, &b) })
	// Each name is compared with all others, so only the first get a nearest one.
	for i := range min(len(found), DefaultLimit) {
		found[i].Nearest = check.Nearest(found[i].Tool, s.toolsOf(found[i].Server))
	}
	return found
}

// toolsOf returns a server's tools. One that never described itself is known by those that worked.
func (s *survey) toolsOf(server string) (tools []string) {
	names := maps.Keys(s.catalogue.listed)
	if _, described := s.catalogue.newest[server]; !described {
		names = maps.Keys(s.successes)
	}
	for name := range names {
		if name.Server == server {
			tools = append(tools, name.Tool)
		}
	}
	return tools
}
