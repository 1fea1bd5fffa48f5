package triage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/explorer/catalogue"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// failingTools finds the failures of tools, and the calls of names that no tool has.
func (s *survey) failingTools() []Finding {
	failed := func(f query.Filter) storage.Selection {
		return f.Calls().Ending(query.FilterOutcomes[query.AnyFailure]...)
	}
	byCause := s.hitsOf(failed, storage.ByOutcome, storage.ByErrorGroup)
	own, unknown := map[storage.ToolName][]cause{}, map[storage.ToolName][]cause{}
	for c, h := range byCause {
		if s.wasMissing(c, h.all) {
			unknown[c.ToolName] = append(unknown[c.ToolName], c)
		} else {
			own[c.ToolName] = append(own[c.ToolName], c)
		}
	}
	found := findInParallel(s, slices.Collect(maps.Values(own)), func(causes []cause) []Finding { return s.failuresOf(causes, byCause) })
	return append(found, s.unknownNames(unknown, byCause)...)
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
func (s *survey) failuresOf(causes []cause, byCause map[cause]*hits) (found []Finding) {
	size := func(c cause) int64 { return findings.Total(byCause[c].all) }
	slices.SortFunc(causes, func(a, b cause) int {
		return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a.group, b.group), cmp.Compare(a.outcome, b.outcome))
	})
	sizes := make([]int64, len(causes))
	for i, c := range causes {
		sizes[i] = size(c)
	}
	name, alone := causes[0].ToolName, findings.StandAlone(sizes)
	h := s.history(name, merged(causes, byCause).all)
	h.Suspects = findings.WorseStages(h)

	var assorted []cause
	for i, c := range causes {
		// A group that has been a finding stays one, so that its state and its address last.
		if _, known := s.memories[c.identity().ID()]; i >= alone && (!known || sizes[i] < findings.LeastHits) {
			assorted = append(assorted, c)
			continue
		}
		h.Hits = byCause[c].all
		f := newFinding(c.identity(), FailingTool, findings.Judge(h))
		f.Outcome, f.Message = storage.Outcome(c.outcome), cmp.Or(c.group, storage.FailedTaskMessage)
		if f.Outcome == storage.OutcomeHiddenFailure {
			f.Kind = HiddenFailure
		}
		pick := func(f query.Filter) query.Filter {
			f.Outcome, f.ErrorGroup = c.outcome, query.Exactly(c.group)
			return f.ForTool(name)
		}
		if s.showOfTool(&f, pick, byCause[c].seen) {
			found = append(found, f)
		}
	}

	rest := merged(assorted, byCause)
	if h.Hits = rest.all; findings.FailsOften(h, len(assorted)) {
		identity := findings.Identity{Subject: findings.AssortedFailures, Server: name.Server, Tool: name.Tool}
		f := newFinding(identity, FailingTool, findings.Judge(h))
		pick := func(f query.Filter) query.Filter {
			failures := []storage.Outcome{storage.OutcomeError, storage.OutcomeHiddenFailure, storage.OutcomeFailedTask}
			if !slices.Contains(failures, storage.Outcome(f.Outcome)) {
				f.Outcome = query.AnyFailure
			}
			return f.ForTool(name)
		}
		if s.showOfTool(&f, pick, rest.seen) {
			f.narrowTo(assorted, byCause, len(assorted) < len(causes))
			found = append(found, f)
		}
	}
	return found
}

// showOfTool is show for a problem that goes with its tool, and that a release may have brought.
func (s *survey) showOfTool(f *Finding, pick func(query.Filter) query.Filter, seen []findings.Cell) bool {
	s.closeIfUnlisted(f)
	s.blame(f)
	return s.show(f, pick, seen)
}

// narrowTo counts the groups of a finding that has many. If the tool has others, it takes them out of its evidence.
func (f *Finding) narrowTo(causes []cause, byCause map[cause]*hits, hasOthers bool) {
	var ever, shown []string
	hidden := true
	for _, c := range causes {
		ever, hidden = append(ever, c.group), hidden && c.outcome == string(storage.OutcomeHiddenFailure)
		if slices.ContainsFunc(byCause[c].seen, func(cell findings.Cell) bool { return f.verdict.Covers(&cell) }) {
			shown = append(shown, c.group)
		}
	}
	if f.Messages = len(shown); hidden {
		if f.Outcome = storage.OutcomeHiddenFailure; f.Kind == FailingTool {
			f.Kind = HiddenFailure
		}
	}
	if hasOthers {
		*f.ever, *f.evidence = f.ever.With(storage.ByErrorGroup, ever...), f.evidence.With(storage.ByErrorGroup, shown...)
	}
}

// wasMissing reports whether an error group says that its tool does not exist, and no listing of the time says otherwise.
func (s *survey) wasMissing(c cause, cells []findings.Cell) bool {
	if c.outcome != string(storage.OutcomeError) || !findings.NamesMissingTool(c.group, c.Tool) {
		return false
	}
	_, listed := s.catalogue.Listed[c.ToolName]
	return !listed || slices.ContainsFunc(cells, func(cell findings.Cell) bool {
		digests := s.catalogue.Digests[catalogue.ServerVersion{Server: c.Server, Version: cell.Version}]
		return cell.First.Before(s.catalogue.ListedSince(c.ToolName)) || digests != nil && digests[c.Tool] == ""
	})
}

// unknownNames makes a finding of each name that was called and did not exist, the most called first.
func (s *survey) unknownNames(unknown map[storage.ToolName][]cause, byCause map[cause]*hits) (found []Finding) {
	for name, causes := range unknown {
		h := merged(causes, byCause)
		identity := findings.Identity{Subject: findings.UnknownName, Server: name.Server, Tool: name.Tool}
		f := newFinding(identity, MissingTool, findings.JudgeUntilItWorks(s.versions[name.Server], h.all, s.successes[name]))
		pick := func(f query.Filter) query.Filter {
			f.Outcome = string(storage.OutcomeError)
			return f.ForTool(name)
		}
		if s.show(&f, pick, h.seen) {
			groups := query.Distinct(causes, func(c *cause) string { return c.group })
			*f.ever, *f.evidence, f.among = f.ever.With(storage.ByErrorGroup, groups...), f.evidence.With(storage.ByErrorGroup, groups...), nil
			found = append(found, f)
		}
	}
	slices.SortFunc(found, func(a, b Finding) int { return compareFindings(&a, &b) })
	// Each name is compared with all others, so only the first get a nearest one.
	for i := range min(len(found), query.DefaultLimit) {
		found[i].Nearest = check.Nearest(found[i].Tool, s.toolsOf(found[i].Server))
	}
	return found
}

// toolsOf returns a server's tools. One that never described itself is known by those that worked.
func (s *survey) toolsOf(server string) (tools []string) {
	names := maps.Keys(s.catalogue.Listed)
	if _, described := s.catalogue.Newest[server]; !described {
		names = maps.Keys(s.successes)
	}
	for name := range names {
		if name.Server == server {
			tools = append(tools, name.Tool)
		}
	}
	return tools
}
