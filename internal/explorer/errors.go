package explorer

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// ErrorGroup is the calls of one tool that failed in one way, with one message but for its values.
type ErrorGroup struct {
	ToolName
	// Outcome is OutcomeError, OutcomeHiddenFailure or OutcomeFailedTask.
	Outcome Outcome `json:"outcome"`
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
	Clients []Count `json:"clients"`
	// Events is the filter that lists the group's events. Give it to Users or Sessions to see who was hit.
	Events Filter `json:"events_query"`
	// Examples are its latest events, at most five, and Recovery is what worked next. In a list, only the first
	// DetailedGroups groups of a page have them. For another, ask Errors again with its Events.
	Examples []Row     `json:"examples,omitempty"`
	Recovery *Recovery `json:"recovery,omitempty"`
	// Variants is set if the filter names the group.
	Variants *Variants `json:"variants,omitempty"`
}

// DetailedGroups is the number of items in a page of errors or findings that get the details that cost most.
const DetailedGroups = 10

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
	// taskFailed is the message of a failed task whose outcomes give none.
	taskFailed = "The task failed"
)

var errorSorts = sorts[ErrorGroup]{
	"count":      descending(func(g *ErrorGroup) int64 { return g.Count }),
	"sessions":   descending(func(g *ErrorGroup) int64 { return g.Sessions }),
	"users":      descending(func(g *ErrorGroup) int64 { return g.Users }),
	"first_seen": descending(func(g *ErrorGroup) int64 { return g.FirstSeen.UnixMicro() }),
	"last_seen":  descending(func(g *ErrorGroup) int64 { return g.LastSeen.UnixMicro() }),
	"tool":       alphabetical(func(g *ErrorGroup) string { return g.Tool }),
}

// Errors lists the groups of errors and of failed tasks. With the outcome "failure" it has hidden failures too.
// Sort is count (the default), sessions, users, first_seen, last_seen or tool. It can be reversed.
func (q *Queries) Errors(ctx context.Context, f Filter, p Page) (List[ErrorGroup], error) {
	return ask(ctx, q, f, func(ctx context.Context) (List[ErrorGroup], error) {
		failures := f.calls().ending(filterOutcomes[AnyFailure]...)
		if f.Outcome == "" {
			failures = failures.with(ByOutcome, string(OutcomeError), string(OutcomeFailedTask))
		}
		groups, err := q.store.Aggregate(ctx, errorGroupsOf(failures), countsBy(f.anyOutcome().calls(), ByServer, ByTool),
			countsBy(failures, ByServer, ByTool, ByOutcome, ByErrorGroup, ByClient))
		if err != nil {
			return List[ErrorGroup]{}, err
		}
		all := readErrorGroups(f, groups[0], byTool(groups[1]))
		clients := map[Key][]Count{}
		for i := range groups[2] {
			key := groups[2][i].Key
			client := key[ByClient]
			if key[ByClient] = ""; len(clients[key]) < maxHitClients {
				clients[key] = append(clients[key], Count{client, groups[2][i].Events})
			}
		}
		for i := range all {
			all[i].Clients = append([]Count{}, clients[groups[0][i].Key]...)
		}
		list, err := sortedPage(all, p, "count", errorSorts)
		if err != nil {
			return list, err
		}
		var parts []func(context.Context) error
		for i := range min(len(list.Items), DetailedGroups) {
			parts = append(parts, func(ctx context.Context) (err error) {
				g := &list.Items[i]
				g.Examples, g.Recovery, err = q.recovery(ctx, g.ToolName, g.selection())
				if err == nil && f.ErrorGroup != "" {
					g.Variants, err = q.variants(ctx, g.selection())
				}
				return err
			})
		}
		return list, inParallel(ctx, parts...)
	})
}

func errorGroupsOf(failures Selection) Aggregation {
	a := countsBy(failures, ByServer, ByTool, ByOutcome, ByErrorGroup)
	a.Sessions, a.Users = true, true
	return a
}

func byTool(groups []Group) map[ToolName]*Group {
	tools := make(map[ToolName]*Group, len(groups))
	for i := range groups {
		tools[groups[i].toolName()] = &groups[i]
	}
	return tools
}

func readErrorGroups(f Filter, groups []Group, tools map[ToolName]*Group) []ErrorGroup {
	all := make([]ErrorGroup, len(groups))
	for i := range groups {
		g := &groups[i]
		events := f.forTool(g.toolName())
		events.Outcome, events.ErrorGroup = g.Key[ByOutcome], cmp.Or(g.Key[ByErrorGroup], None)
		all[i] = ErrorGroup{
			ToolName: g.toolName(), Outcome: Outcome(g.Key[ByOutcome]), Message: cmp.Or(g.Key[ByErrorGroup], taskFailed), Count: g.Events,
			ToolCalls: cmp.Or(tools[g.toolName()], g).Events, Sessions: g.Sessions, Users: g.Users, FirstSeen: g.First, LastSeen: g.Last, Events: events,
		}
	}
	return all
}

func (g *ErrorGroup) selection() Selection {
	return g.Events.selection().between(g.FirstSeen, g.LastSeen)
}

func (q *Queries) variants(ctx context.Context, failures Selection) (*Variants, error) {
	rows, err := q.store.Rows(ctx, RowQuery{Selection: failures, Limit: variantSample})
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
