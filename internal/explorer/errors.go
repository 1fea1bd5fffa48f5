package explorer

import (
	"cmp"
	"context"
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
		byGroup := storage.CountsBy(failures, storage.ByServer, storage.ByTool, storage.ByOutcome, storage.ByErrorGroup)
		byGroup.Sessions, byGroup.Users = true, true
		groups, err := q.Store.Aggregate(ctx, byGroup, storage.CountsBy(f.AnyOutcome().Calls(), storage.ByServer, storage.ByTool),
			storage.CountsBy(failures, storage.ByServer, storage.ByTool, storage.ByOutcome, storage.ByErrorGroup, storage.ByClient))
		if err != nil {
			return query.List[ErrorGroup]{}, err
		}
		all := readErrorGroups(f, groups[0], storage.GroupsByTool(groups[1]), groups[2])
		list, err := query.SortedPage(all, p, "count", errorSorts)
		if err != nil {
			return list, err
		}
		var parts []func(context.Context) error
		for i := range min(len(list.Items), query.DetailedGroups) {
			parts = append(parts, func(ctx context.Context) (err error) {
				g := &list.Items[i]
				calls := g.Events.Selection().Between(g.FirstSeen, g.LastSeen)
				g.Examples, g.Recovery, err = retries.RecoveryOf(ctx, q.Reader, g.ToolName, calls)
				if err == nil && f.ErrorGroup != "" {
					g.Variants, err = q.variants(ctx, calls)
				}
				return err
			})
		}
		return list, query.InParallel(ctx, parts...)
	})
}

func readErrorGroups(
	f query.Filter, groups []storage.Group, tools map[storage.ToolName]*storage.Group, byClient []storage.Group,
) []ErrorGroup {
	clients := map[storage.Key][]storage.Count{}
	for _, g := range byClient {
		key := g.Key
		key[storage.ByClient] = ""
		clients[key] = append(clients[key], storage.Count{Name: g.Key[storage.ByClient], Count: g.Events})
	}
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
			Clients: append([]storage.Count{}, first(clients[g.Key], maxHitClients)...),
		}
	}
	return all
}

func (q *Queries) variants(ctx context.Context, failures storage.Selection) (*Variants, error) {
	rows, err := q.Store.Rows(ctx, storage.RowQuery{Selection: failures, Limit: variantSample})
	groups := commonest(rows, func(r *storage.Row) string { return r.Message })
	items := []Variant{}
	for _, equal := range first(groups, maxVariants) {
		items = append(items, Variant{Message: equal[0].Message, Count: len(equal), EventID: equal[0].ID})
	}
	return &Variants{Sampled: len(rows), Distinct: len(groups), Items: items}, err
}
