package mcp

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
)

// shownDetails bounds each list in the description of a tool.
const shownDetails = 5

type toolSummary struct {
	Server string `json:"server"`
	Tool   string `json:"tool"`
	figures
	DefinitionTokens int64 `json:"definition_tokens,omitzero"`
	TrackingTokens   int64 `json:"tracking_tokens,omitzero"`
	Unused           bool  `json:"unused,omitzero"`
	// Unlisted is set for a name that was called, and that the server is known not to list.
	Unlisted bool `json:"unlisted,omitzero"`
}

func toolSummaryOf(t explorer.Tool) toolSummary {
	return toolSummary{t.Server, t.Tool, figuresOf(t.Figures), t.DefinitionTokens, t.TrackingTokens, t.Unused, t.Unlisted}
}

func listTools(ctx context.Context, q *explorer.Queries, req request) (reply, error) {
	set, err := q.Toolset(ctx, req.filter, req.page)
	hint := "get_tool has a tool's definition, errors and intents."
	if cost := set.Cost(); cost.UnusedTools > 0 {
		hint = fmt.Sprintf("Unused tools: %d of %d. Without them, listings take %d fewer tokens, of %d. %s",
			cost.UnusedTools, cost.Tools, cost.UnusedTokens, cost.Tokens, hint)
	}
	return page(set.List, toolSummaryOf, exact(hint)), err
}

type toolDetail struct {
	toolSummary
	Definition payload            `json:"definition,omitzero"`
	Changes    []definitionChange `json:"definition_changes,omitempty"`
	Releases   []release          `json:"releases,omitempty"`
	Failures   []errorGroup       `json:"failures,omitempty"`
	Intents    []intent           `json:"intents,omitempty"`
	Before     []neighbour        `json:"called_before_it,omitempty"`
	After      []neighbour        `json:"called_after_it,omitempty"`
}

type definitionChange struct {
	Version string    `json:"version"`
	Seen    time.Time `json:"first_seen"`
	Changes []change  `json:"changes"`
}

type release struct {
	Version  string    `json:"version"`
	Released time.Time `json:"first_seen"`
	figures
}

type errorGroup struct {
	Outcome  storage.Outcome `json:"outcome"`
	Message  string          `json:"message"`
	Count    int64           `json:"count"`
	Recovery *recovery       `json:"what_worked_next,omitempty"`
	EventIDs []string        `json:"event_ids,omitempty"`
	Filter   query.Filter    `json:"filter"`
}

type intent struct {
	Text     string `json:"text"`
	Calls    int64  `json:"calls"`
	Failures int64  `json:"failures,omitzero"`
}

// neighbour has no tool for the start or the end of a session.
type neighbour struct {
	Tool  *string `json:"tool"`
	Calls int64   `json:"calls"`
}

func getTool(ctx context.Context, q *explorer.Queries, req request) (reply, error) {
	var err error
	if req.filter.Server == "" {
		if req.filter.Server, err = serverOf(ctx, q, req.filter.Tool); err != nil {
			return reply{}, err
		}
	}
	t, err := q.Tool(ctx, req.filter, storage.ToolName{Server: req.filter.Server, Tool: req.filter.Tool})
	if err != nil {
		return reply{}, err
	}
	releases, err := q.Releases(ctx, req.filter, query.Page{Limit: shownDetails})
	if err != nil {
		return reply{}, err
	}
	req.filter.Outcome = query.AnyFailure
	failures, err := q.Errors(ctx, req.filter, query.Page{Limit: shownDetails})
	detail := toolDetail{
		toolSummary: toolSummaryOf(t.Tool),
		Releases: each(releases.Items, shownDetails,
			func(r triage.Release) release { return release{r.Version, r.ReleasedAt, figuresOf(r.Figures)} }),
		Failures: each(failures.Items, shownDetails, errorGroupOf),
		Intents:  each(t.Intents, shownDetails, func(i explorer.Intent) intent { return intent{i.Text, i.Calls, i.Failures} }),
		Before:   each(t.Before, shownDetails, neighbourOf),
		After:    each(t.After, shownDetails, neighbourOf),
	}
	if len(t.Definitions) > 0 {
		detail.Definition = payload(t.Definitions[0].JSON)
		// The oldest form is no change.
		detail.Changes = each(t.Definitions[:len(t.Definitions)-1], shownDetails, func(d explorer.DefinitionChange) definitionChange {
			return definitionChange{d.ServerVersion, d.First, changesOf(d.Changes)}
		})
	}
	hint := fmt.Sprintf("Each list has at most %d items. Groups of failures in all: %d.", shownDetails, failures.Total)
	return reply{Result: detail, Hint: exact(hint)}, err
}

// serverOf returns the only server that has a tool. An agent knows its own tools, but not what its server is called here.
func serverOf(ctx context.Context, q *explorer.Queries, tool string) (string, error) {
	found, err := q.Tools(ctx, query.Filter{Tool: tool}, query.Page{Limit: 2})
	switch {
	case err != nil || len(found.Items) == 0:
		return "", cmp.Or(err, query.ErrNotFound)
	case len(found.Items) > 1:
		return "", badArgument("server", "is required, since several servers have this tool: list_tools has their names")
	}
	return found.Items[0].Server, nil
}

func errorGroupOf(g explorer.ErrorGroup) errorGroup {
	return errorGroup{
		g.Outcome, g.Message, g.Count, recoveryOf(g.Recovery), each(g.Examples, 1, func(r storage.Row) string { return r.ID }), g.Events,
	}
}

func neighbourOf(n explorer.Neighbour) neighbour {
	if n.Tool == "" {
		return neighbour{Calls: n.Calls}
	}
	return neighbour{&n.Tool, n.Calls}
}
