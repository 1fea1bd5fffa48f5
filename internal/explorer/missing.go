package explorer

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/catalogue"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// ToolRequest is the latest of a server's calls of get_more_tools that say the same. Its Intent says what was missing.
type ToolRequest struct {
	storage.Row
	Count     int64     `json:"count"`
	Sessions  int64     `json:"sessions"`
	FirstSeen time.Time `json:"first_seen"`
	// Before are the session's calls that led to it, oldest first, at most five.
	Before []storage.Row `json:"before"`
}

// UnknownTool is a name that agents called and that the server does not have.
type UnknownTool struct {
	storage.ToolName
	storage.Figures
	// Nearest is the most similar tool of the server, or empty if none is near.
	Nearest string `json:"nearest,omitempty"`
	// Examples are its latest calls, with their intents. Only the first DetailedGroups have them.
	Examples []storage.Row `json:"examples,omitempty"`
	Events   query.Filter  `json:"events_query"`
}

// Missing is what agents looked for and did not find.
type Missing struct {
	// List is one page of reports, equal ones together.
	query.List[ToolRequest]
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

var reportSorts = query.Sorts[ToolRequest]{
	"count":     query.Descending(func(r *ToolRequest) int64 { return r.Count }),
	"timestamp": query.Descending(func(r *ToolRequest) int64 { return r.Time.UnixMicro() }),
}

// Missing returns a page of reports, and the names that were called and do not exist. Sort is count (the default) or
// timestamp. It can be reversed.
func (q *Queries) Missing(ctx context.Context, f query.Filter, p query.Page) (Missing, error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (Missing, error) {
		reports := f.Selection().With(storage.ByClass, string(storage.ClassReport))
		rows, err := q.Store.Rows(ctx, storage.RowQuery{Selection: reports, Limit: maxReports})
		if err != nil {
			return Missing{}, err
		}
		failed := f.Calls().Ending(string(storage.OutcomeError))
		groups, err := q.Store.Aggregate(ctx, storage.CountsBy(reports),
			storage.CountsBy(failed, storage.ByServer, storage.ByTool, storage.ByOutcome, storage.ByErrorGroup))
		if err != nil {
			return Missing{}, err
		}
		m := Missing{Reports: storage.Only(groups[0]).Events}
		if len(rows) == maxReports && m.Reports > maxReports {
			m.Sampled = maxReports
		}
		if m.List, err = query.SortedPage(equalReports(rows), p, "count", reportSorts); err != nil {
			return Missing{}, err
		}
		if err := q.setCallsBefore(ctx, m.Items); err != nil {
			return Missing{}, err
		}
		c, err := catalogue.Read(ctx, q.Store, f.Server, "")
		if err != nil {
			return Missing{}, err
		}
		lacking := slices.DeleteFunc(groups[1], func(g storage.Group) bool { return !c.LacksTool(&g) })
		m.UnknownTools, err = q.unknownTools(ctx, f, first(lacking, query.MaxLimit), c)
		if len(m.UnknownTools) == query.DefaultLimit {
			m.MoreUnknownTools = len(storage.GroupsByTool(lacking)) - query.DefaultLimit
		}
		for i := 0; err == nil && i < min(len(m.UnknownTools), query.DetailedGroups); i++ {
			u := &m.UnknownTools[i]
			u.Examples, err = q.Examples(ctx, u.Events.Selection().Between(u.FirstSeen, u.LastSeen))
		}
		return m, err
	})
}

// equalReports joins rows, newest first, that differ only in case, spaces and the closing punctuation.
func equalReports(rows []storage.Row) (reports []ToolRequest) {
	request := func(r *storage.Row) [2]string {
		return [2]string{r.Server, strings.TrimRight(strings.ToLower(strings.Join(strings.Fields(r.Intent), " ")), ".!。")}
	}
	for _, equal := range commonest(rows, request) {
		sessions := query.Distinct(equal, func(r *storage.Row) string { return r.Session })
		reports = append(reports, ToolRequest{
			Row: equal[0], Count: int64(len(equal)), Sessions: int64(len(sessions)), FirstSeen: equal[len(equal)-1].Time,
		})
	}
	return reports
}

func (q *Queries) setCallsBefore(ctx context.Context, reports []ToolRequest) error {
	rows := make([]storage.Row, len(reports))
	for i := range reports {
		rows[i] = reports[i].Row
	}
	sessions, whole, err := q.sessionCalls(ctx, rows)
	if err != nil {
		return err
	}
	for i, r := range rows {
		at, _ := find(sessions[r.Session], &r)
		before := append([]storage.Row{}, sessions[r.Session][max(0, at-callsBeforeReport):at]...)
		if !whole && r.Session != "" && len(before) < callsBeforeReport {
			found, err := q.Store.Rows(ctx,
				storage.RowQuery{Selection: query.Filter{Session: r.Session}.Calls(), After: new(r.Position()), Limit: callsBeforeReport})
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

// unknownTools describes the names that do not exist, given the groups of errors that say so.
func (q *Queries) unknownTools(
	ctx context.Context, f query.Filter, lacking []storage.Group, c *catalogue.Catalogue,
) ([]UnknownTool, error) {
	unknown := []UnknownTool{}
	if len(lacking) == 0 {
		return unknown, nil
	}
	values := func(d storage.Dimension) []string {
		return query.Distinct(lacking, func(g *storage.Group) string { return g.Key[d] })
	}
	refused := f.Calls().Ending(string(storage.OutcomeError)).With(storage.ByTool, values(storage.ByTool)...).
		With(storage.ByErrorGroup, values(storage.ByErrorGroup)...)
	working := query.Filter{}.Calls().With(storage.ByServer, values(storage.ByServer)...).With(storage.ByOutcome, string(storage.OutcomeOK))
	groups, err := q.Store.Aggregate(ctx, storage.FiguresBy(refused, storage.ByServer, storage.ByTool),
		storage.CountsBy(working, storage.ByServer, storage.ByTool))
	if err != nil {
		return nil, err
	}
	worked, isLacking := maps.Keys(storage.GroupsByTool(groups[1])), storage.GroupsByTool(lacking)
	for i := range groups[0] {
		if g := &groups[0][i]; isLacking[g.ToolName()] != nil && len(unknown) < query.DefaultLimit {
			events := f.ForTool(g.ToolName())
			events.Outcome = string(storage.OutcomeError)
			nearest := c.Nearest(g.ToolName(), worked)
			unknown = append(unknown, UnknownTool{ToolName: g.ToolName(), Figures: g.Figures(), Nearest: nearest, Events: events})
		}
	}
	return unknown, nil
}
