package explorer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// Report is the latest of a server's calls of get_more_tools that say the same. Its Intent says what was missing.
type Report struct {
	Row
	Count     int64     `json:"count"`
	Sessions  int64     `json:"sessions"`
	FirstSeen time.Time `json:"first_seen"`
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
	// List is one page of reports, equal ones together.
	List[Report]
	// Reports counts them one by one. If there are too many to read, Sampled is how many of the latest are in the list.
	Reports int64 `json:"reports,omitempty"`
	Sampled int64 `json:"sampled,omitempty"`
	// UnknownTools are the most called first, at most DefaultLimit. MoreUnknownTools counts the others.
	UnknownTools     []UnknownTool `json:"unknown_tools"`
	MoreUnknownTools int           `json:"more_unknown_tools,omitempty"`
}

// callsBeforeReport is how many calls are shown as having led to a report.
const callsBeforeReport = 5

// maxReports bounds the reports that are read to find the equal ones.
const maxReports = 5000

var reportSorts = sorts[Report]{
	"count":     descending(func(r *Report) int64 { return r.Count }),
	"timestamp": descending(func(r *Report) int64 { return r.Time.UnixMicro() }),
}

// Missing returns a page of reports, and the names that were called and do not exist. Sort is count (the default) or
// timestamp. It can be reversed.
func (q *Queries) Missing(ctx context.Context, f Filter, p Page) (Missing, error) {
	return ask(ctx, q, f, func(ctx context.Context) (Missing, error) {
		reports := f.selection().with(ByClass, string(ClassReport))
		rows, err := q.store.Rows(ctx, RowQuery{Selection: reports, Limit: maxReports})
		if err != nil {
			return Missing{}, err
		}
		groups, err := q.store.Aggregate(ctx, countsBy(reports), errorGroupsOf(f.calls().ending(string(OutcomeError))))
		if err != nil {
			return Missing{}, err
		}
		m := Missing{Reports: only(groups[0]).Events}
		if len(rows) == maxReports && m.Reports > maxReports {
			m.Sampled = maxReports
		}
		if m.List, err = sortedPage(equalReports(rows), p, "count", reportSorts); err != nil {
			return Missing{}, err
		}
		if err := q.setCallsBefore(ctx, m.Items); err != nil {
			return Missing{}, err
		}
		c, err := q.catalogue(ctx, f.Server, "")
		if err != nil {
			return Missing{}, err
		}
		m.UnknownTools, err = q.unknownTools(ctx, f, groups[1], c)
		if len(m.UnknownTools) == DefaultLimit {
			lacking := slices.DeleteFunc(groups[1], func(g Group) bool { return !c.lacksTool(&g) })
			m.MoreUnknownTools = len(byTool(lacking)) - DefaultLimit
		}
		for i := 0; err == nil && i < min(len(m.UnknownTools), DetailedGroups); i++ {
			u := &m.UnknownTools[i]
			u.Examples, err = q.examples(ctx, u.Events.selection().between(u.FirstSeen, u.LastSeen))
		}
		return m, err
	})
}

// equalReports joins rows, newest first, that differ only in case, spaces and the closing punctuation.
func equalReports(rows []Row) (reports []Report) {
	type request struct{ server, sentence string }
	type asker struct {
		request
		session string
	}
	at, asked := map[request]int{}, map[asker]bool{}
	for i := range rows {
		r := &rows[i]
		key := request{r.Server, strings.TrimRight(strings.ToLower(strings.Join(strings.Fields(r.Intent), " ")), ".!。")}
		if _, ok := at[key]; !ok {
			at[key], reports = len(reports), append(reports, Report{Row: *r})
		}
		report := &reports[at[key]]
		report.Count++
		report.FirstSeen = r.Time
		if who := (asker{key, r.Session}); r.Session != "" && !asked[who] {
			asked[who] = true
			report.Sessions++
		}
	}
	return reports
}

func (q *Queries) setCallsBefore(ctx context.Context, reports []Report) error {
	rows := make([]Row, len(reports))
	for i := range reports {
		rows[i] = reports[i].Row
	}
	sessions, whole, err := q.sessionCalls(ctx, rows)
	if err != nil {
		return err
	}
	for i, r := range rows {
		at, _ := find(sessions[r.Session], &r)
		before := append([]Row{}, sessions[r.Session][max(0, at-callsBeforeReport):at]...)
		if !whole && r.Session != "" && len(before) < callsBeforeReport {
			found, err := q.store.Rows(ctx, RowQuery{Selection: Filter{Session: r.Session}.calls(), After: new(r.Position()), Limit: callsBeforeReport})
			if err != nil {
				return err
			}
			before = append(before[:0], found...)
			slices.Reverse(before)
		}
		reports[i].Before = before
	}
	return nil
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
			unknown = append(unknown, UnknownTool{ToolName: g.toolName(), Figures: g.figures(), Nearest: check.Nearest(g.Key[ByTool], names[g.Key[ByServer]]), Events: events})
		}
	}
	slices.SortStableFunc(unknown, func(a, b UnknownTool) int { return cmp.Compare(b.Calls, a.Calls) })
	return unknown, nil
}
