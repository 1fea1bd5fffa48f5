package api

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/diff"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/search"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// The columns of each list as CSV, by their names in JSON.
const (
	figureColumns  = " calls errors hidden_failures failed_tasks sessions users p50_ms p95_ms p99_ms input_tokens output_tokens first_seen last_seen"
	toolColumns    = "server tool" + figureColumns + " listed definition_bytes definition_tokens tracking_tokens unused unlisted"
	sessionColumns = "id started_at ended_at calls errors total_calls total_failures client client_version user_id user_name servers intent"
	eventColumns   = "id timestamp event_type server_name server_version resource_name session_id identify_actor_given_id identify_actor_name " +
		"client_name client_version duration is_error input_tokens output_tokens user_intent error parameters response tags properties outcome"
)

func routes(q *explorer.Queries) map[string]handler {
	events := func(ctx context.Context, f query.Filter, p query.Page) (query.List[listedEvent], error) {
		list, err := q.Events(ctx, f, p)
		page := query.List[listedEvent]{NextCursor: list.NextCursor, SearchedTo: list.SearchedTo}
		page.Items = make([]listedEvent, len(list.Items))
		for i := range list.Items {
			page.Items[i] = listedEvent{event(list.Items[i]), list.Items[i].Matches(f.Query)}
		}
		return page, err
	}
	reports := func(ctx context.Context, f query.Filter, p query.Page) (query.List[explorer.ToolRequest], error) {
		missing, err := q.Missing(ctx, f, p)
		return missing.List, err
	}
	return map[string]handler{
		"GET status":   object(func(r request) (explorer.Status, error) { return q.Status(r.Context()), nil }),
		"GET overview": counted(q, func(r request) (explorer.Overview, error) { return q.Overview(r.Context(), r.filter) }),
		"GET series":   counted(q, func(r request) (explorer.Series, error) { return q.Series(r.Context(), r.filter) }),

		"GET tools": withDownload("tools", toolColumns, q.Tools,
			counted(q, func(r request) (explorer.Toolset, error) { return q.Toolset(r.Context(), r.filter, r.page) })),
		"GET tools/{server}/{tool}": counted(q, func(r request) (explorer.ToolDetail, error) {
			return q.Tool(r.Context(), r.filter, storage.ToolName{Server: r.PathValue("server"), Tool: r.PathValue("tool")})
		}),
		"GET sessions": list(q, "sessions", sessionColumns, q.Sessions),
		"GET sessions/{id}": object(func(r request) (replay, error) {
			found, err := q.Replay(r.Context(), r.PathValue("id"), r.values.Get("at"), r.page)
			return newReplay(&found), err
		}),
		"GET events": withDownload("events", eventColumns, events, object(onePage(events))),
		"GET events/{id}": object(func(r request) (event, error) {
			e, err := q.Event(r.Context(), r.PathValue("id"))
			return event(e), err
		}),
		"GET export": export(q),
		"GET backup": backup(q),

		"GET errors": list(q, "errors", "server tool outcome message count tool_calls sessions users first_seen last_seen", q.Errors),
		"GET missing": withDownload("missing", "id timestamp server session_id user_id client intent count sessions first_seen", reports,
			counted(q, func(r request) (explorer.Missing, error) { return q.Missing(r.Context(), r.filter, r.page) })),
		"GET clients":    nestedList(q, "clients", clientColumns, q.Clients, clientRows),
		"GET users":      list(q, "users", "user_id user_name"+figureColumns, q.Users),
		"GET releases":   nestedList(q, "releases", releaseColumns, q.Releases, releaseRows),
		"GET redactions": list(q, "redactions", "server tool kind path count last_seen", q.Redactions),

		"DELETE users/{id}": object(func(r request) (map[string]int64, error) {
			// With a filter, a caller would expect less to be deleted than is.
			if len(r.values) > 0 {
				return nil, &query.ParameterError{Parameter: r.URL.RawQuery, Reason: "cannot narrow an erasure: it takes no parameter"}
			}
			deleted, err := q.DeleteUser(r.Context(), r.PathValue("id"))
			return map[string]int64{"deleted": deleted}, err
		}),
	}
}

type listQuery[T any] func(context.Context, query.Filter, query.Page) (query.List[T], error)

// list serves a page of a list of figures, or with a format all of it.
func list[T any](q *explorer.Queries, name, columns string, answer listQuery[T]) handler {
	return withDownload(name, columns, answer, counted(q, onePage(answer)))
}

func onePage[T any](answer listQuery[T]) func(request) (query.List[T], error) {
	return func(r request) (query.List[T], error) { return answer(r.Context(), r.filter, r.page) }
}

func withDownload[T any](name, columns string, answer listQuery[T], otherwise handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		req, err := parse(r)
		if err != nil {
			return err
		}
		format := req.values.Get("format")
		if format == "" || format == "json" {
			return otherwise(w, r)
		}
		return download(w, name, format, strings.Fields(columns), everyItem(req, answer))
	}
}

// everyItem yields all pages of a list, whichever the request names.
func everyItem[T any](req request, answer listQuery[T]) iter.Seq2[*T, error] {
	first := req.page
	first.Limit, first.Cursor = downloadPage, ""
	return query.All(first, func(p query.Page) (query.List[T], error) { return answer(req.Context(), req.filter, p) })
}

// event is an event with what the explorer adds to AgentCat's fields.
type event storage.Event

func (e event) MarshalJSON() ([]byte, error) {
	body, err := e.Record.MarshalJSON()
	if err != nil {
		return nil, err
	}
	// A sender's own members of these names would be taken for ours.
	fields, _ := rawjson.ParseObject(body)
	body = fields.Without("outcome", "trace_id")
	body = rawjson.Append(body, rawjson.Entry("outcome", rawjson.Quote(string(e.Outcome))))
	return rawjson.Append(body, rawjson.Entry("trace_id", rawjson.Quote(e.TraceID))), nil
}

// listedEvent is an event with the places where a search found it.
type listedEvent struct {
	event   event
	matches []search.Match
}

func (e listedEvent) MarshalJSON() ([]byte, error) {
	body, err := e.event.MarshalJSON()
	if err != nil || e.matches == nil {
		return body, err
	}
	matches, err := json.Marshal(e.matches)
	fields, _ := rawjson.ParseObject(body)
	return fields.With("matches", matches), err
}

type replay struct {
	Session explorer.Session `json:"session"`
	Agents  []string         `json:"agents"`
	Cut     bool             `json:"cut,omitempty"`
	query.List[step]
}

type step struct {
	Number      int             `json:"number"`
	Event       event           `json:"event"`
	Arguments   json.RawMessage `json:"arguments,omitempty"`
	Repeat      int             `json:"repeat,omitempty"`
	Repeats     int             `json:"repeats,omitempty"`
	RetryOf     string          `json:"retry_of,omitempty"`
	RetryWorked bool            `json:"retry_worked,omitempty"`
	Changes     []diff.Change   `json:"changes,omitempty"`
	Round       int             `json:"round,omitempty"`
	Rounds      int             `json:"rounds,omitempty"`
	TaskOutcome *storage.Row    `json:"task_outcome,omitempty"`
}

func newReplay(r *explorer.Replay) replay {
	steps := query.List[step]{Items: []step{}, NextCursor: r.Steps.NextCursor, Total: r.Steps.Total}
	for s := range slices.Values(r.Steps.Items) {
		steps.Items = append(steps.Items, step{
			Number: s.Number, Event: event(s.Event), Arguments: s.Arguments, Repeat: s.Repeat, Repeats: s.Repeats,
			RetryOf: s.RetryOf, RetryWorked: s.RetryWorked, Changes: s.Changes,
			Round: s.RoundNumber, Rounds: s.Rounds, TaskOutcome: s.TaskOutcome,
		})
	}
	return replay{Session: r.Session, Agents: append([]string{}, r.Agents...), Cut: r.Cut, List: steps}
}
