package mcp

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
)

type session struct {
	ID       string    `json:"id"`
	Started  time.Time `json:"started_at"`
	Ended    time.Time `json:"ended_at"`
	Calls    int64     `json:"calls"`
	Failures int64     `json:"failures,omitzero"`
	Client   string    `json:"client,omitempty"`
	User     string    `json:"user,omitempty"`
	Servers  []string  `json:"servers"`
	Intent   string    `json:"first_intent,omitempty"`
}

func sessionOf(s explorer.Session) session {
	return session{s.ID, s.StartedAt, s.EndedAt, s.TotalCalls, s.TotalFailures, s.Client, s.UserID, first(s.Servers, shownNames), s.Intent}
}

func listSessions(ctx context.Context, q *explorer.Queries, req request) (reply, error) {
	reached, err := q.SearchedTo(ctx, req.filter)
	if err != nil {
		return reply{}, err
	}
	req.filter.From = cmp.Or(reached, req.filter.From)
	list, err := q.Sessions(ctx, req.filter, req.page)
	answer := page(list, sessionOf, "get_session replays one.")
	if !reached.IsZero() {
		answer.Hint = exact("The search ran out of time, so these have a matching call since " + reached.Format(time.RFC3339Nano) +
			". Give that as from with next_cursor, or as to for earlier ones.")
	}
	return answer, err
}

type replay struct {
	session
	Steps []step `json:"steps"`
}

type step struct {
	Number int `json:"step"`
	call
	Agent   string   `json:"agent,omitempty"`
	RetryOf string   `json:"retry_of,omitempty"`
	Changes []change `json:"changed_arguments,omitempty"`
	Repeat  string   `json:"same_arguments,omitempty"`
	Round   string   `json:"round,omitempty"`
	Task    string   `json:"task,omitempty"`
}

func getSession(ctx context.Context, q *explorer.Queries, req request) (reply, error) {
	whole, err := q.Replay(ctx, req.values.Get("id"), req.values.Get("at"), req.page)
	r := page(whole.Steps, stepOf, "get_event has a step whole.")
	r.Result = replay{sessionOf(whole.Session), r.Result.([]step)}
	if whole.Cut && r.NextCursor == "" {
		r.Hint = "The session goes on. search_events with its ID as session has the rest."
	}
	return r, err
}

func stepOf(s explorer.Step) step {
	view := step{Number: s.Number, call: callOf(s.Event), Agent: s.Agent, RetryOf: s.RetryOf, Changes: changesOf(s.Changes), Task: s.Task}
	if s.Repeats > 0 {
		view.Repeat = fmt.Sprintf("%d of %d", s.Repeat, s.Repeats)
	}
	if s.Rounds > 0 {
		view.Round = fmt.Sprintf("%d of %d", s.RoundNumber, s.Rounds)
	}
	if s.TaskOutcome != nil {
		view.Task = s.TaskOutcome.Task
	}
	return view
}
