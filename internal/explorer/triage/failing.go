package triage

import (
	"cmp"
	"maps"
	"slices"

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
	own, unknown := map[storage.ToolName][]*hits{}, map[storage.ToolName][]*hits{}
	for _, g := range s.hitsOf(failed, storage.ByOutcome, storage.ByErrorGroup) {
		if s.wasMissing(g) {
			unknown[g.ToolName] = append(unknown[g.ToolName], g)
		} else {
			own[g.ToolName] = append(own[g.ToolName], g)
		}
	}
	return append(findInParallel(s, slices.Collect(maps.Values(own)), s.failuresOf), s.unknownNames(unknown)...)
}

func merged(groups []*hits) (sum hits) {
	for _, g := range groups {
		sum.all, sum.seen = append(sum.all, g.all...), append(sum.seen, g.seen...)
	}
	return sum
}

// failuresOf makes a finding of each error group of one tool that stands alone, and one of all the others.
func (s *survey) failuresOf(groups []*hits) (found []Finding) {
	slices.SortFunc(groups, func(a, b *hits) int {
		bySize := cmp.Compare(findings.Total(b.all), findings.Total(a.all))
		return cmp.Or(bySize, cmp.Compare(a.group, b.group), cmp.Compare(a.outcome, b.outcome))
	})
	sizes := make([]int64, len(groups))
	for i, g := range groups {
		sizes[i] = findings.Total(g.all)
	}
	name, alone := groups[0].ToolName, findings.StandAlone(sizes)
	h := s.history(name, merged(groups).all)
	h.Suspects = findings.WorseStages(h)

	var assorted []*hits
	for i, g := range groups {
		identity := findings.Identity{Subject: findings.OneFailure, Server: g.Server, Tool: g.Tool, Cause: g.outcome + " " + g.group}
		// A group that has been a finding stays one, so that its state and its address last.
		if _, known := s.memories[identity.ID()]; i >= alone && (!known || sizes[i] < findings.LeastHits) {
			assorted = append(assorted, g)
			continue
		}
		h.Hits = g.all
		f := newFinding(identity, FailingTool, findings.Judge(h))
		f.Outcome, f.Message = storage.Outcome(g.outcome), cmp.Or(g.group, storage.FailedTaskMessage)
		if f.Outcome == storage.OutcomeHiddenFailure {
			f.Kind = HiddenFailure
		}
		if s.showOfTool(&f, query.Filter{Outcome: g.outcome, ErrorGroup: query.Exactly(g.group)}, g.seen) {
			found = append(found, f)
		}
	}

	rest := merged(assorted)
	if h.Hits = rest.all; findings.FailsOften(h, len(assorted)) {
		f := newFinding(identityOf(findings.AssortedFailures, name), FailingTool, findings.Judge(h))
		if s.showOfTool(&f, query.Filter{Outcome: query.AnyFailure}, rest.seen) {
			f.narrowTo(assorted, len(assorted) < len(groups))
			found = append(found, f)
		}
	}
	return found
}

// showOfTool is show for a problem that goes with its tool, and that a release may have brought.
func (s *survey) showOfTool(f *Finding, own query.Filter, seen []findings.Cell) bool {
	s.closeIfUnlisted(f)
	s.blame(f)
	return s.show(f, own.ForTool(f.ToolName), seen)
}

// narrowTo counts the groups of a finding that has many. If the tool has others, it takes them out of its evidence.
func (f *Finding) narrowTo(groups []*hits, hasOthers bool) {
	var ever, shown []string
	hidden := true
	for _, g := range groups {
		ever, hidden = append(ever, g.group), hidden && g.outcome == string(storage.OutcomeHiddenFailure)
		if len(f.verdict.Covered(g.seen)) > 0 {
			shown = append(shown, g.group)
		}
	}
	if f.Messages = len(shown); hidden {
		if f.Outcome = storage.OutcomeHiddenFailure; f.Kind == FailingTool {
			f.Kind = HiddenFailure
		}
	}
	if hasOthers {
		*f.Ever, *f.evidence = f.Ever.With(storage.ByErrorGroup, ever...), f.evidence.With(storage.ByErrorGroup, shown...)
	}
}

// wasMissing reports whether an error group says that its tool does not exist, and no listing of the time says otherwise.
func (s *survey) wasMissing(g *hits) bool {
	if g.outcome != string(storage.OutcomeError) || !findings.NamesMissingTool(g.group, g.Tool) {
		return false
	}
	_, listed := s.catalogue.Listed[g.ToolName]
	return !listed || slices.ContainsFunc(g.all, func(cell findings.Cell) bool {
		digests := s.catalogue.Digests[catalogue.ServerVersion{Server: g.Server, Version: cell.Version}]
		return cell.First.Before(s.catalogue.ListedSince(g.ToolName)) || digests != nil && digests[g.Tool] == ""
	})
}

// unknownNames makes a finding of each name that was called and did not exist, the most called first.
func (s *survey) unknownNames(unknown map[storage.ToolName][]*hits) (found []Finding) {
	for name, groups := range unknown {
		h := merged(groups)
		verdict := findings.JudgeUntilItWorks(s.versions[name.Server], h.all, s.successes[name])
		f := newFinding(identityOf(findings.UnknownName, name), MissingTool, verdict)
		if s.show(&f, query.Filter{Outcome: string(storage.OutcomeError)}.ForTool(name), h.seen) {
			messages := query.Distinct(groups, func(g **hits) string { return (*g).group })
			*f.Ever, *f.evidence = f.Ever.With(storage.ByErrorGroup, messages...), f.evidence.With(storage.ByErrorGroup, messages...)
			f.among = nil
			found = append(found, f)
		}
	}
	slices.SortFunc(found, func(a, b Finding) int { return compareFindings(&a, &b) })
	// Each name is compared with all others, so only the first get a nearest one.
	for i := range min(len(found), query.DefaultLimit) {
		found[i].Nearest = s.catalogue.Nearest(found[i].ToolName, maps.Keys(s.successes))
	}
	return found
}
