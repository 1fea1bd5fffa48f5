package mcp

import (
	"context"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// shownNames bounds each list of names in a reply.
const shownNames = 20

// figures are storage.Figures, less those that say nothing.
type figures struct {
	Calls          int64   `json:"calls"`
	Errors         int64   `json:"errors"`
	HiddenFailures int64   `json:"hidden_failures,omitzero"`
	FailedTasks    int64   `json:"failed_tasks,omitzero"`
	Sessions       int64   `json:"sessions,omitzero"`
	P50MS          float64 `json:"p50_ms,omitzero"`
	P95MS          float64 `json:"p95_ms,omitzero"`
	ResultTokens   int64   `json:"mean_result_tokens,omitzero"`
}

func figuresOf(f storage.Figures) figures {
	return figures{f.Calls, f.Errors, f.HiddenFailures, f.FailedTasks, f.Sessions, f.P50MS, f.P95MS, f.MeanOutputTokens()}
}

type overview struct {
	figures
	Users     int64     `json:"users"`
	FirstCall time.Time `json:"first_call,omitzero"`
	LastCall  time.Time `json:"last_call,omitzero"`
	Before    *figures  `json:"period_before,omitempty"`
	Servers   []string  `json:"servers"`
	Clients   []string  `json:"clients"`
	Problem   string    `json:"store_problem,omitempty"`
}

func getOverview(ctx context.Context, q *explorer.Queries, req request) (reply, error) {
	all, err := q.Overview(ctx, req.filter)
	if err != nil {
		return reply{}, err
	}
	// Without the filter, so that an agent that guessed a name wrongly learns the right one.
	names, err := q.Choices(ctx, query.Filter{})
	o := overview{
		figures: figuresOf(all.Figures), Users: all.Users, FirstCall: all.FirstSeen, LastCall: all.LastSeen,
		Servers: first(names.Servers, shownNames), Clients: first(names.Clients, shownNames), Problem: q.Status(ctx).Problem,
	}
	if all.Previous != nil {
		o.Before = new(figuresOf(*all.Previous))
	}
	if len(names.Servers) == 0 {
		return reply{Result: o, Hint: "No call has been recorded yet. The explorer's first page shows how to connect a server."}, err
	}
	return reply{Result: o, Hint: "list_findings says what to fix."}, err
}
