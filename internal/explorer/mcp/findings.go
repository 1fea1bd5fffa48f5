package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/diff"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/retries"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const (
	shownEvents  = 2
	shownChanges = 8
	shownLines   = 30
)

type finding struct {
	ID        string          `json:"id"`
	Status    findings.Status `json:"status"`
	Regressed bool            `json:"regressed,omitzero"`
	FixedIn   string          `json:"fixed_in,omitempty"`
	Evidence  string          `json:"evidence,omitempty"`

	Kind    triage.FindingKind `json:"kind"`
	Server  string             `json:"server"`
	Tool    string             `json:"tool,omitempty"`
	Summary string             `json:"summary"`
	Advice  string             `json:"advice,omitempty"`
	// Prove is the command that exits with 0 once a changed server has it fixed.
	Prove    string    `json:"prove_fix_with,omitempty"`
	Sessions int64     `json:"sessions,omitzero"`
	LastSeen time.Time `json:"last_seen,omitzero"`
	Source   []string  `json:"thrown_at,omitempty"`
	Recovery *recovery `json:"what_worked_next,omitempty"`
	// Start is why a server does not start.
	Start *startFailure `json:"start,omitempty"`
	// Asked is what agents said that they lacked.
	Asked []string `json:"agents_asked_for,omitempty"`
	// Unused are a server's unused tools, the costliest first.
	Unused []string `json:"unused_tools,omitempty"`
	// History is given only for a finding that was asked for by its ID.
	History  []findings.Moment `json:"history,omitempty"`
	EventIDs []string          `json:"event_ids,omitempty"`
	Filter   *query.Filter     `json:"filter,omitempty"`
}

type startFailure struct {
	ExitCode int `json:"exit_code,omitzero"`
	// LastWords are lines, since the budget would cut one long text before its end, where the cause usually is.
	LastWords []string `json:"last_words,omitempty"`
	Upstream  string   `json:"upstream,omitempty"`
}

func startFailureOf(s *triage.StartFailure) *startFailure {
	if s == nil {
		return nil
	}
	lines := strings.FieldsFunc(s.LastWords, func(r rune) bool { return r == '\n' })
	if extra := len(lines) - shownLines; extra > 0 {
		lines = append([]string{fmt.Sprintf("… (earlier lines, which get_event shows: %d)", extra)}, lines[extra:]...)
	}
	return &startFailure{s.ExitCode, lines, s.Upstream}
}

type recovery struct {
	Sampled   int   `json:"failures_sampled"`
	Recovered int   `json:"recovered"`
	Unchanged int   `json:"with_same_arguments,omitzero"`
	Fixes     []fix `json:"with_changed_arguments,omitempty"`
}

type fix struct {
	Count   int      `json:"count"`
	Example []change `json:"example"`
}

type change struct {
	Path   string  `json:"path"`
	Before payload `json:"before,omitzero"`
	After  payload `json:"after,omitzero"`
	Masked bool    `json:"masked_so_may_differ,omitzero"`
	More   int     `json:"further_changes_left_out,omitzero"`
}

// changeWidth is below the width of any tool's payloads, so that the budget does not cut off the part that differs.
const changeWidth = 160

func changesOf(changes []diff.Change) []change {
	return each(diff.FirstChanges(changes, shownChanges), shownChanges, func(c diff.Change) change {
		view := change{c.Path, payload(c.Before), payload(c.After), c.Masked, c.More}
		if before, after := c.Excerpts(changeWidth); strings.HasPrefix(before, "…") {
			view.Before, view.After = rawjson.Quote(before), rawjson.Quote(after)
		}
		return view
	})
}

func recoveryOf(r *retries.Recovery) *recovery {
	if r == nil || r.Recovered == 0 {
		return nil
	}
	return &recovery{
		r.Sampled, r.Recovered, r.Unchanged, each(r.Fixes, len(r.Fixes), func(f retries.Fix) fix { return fix{f.Count, changesOf(f.Changes)} }),
	}
}

func listFindings(ctx context.Context, q *explorer.Queries, req request) (reply, error) {
	if id := req.values.Get("id"); id != "" {
		f, err := q.Finding(ctx, id)
		view := findingOf(ctx, f)
		view.Source, view.History = thrownAt(ctx, q, f.Examples), f.History[max(0, len(f.History)-shownChanges):]
		return reply{Result: view}, err
	}
	// Further down a page, findings come without what worked next.
	req.page.Limit = min(req.page.Limit, query.DetailedGroups)
	list, err := q.Board(ctx, req.filter, findings.Status(req.values.Get("status")), req.page)
	r := page(list.List, func(f triage.Finding) finding {
		view := findingOf(ctx, f)
		if f.Kind == triage.FailingTool || f.Kind == triage.Regression {
			view.Source = thrownAt(ctx, q, f.Examples)
		}
		return view
	}, "get_event shows one of the event_ids whole, get_tool a tool's definition and its changes, and search_events every call of a filter.")
	switch {
	case len(list.Items) > 0:
	case len(list.Counts) > 0:
		r.Hint = "No finding has this status. With the status all, the others are listed."
	default:
		r.Hint = "There is nothing to fix in these calls, or they are too few to tell. get_overview has their number, and the servers' names."
	}
	return r, err
}

// thrownAt returns the server's own stack frames, from the first of the events that has any. Only SDKs record them.
func thrownAt(ctx context.Context, q *explorer.Queries, examples []storage.Row) (frames []string) {
	for _, row := range examples {
		// The frames are a help, so a finding stands without an event that cannot be read.
		e, err := q.Event(ctx, row.ID)
		if err != nil {
			return nil
		}
		for _, f := range cmp.Or(e.Record.ErrorData(), &agentcat.ErrorData{}).Frames {
			if f.InApp {
				frames = append(frames, fmt.Sprintf("%s (%s:%d)", f.Function, f.Filename, f.Lineno))
			}
		}
		if len(frames) > 0 {
			break
		}
	}
	return first(frames, shownDetails)
}

func findingOf(ctx context.Context, f triage.Finding) finding {
	view := finding{
		ID: f.ID, Status: f.Status, Regressed: f.Regressed, FixedIn: f.FixedIn,
		Kind: f.Kind, Server: f.Server, Tool: f.Tool, Summary: f.Summary, Advice: f.Advice, Sessions: f.Sessions, LastSeen: f.LastSeen,
		Recovery: recoveryOf(f.Recovery), Start: startFailureOf(f.Start), EventIDs: first(f.EventIDs, shownEvents),
	}
	if address, ok := ctx.Value(addressKey{}).(string); ok {
		view.Prove = f.Proof(address)
	}
	if f.Fix != nil {
		view.Advice, view.Evidence = "", triage.Evidence(f.Fix)
	}
	if len(f.Unused) > 1 {
		view.Unused = each(f.Unused, shownNames, func(t triage.ToolCost) string { return t.Tool })
		if left := len(f.Unused) - shownNames; left > 0 {
			view.Unused = append(view.Unused, fmt.Sprintf("… (%d more, which list_tools has)", left))
		}
	}
	if len(f.EventIDs) > 0 {
		view.Filter = &f.Events
	}
	for _, example := range f.Examples {
		if f.Kind == triage.MissingTool && example.Intent != "" && !slices.Contains(view.Asked, example.Intent) {
			view.Asked = append(view.Asked, example.Intent)
		}
	}
	return view
}
