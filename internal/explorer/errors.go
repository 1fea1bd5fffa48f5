package explorer

import (
	"cmp"
	"context"
	"slices"
	"strings"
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
}

// DetailedGroups is the number of items in a page of errors or findings that get the details that cost most.
const DetailedGroups = 10

// Recovery tells what happened after a group's latest failures in a session.
type Recovery struct {
	// Sampled counts the failures that were looked at. After Recovered of them the same session succeeded with the
	// tool, and after Unchanged of those it did so with the same arguments.
	Sampled   int `json:"sampled"`
	Recovered int `json:"recovered"`
	Unchanged int `json:"unchanged"`
	// Fixes are the changes of arguments that worked, the most frequent first, at most three.
	Fixes []Fix `json:"fixes"`
}

// Fix is a set of arguments whose change made a failed call work, with the latest example.
type Fix struct {
	Count    int      `json:"count"`
	Changes  []Change `json:"changes"`
	Session  string   `json:"session_id"`
	FailedID string   `json:"failed_event_id"`
	WorkedID string   `json:"worked_event_id"`
}

const (
	// recoverySample is how many of a group's latest failures are followed to see what worked next.
	recoverySample = 20
	maxFixes       = 3
	maxHitClients  = 5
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

// recovery returns the latest of a tool's failures, and what their sessions did next that worked.
func (q *Queries) recovery(ctx context.Context, tool ToolName, failures Selection) ([]Row, *Recovery, error) {
	latest, err := q.store.Rows(ctx, RowQuery{Selection: failures, Limit: recoverySample})
	if err != nil {
		return nil, nil, err
	}
	examples := slices.Clone(latest[:min(len(latest), maxExamples)])
	failed := slices.DeleteFunc(latest, func(r Row) bool { return r.Session == "" })
	if len(failed) == 0 {
		return examples, nil, nil
	}
	successes := Filter{From: failed[len(failed)-1].Time}.forTool(tool).calls().
		with(ByOutcome, string(OutcomeOK)).with(BySession, distinct(failed, func(r *Row) string { return r.Session })...)
	later, err := q.store.Rows(ctx, RowQuery{Selection: successes, OldestFirst: true, Limit: MaxLimit})
	if err != nil {
		return nil, nil, err
	}
	// pairs has each failure that was overcome, followed by the call that overcame it.
	var pairs []Row
	for i := range failed {
		at, _ := find(later, &failed[i])
		// A round that asks for input has not worked yet.
		if next := slices.IndexFunc(later[at:], func(r Row) bool { return r.Session == failed[i].Session && r.Round != "input_required" }); next >= 0 {
			pairs = append(pairs, failed[i], later[at+next])
		}
	}
	events, err := q.wholeByID(ctx, pairs)
	if err != nil {
		return nil, nil, err
	}
	recovery := &Recovery{Sampled: len(failed), Recovered: len(pairs) / 2, Fixes: []Fix{}}
	for pair := range slices.Chunk(pairs, 2) {
		if changes, known := argumentChanges(events[pair[0].ID], events[pair[1].ID]); known {
			recovery.add(Fix{Count: 1, Changes: changes, Session: pair[0].Session, FailedID: pair[0].ID, WorkedID: pair[1].ID})
		}
	}
	slices.SortStableFunc(recovery.Fixes, func(a, b Fix) int { return cmp.Compare(b.Count, a.Count) })
	recovery.Fixes = recovery.Fixes[:min(len(recovery.Fixes), maxFixes)]
	return examples, recovery, nil
}

func (r *Recovery) add(fix Fix) {
	switch i := slices.IndexFunc(r.Fixes, func(other Fix) bool { return other.paths() == fix.paths() }); {
	case len(fix.Changes) == 0:
		r.Unchanged++
	case i >= 0:
		r.Fixes[i].Count++
	default:
		r.Fixes = append(r.Fixes, fix)
	}
}

func (f Fix) paths() string {
	return strings.Join(distinct(f.Changes, func(c *Change) string { return c.Path }), ", ")
}
