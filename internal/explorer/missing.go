package explorer

import (
	"cmp"
	"context"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/findings"
)

// Report is an agent's call of get_more_tools. Its Intent says what was missing.
type Report struct {
	Row
	// Before are the session's calls that led to it, oldest first, at most five.
	Before []Row `json:"before"`
}

// UnknownTool is a name that agents called and that the server does not have.
type UnknownTool struct {
	ToolName
	Figures
	// Nearest is the most similar tool of the server, or empty if none is near.
	Nearest string `json:"nearest,omitempty"`
	// Examples are its latest calls, with their intents. Only the first DetailedGroups have them.
	Examples []Row  `json:"examples,omitempty"`
	Events   Filter `json:"events_query"`
}

// Missing is what agents looked for and did not find.
type Missing struct {
	// List is one page of reports, newest first. Its Total counts all of them.
	List[Report]
	// UnknownTools are the most called first, at most DefaultLimit.
	UnknownTools []UnknownTool `json:"unknown_tools"`
}

// callsBeforeReport is how many calls are shown as having led to a report.
const callsBeforeReport = 5

// Missing returns a page of reports, and the names that were called and do not exist.
func (q *Queries) Missing(ctx context.Context, f Filter, p Page) (Missing, error) {
	return ask(ctx, q, f, func(ctx context.Context) (Missing, error) {
		reports := f.selection().with(ByClass, string(ClassReport))
		page, err := q.rowPage(ctx, reports, p.Reverse, p)
		if err != nil {
			return Missing{}, err
		}
		groups, err := q.store.Aggregate(ctx, countsBy(reports), errorGroupsOf(f.calls().ending(string(OutcomeError))))
		if err != nil {
			return Missing{}, err
		}
		m := Missing{List: List[Report]{NextCursor: page.NextCursor, Total: int(only(groups[0]).Events)}}
		if m.Items, err = q.withCallsBefore(ctx, page.Items); err != nil {
			return Missing{}, err
		}
		c, err := q.catalogue(ctx, f.Server, "")
		if err != nil {
			return Missing{}, err
		}
		m.UnknownTools, err = q.unknownTools(ctx, f, groups[1], c)
		for i := 0; err == nil && i < min(len(m.UnknownTools), DetailedGroups); i++ {
			u := &m.UnknownTools[i]
			u.Examples, err = q.examples(ctx, u.Events.selection().between(u.FirstSeen, u.LastSeen))
		}
		return m, err
	})
}

func (q *Queries) withCallsBefore(ctx context.Context, rows []Row) ([]Report, error) {
	sessions, whole, err := q.sessionCalls(ctx, rows)
	if err != nil {
		return nil, err
	}
	reports := make([]Report, len(rows))
	for i, r := range rows {
		at, _ := find(sessions[r.Session], &r)
		before := append([]Row{}, sessions[r.Session][max(0, at-callsBeforeReport):at]...)
		if !whole && r.Session != "" && len(before) < callsBeforeReport {
			found, err := q.store.Rows(ctx, RowQuery{Selection: Filter{Session: r.Session}.calls(), After: new(r.Position()), Limit: callsBeforeReport})
			if err != nil {
				return nil, err
			}
			before = append(before[:0], found...)
			slices.Reverse(before)
		}
		reports[i] = Report{Row: r, Before: before}
	}
	return reports, nil
}

// lacksTool reports whether a group of errors says that its tool does not exist, and no listing says otherwise.
func (c *catalogue) lacksTool(g *Group) bool {
	_, listed := c.listed[g.toolName()]
	return !listed && g.Key[ByOutcome] == string(OutcomeError) && findings.NamesMissingTool(g.Key[ByErrorGroup], g.Key[ByTool])
}

// unknownTools picks the names that do not exist from groups of errors.
func (q *Queries) unknownTools(ctx context.Context, f Filter, errorGroups []Group, c *catalogue) ([]UnknownTool, error) {
	var lacking []Group
	for i := range errorGroups {
		if len(lacking) < MaxLimit && c.lacksTool(&errorGroups[i]) {
			lacking = append(lacking, errorGroups[i])
		}
	}
	unknown := []UnknownTool{}
	if len(lacking) == 0 {
		return unknown, nil
	}
	values := func(d Dimension) []string { return distinct(lacking, func(g *Group) string { return g.Key[d] }) }
	refused := f.calls().ending(string(OutcomeError)).with(ByTool, values(ByTool)...).with(ByErrorGroup, values(ByErrorGroup)...)
	working := Filter{}.calls().with(ByServer, values(ByServer)...).with(ByOutcome, string(OutcomeOK))
	groups, err := q.store.Aggregate(ctx, figuresBy(refused, ByServer, ByTool), countsBy(working, ByServer, ByTool))
	if err != nil {
		return nil, err
	}
	// A server that never described itself is known by the tools that worked.
	names, isLacking := map[string][]string{}, byTool(lacking)
	for name := range c.listed {
		names[name.Server] = append(names[name.Server], name.Tool)
	}
	for name := range byTool(groups[1]) {
		if _, described := c.newest[name.Server]; !described {
			names[name.Server] = append(names[name.Server], name.Tool)
		}
	}
	for i := range groups[0] {
		if g := &groups[0][i]; isLacking[g.toolName()] != nil && len(unknown) < DefaultLimit {
			events := f.forTool(g.toolName())
			events.Outcome = string(OutcomeError)
			unknown = append(unknown, UnknownTool{ToolName: g.toolName(), Figures: g.figures(), Nearest: nearest(g.Key[ByTool], names[g.Key[ByServer]]), Events: events})
		}
	}
	slices.SortStableFunc(unknown, func(a, b UnknownTool) int { return cmp.Compare(b.Calls, a.Calls) })
	return unknown, nil
}
