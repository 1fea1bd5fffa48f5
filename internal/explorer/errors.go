package explorer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/retries"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// ErrorGroup is the calls of one tool that failed in one way, with one message but for its values.
type ErrorGroup struct {
	storage.ToolName
	// Outcome is OutcomeError, OutcomeHiddenFailure or OutcomeFailedTask.
	Outcome storage.Outcome `json:"outcome"`
	// Message has <n>, <id>, <path> and <value> in place of what varies.
	Message string `json:"message"`
	Count   int64  `json:"count"`
	// ToolCalls counts all calls of the tool, whatever their outcome.
	ToolCalls int64     `json:"tool_calls"`
	Sessions  int64     `json:"sessions"`
	Users     int64     `json:"users"`
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
	// Clients are the clients that were hit most, at most five.
	Clients []storage.Count `json:"clients"`
	// Events is the filter that lists the group's events. Give it to Users or Sessions to see who was hit.
	Events query.Filter `json:"events_query"`
	// Examples are its latest events, at most five, and Recovery is what worked next. In a list, only the first
	// DetailedGroups groups of a page have them. For another, ask Errors again with its Events.
	Examples []storage.Row     `json:"examples,omitempty"`
	Recovery *retries.Recovery `json:"recovery,omitempty"`
	// Variants is set if the filter names the group.
	Variants *Variants `json:"variants,omitempty"`
}

// Variant is one of the messages of a group, as it was recorded.
type Variant struct {
	Message string `json:"message"`
	Count   int    `json:"count"`
	// EventID is its latest event.
	EventID string `json:"event_id"`
}

// Variants are the messages of a group's latest failures.
type Variants struct {
	// Sampled counts the failures that were looked at, and Distinct their messages.
	Sampled  int `json:"sampled"`
	Distinct int `json:"distinct"`
	// Items are the most frequent, at most ten.
	Items []Variant `json:"items"`
}

const (
	variantSample = 200
	maxVariants   = 10
	maxHitClients = 5
)

var errorSorts = query.Sorts[ErrorGroup]{
	"count":      query.Descending(func(g *ErrorGroup) int64 { return g.Count }),
	"sessions":   query.Descending(func(g *ErrorGroup) int64 { return g.Sessions }),
	"users":      query.Descending(func(g *ErrorGroup) int64 { return g.Users }),
	"first_seen": query.Descending(func(g *ErrorGroup) int64 { return g.FirstSeen.UnixMicro() }),
	"last_seen":  query.Descending(func(g *ErrorGroup) int64 { return g.LastSeen.UnixMicro() }),
	"tool":       query.Alphabetical(func(g *ErrorGroup) string { return g.Tool }),
}

// Errors lists the groups of errors and of failed tasks. With the outcome "failure" it has hidden failures too.
// Sort is count (the default), sessions, users, first_seen, last_seen or tool. It can be reversed.
func (q *Queries) Errors(ctx context.Context, f query.Filter, p query.Page) (query.List[ErrorGroup], error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (query.List[ErrorGroup], error) {
		failures := f.Calls().Ending(query.FilterOutcomes[query.AnyFailure]...)
		if f.Outcome == "" {
			failures = failures.With(storage.ByOutcome, string(storage.OutcomeError), string(storage.OutcomeFailedTask))
		}
		groups, err := q.Store.Aggregate(ctx, errorGroupsOf(failures), storage.CountsBy(f.AnyOutcome().Calls(), storage.ByServer, storage.ByTool),
			storage.CountsBy(failures, storage.ByServer, storage.ByTool, storage.ByOutcome, storage.ByErrorGroup, storage.ByClient))
		if err != nil {
			return query.List[ErrorGroup]{}, err
		}
		all := readErrorGroups(f, groups[0], storage.GroupsByTool(groups[1]))
		clients := map[storage.Key][]storage.Count{}
		for i := range groups[2] {
			key := groups[2][i].Key
			client := key[storage.ByClient]
			if key[storage.ByClient] = ""; len(clients[key]) < maxHitClients {
				clients[key] = append(clients[key], storage.Count{Name: client, Count: groups[2][i].Events})
			}
		}
		for i := range all {
			all[i].Clients = append([]storage.Count{}, clients[groups[0][i].Key]...)
		}
		list, err := query.SortedPage(all, p, "count", errorSorts)
		if err != nil {
			return list, err
		}
		var parts []func(context.Context) error
		for i := range min(len(list.Items), query.DetailedGroups) {
			parts = append(parts, func(ctx context.Context) (err error) {
				g := &list.Items[i]
				g.Examples, g.Recovery, err = retries.RecoveryOf(ctx, q.Reader, g.ToolName, g.selection())
				if err == nil && f.ErrorGroup != "" {
					g.Variants, err = q.variants(ctx, g.selection())
				}
				return err
			})
		}
		return list, query.InParallel(ctx, parts...)
	})
}

func errorGroupsOf(failures storage.Selection) storage.Aggregation {
	a := storage.CountsBy(failures, storage.ByServer, storage.ByTool, storage.ByOutcome, storage.ByErrorGroup)
	a.Sessions, a.Users = true, true
	return a
}

func readErrorGroups(f query.Filter, groups []storage.Group, tools map[storage.ToolName]*storage.Group) []ErrorGroup {
	all := make([]ErrorGroup, len(groups))
	for i := range groups {
		g := &groups[i]
		events := f.ForTool(g.ToolName())
		events.Outcome, events.ErrorGroup = g.Key[storage.ByOutcome], cmp.Or(g.Key[storage.ByErrorGroup], query.None)
		all[i] = ErrorGroup{
			ToolName: g.ToolName(), Outcome: storage.Outcome(g.Key[storage.ByOutcome]),
			Message: cmp.Or(g.Key[storage.ByErrorGroup], storage.FailedTaskMessage), Count: g.Events,
			ToolCalls: cmp.Or(tools[g.ToolName()], g).Events, Sessions: g.Sessions,
			Users: g.Users, FirstSeen: g.First, LastSeen: g.Last, Events: events,
		}
	}
	return all
}

func (g *ErrorGroup) selection() storage.Selection {
	return g.Events.Selection().Between(g.FirstSeen, g.LastSeen)
}

func (q *Queries) variants(ctx context.Context, failures storage.Selection) (*Variants, error) {
	rows, err := q.Store.Rows(ctx, storage.RowQuery{Selection: failures, Limit: variantSample})
	items := []Variant{}
	for i := range rows {
		at := slices.IndexFunc(items, func(v Variant) bool { return v.Message == rows[i].Message })
		if at < 0 {
			at, items = len(items), append(items, Variant{Message: rows[i].Message, EventID: rows[i].ID})
		}
		items[at].Count++
	}
	slices.SortStableFunc(items, func(a, b Variant) int { return cmp.Compare(b.Count, a.Count) })
	return &Variants{Sampled: len(rows), Distinct: len(items), Items: items[:min(len(items), maxVariants)]}, err
}
