package explorer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// Below these, a sample is too small to tell.
const (
	// minFindingCalls is the fewest failures, or large results, that make a finding.
	minFindingCalls = 3
	// minUnusedCalls is how often a server's other tools must have been called, for one to count as unused.
	minUnusedCalls = 20
)

// kindOrder breaks ties: what fails comes before what only costs.
var kindOrder = []FindingKind{Regression, FailingTool, HiddenFailure, MissingTool, Loop, LargeResult, UnusedTool}

var findingSorts = sorts[Finding]{"sessions": func(a, b *Finding) int {
	return cmp.Or(
		cmp.Compare(a.tier(), b.tier()),
		cmp.Compare(b.Sessions, a.Sessions), cmp.Compare(b.Calls, a.Calls), cmp.Compare(slices.Index(kindOrder, a.Kind), slices.Index(kindOrder, b.Kind)),
		cmp.Compare(b.Tokens, a.Tokens), a.compare(b.ToolName), cmp.Compare(a.Summary, b.Summary),
	)
}}

// tier puts a server that does not start before all else. It has no sessions to be ranked by, since it prevents them.
func (f *Finding) tier() int {
	if f.Kind == FailedStart {
		return 0
	}
	return 1
}

// Findings returns what to fix: the servers that do not start, and then the rest by the sessions that it hurt.
func (q *Queries) Findings(ctx context.Context, f Filter, p Page) (List[Finding], error) {
	return ask(ctx, q, f, func(ctx context.Context) (List[Finding], error) {
		all, err := q.findings(ctx, f)
		if err != nil {
			return List[Finding]{}, err
		}
		list, err := sortedPage(all, p, "sessions", findingSorts)
		if err != nil {
			return list, err
		}
		ofKind := map[FindingKind]int{}
		var parts []func(context.Context) error
		for i := range list.Items {
			finding := &list.Items[i]
			ofKind[finding.Kind]++
			detailed := ofKind[finding.Kind] <= DetailedGroups
			parts = append(parts, func(ctx context.Context) error { return q.addEvidence(ctx, finding, detailed) })
		}
		return list, inParallel(ctx, parts...)
	})
}

func sessionsBy(s Selection, by ...Dimension) Aggregation {
	a := countsBy(s, by...)
	a.Sessions = true
	return a
}

func (q *Queries) findings(ctx context.Context, f Filter) ([]Finding, error) {
	c, err := q.catalogue(ctx, f.Server, "")
	if err != nil {
		return nil, err
	}
	var starts, fromCounts, regressions []Finding
	err = inParallel(ctx,
		func(ctx context.Context) (err error) { starts, err = q.startFailures(ctx, f, c); return err },
		func(ctx context.Context) (err error) { fromCounts, err = q.countedFindings(ctx, f, c); return err },
		func(ctx context.Context) (err error) { regressions, err = q.regressions(ctx, f, c); return err },
	)
	return slices.Concat(starts, fromCounts, regressions), err
}

// countedFindings returns the findings of every kind but failed starts and regressions.
func (q *Queries) countedFindings(ctx context.Context, f Filter, c *catalogue) ([]Finding, error) {
	loops, large := f.calls(), f.calls()
	loops.Looping, large.Large = true, true
	groups, err := q.store.Aggregate(ctx,
		countsBy(f.anyOutcome().calls(), ByServer, ByTool),
		errorGroupsOf(f.calls().ending(filterOutcomes[AnyFailure]...)),
		sessionsBy(loops, ByServer, ByTool),
		sessionsBy(large, ByServer, ByTool),
		sessionsBy(f.selection().with(ByClass, string(ClassReport)), ByServer),
	)
	if err != nil {
		return nil, err
	}
	tools, failures, looping, oversized, reports := byTool(groups[0]), groups[1], groups[2], groups[3], groups[4]
	var unknown []UnknownTool
	var unused []Finding
	err = inParallel(ctx,
		func(ctx context.Context) (err error) { unknown, err = q.unknownTools(ctx, f, failures, c); return err },
		func(ctx context.Context) (err error) { unused, err = q.unusedTools(ctx, f, tools, c); return err },
	)
	failures = slices.DeleteFunc(failures, func(g Group) bool { return g.Events < minFindingCalls || c.lacksTool(&g) })
	return slices.Concat(
		failingTools(f, failures, tools), loopingTools(f, looping), largeResults(f, oversized, tools),
		missingTools(f, reports, unknown), unused,
	), err
}

func newFinding(kind FindingKind, name ToolName, g *Group, events Filter) Finding {
	return Finding{
		Kind: kind, ToolName: name, Sessions: g.Sessions, Calls: g.Events, LastSeen: g.Last, Events: events,
		evidence: new(events.selection().between(g.First, g.Last)),
	}
}

func (q *Queries) addEvidence(ctx context.Context, finding *Finding, detailed bool) (err error) {
	switch {
	case finding.evidence == nil:
	case detailed && (finding.Kind == FailingTool || finding.Kind == HiddenFailure):
		finding.Examples, finding.Recovery, err = q.recovery(ctx, finding.ToolName, *finding.evidence)
	default:
		finding.Examples, err = q.examples(ctx, *finding.evidence)
	}
	finding.EventIDs, finding.evidence = []string{}, nil
	for i := range finding.Examples {
		finding.EventIDs = append(finding.EventIDs, finding.Examples[i].ID)
	}
	switch r := finding.Recovery; {
	case r == nil || finding.Kind != FailingTool:
	case len(r.Fixes) > 0 && r.Fixes[0].Count >= r.Unchanged:
		paths := cmp.Or(r.Fixes[0].paths(), "the arguments")
		finding.Summary += "; it worked after a change to " + paths
		finding.Advice = fmt.Sprintf("Agents got past this by changing %s. Say in the tool's description or schema what is valid there, or accept what they send.", paths)
	case r.Unchanged > 0:
		finding.Advice = "The same call worked when it was tried again, so the cause is passing. Retry inside the server, or say in the error when to try again."
	}
	return err
}

func failingTools(f Filter, failures []Group, tools map[ToolName]*Group) []Finding {
	var findings []Finding
	for i, g := range readErrorGroups(f, failures, tools) {
		finding := newFinding(FailingTool, g.ToolName, &failures[i], g.Events)
		finding.Message, finding.evidence = g.Message, new(g.selection())
		share := fmt.Sprintf("%s of %s (%s)%s", grouped(g.Count), counted(g.ToolCalls, "call"), percent(float64(g.Count)/float64(g.ToolCalls)), inSessions(g.Sessions))
		switch g.Outcome {
		case OutcomeHiddenFailure:
			finding.Kind, finding.Summary = HiddenFailure, fmt.Sprintf("%s reported an error as a success in %s: %s", g.Tool, share, g.Message)
			finding.Advice = "Set isError on these results, so that agents and monitoring see that the call failed."
		case OutcomeFailedTask:
			finding.Summary = fmt.Sprintf("%s started a task that failed in %s: %s", g.Tool, share, g.Message)
			finding.Advice = "Check what you can before the task starts, so that the agent learns of the failure at once."
		default:
			finding.Summary = fmt.Sprintf("%s failed %s: %s", g.Tool, share, g.Message)
			finding.Advice = "Read the failed calls. Fix the cause, or make the error say what the agent should do instead."
		}
		findings = append(findings, finding)
	}
	return findings
}

func loopingTools(f Filter, groups []Group) []Finding {
	var findings []Finding
	for i := range groups {
		// Fewer are the end of a loop that the filter cuts.
		if g := &groups[i]; g.Events >= LoopCalls {
			events := f.forTool(g.toolName())
			events.Only = OnlyLoops
			finding := newFinding(Loop, g.toolName(), g, events)
			finding.Summary = fmt.Sprintf("%s was called again and again with the same arguments: %s%s", finding.Tool, counted(g.Events, "call"), inSessions(g.Sessions))
			finding.Advice = "Agents repeat a call when its result does not tell them what to do next. Say so in the result, also when it is empty."
			findings = append(findings, finding)
		}
	}
	return findings
}

func largeResults(f Filter, groups []Group, tools map[ToolName]*Group) []Finding {
	var findings []Finding
	for i := range groups {
		if g := &groups[i]; g.Events >= minFindingCalls {
			events := f.forTool(g.toolName())
			events.Only = OnlyLarge
			finding := newFinding(LargeResult, g.toolName(), g, events)
			finding.Tokens = g.figures().MeanOutputTokens()
			finding.Summary = fmt.Sprintf("%s returned %s on average, and up to %s, in %s of %s%s", finding.Tool, counted(finding.Tokens, "token"),
				grouped(g.MaxOutputTokens), grouped(g.Events), counted(cmp.Or(tools[g.toolName()], g).Events, "call"), inSessions(g.Sessions))
			finding.Advice = "Results this large crowd out the agent's task. Page them, or let the caller pick fields and a limit."
			findings = append(findings, finding)
		}
	}
	return findings
}

func missingTools(f Filter, reports []Group, unknown []UnknownTool) []Finding {
	var findings []Finding
	for i := range reports {
		g, events := &reports[i], f
		events.Server, events.Class = g.Key[ByServer], string(ClassReport)
		finding := newFinding(MissingTool, ToolName{g.Key[ByServer], ReportTool}, g, events)
		finding.Summary = fmt.Sprintf("Agents asked %s for a tool that it lacks %s%s", finding.Server, counted(g.Events, "time"), inSessions(g.Sessions))
		finding.Advice = "Read what they asked for, and the calls that led there. Build the tool, or describe the one that does it better."
		findings = append(findings, finding)
	}
	for _, u := range unknown {
		finding := newFinding(MissingTool, u.ToolName, &Group{Events: u.Calls, Sessions: u.Sessions, First: u.FirstSeen, Last: u.LastSeen}, u.Events)
		finding.Summary = fmt.Sprintf("%s does not exist, and was called %s%s", u.Tool, counted(u.Calls, "time"), inSessions(u.Sessions))
		finding.Advice = "Agents expect this tool. Their intents say what for."
		if finding.Nearest = u.Nearest; u.Nearest != "" {
			finding.Summary += "; the nearest name is " + u.Nearest
			finding.Advice = fmt.Sprintf("If they mean %s, accept this name too, or name it in the error. If not, their intents say what to build.", u.Nearest)
		}
		findings = append(findings, finding)
	}
	return findings
}
