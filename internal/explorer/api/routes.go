package api

import (
	"encoding/json"
	"io"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/search"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// The columns of each list as CSV, by their names in JSON.
const (
	figureColumns  = " calls errors hidden_failures failed_tasks sessions users p50_ms p95_ms p99_ms input_tokens output_tokens first_seen last_seen"
	toolColumns    = "server tool" + figureColumns + " listed definition_bytes definition_tokens tracking_tokens unused unlisted"
	sessionColumns = "id started_at ended_at calls errors total_calls total_failures client client_version user_id user_name servers intent"
	errorColumns   = "server tool outcome message count tool_calls sessions users first_seen last_seen"
	findingColumns = "kind server tool summary advice sessions calls last_seen event_ids id status regressed fixed_in"
	reportColumns  = "id timestamp server session_id user_id client intent count sessions first_seen"
	eventColumns   = "id timestamp event_type server_name server_version resource_name session_id identify_actor_given_id identify_actor_name " +
		"client_name client_version duration is_error input_tokens output_tokens user_intent error parameters response tags properties outcome"
)

const maxStatusBody = 1 << 10

func routes(q *explorer.Queries) map[string]handler {
	events := func(r request) (query.List[event], error) {
		list, err := q.Events(r.Context(), r.filter, r.page)
		page := query.List[event]{Items: []event{}, NextCursor: list.NextCursor, SearchedTo: list.SearchedTo}
		for _, e := range list.Items {
			page.Items = append(page.Items, event{e, e.Matches(r.filter.Query)})
		}
		return page, err
	}
	reports := func(r request) (query.List[explorer.ToolRequest], error) {
		missing, err := q.Missing(r.Context(), r.filter, r.page)
		return missing.List, err
	}
	withStatus := func(r request) (query.List[triage.Finding], error) {
		return q.FindingsWith(r.Context(), r.filter, findings.Status(r.values.Get("status")), r.page)
	}
	return map[string]handler{
		"GET status":   object(func(r request) (explorer.Status, error) { return q.Status(r.Context()), nil }),
		"GET overview": counted(q, func(r request) (explorer.Overview, error) { return q.Overview(r.Context(), r.filter) }),
		"GET series":   counted(q, func(r request) (explorer.Series, error) { return q.Series(r.Context(), r.filter) }),

		"GET findings":      list(q, "findings", findingColumns, withStatus, oneRow),
		"GET findings/{id}": object(func(r request) (triage.Finding, error) { return q.Finding(r.Context(), r.PathValue("id")) }),
		"PUT findings/{id}/status": object(func(r request) (triage.Finding, error) {
			var body struct {
				Status findings.Status `json:"status"`
			}
			if err := json.NewDecoder(io.LimitReader(r.Body, maxStatusBody)).Decode(&body); err != nil {
				return triage.Finding{}, &query.ParameterError{Parameter: "the body", Reason: `must be JSON, such as {"status":"resolved"}`}
			}
			return q.SetStatus(r.Context(), r.PathValue("id"), body.Status)
		}),

		"GET tools": orDownload(counted(q, paged(q.Toolset)), "tools", toolColumns, paged(q.Tools), oneRow),
		"GET tools/{server}/{tool}": counted(q, func(r request) (explorer.ToolDetail, error) {
			return q.Tool(r.Context(), r.filter, storage.ToolName{Server: r.PathValue("server"), Tool: r.PathValue("tool")})
		}),
		"GET sessions": list(q, "sessions", sessionColumns, paged(q.Sessions), oneRow),
		"GET sessions/{id}": object(func(r request) (replay, error) {
			found, err := q.Replay(r.Context(), r.PathValue("id"), r.values.Get("at"), r.page)
			return newReplay(&found), err
		}),
		"GET events": orDownload(object(events), "events", eventColumns, events, oneRow),
		"GET events/{id}": object(func(r request) (event, error) {
			e, err := q.Event(r.Context(), r.PathValue("id"))
			return event{Event: e}, err
		}),
		"GET export": export(q),
		"GET backup": backup(q),

		"GET errors":     list(q, "errors", errorColumns, paged(q.Errors), oneRow),
		"GET missing":    orDownload(counted(q, paged(q.Missing)), "missing", reportColumns, reports, oneRow),
		"GET clients":    list(q, "clients", clientColumns, paged(q.Clients), clientRows),
		"GET users":      list(q, "users", "user_id user_name"+figureColumns, paged(q.Users), oneRow),
		"GET releases":   list(q, "releases", releaseColumns, paged(q.Releases), releaseRows),
		"GET redactions": list(q, "redactions", "server tool kind path count last_seen", paged(q.Redactions), oneRow),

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

// list serves a page of a list of figures, or with a format all of it.
func list[T, R any](q *explorer.Queries, name, columns string, answer func(request) (query.List[T], error), rowsOf func(*T) []R) handler {
	return orDownload(counted(q, answer), name, columns, answer, rowsOf)
}

// event is an event with what the explorer adds to AgentCat's fields.
type event struct {
	storage.Event
	// matches are the places where a search found it.
	matches []search.Match
}

func (e event) MarshalJSON() ([]byte, error) {
	body, err := e.Record.MarshalJSON()
	if err != nil {
		return nil, err
	}
	// A sender's own members of these names would be taken for ours.
	fields, _ := rawjson.ParseObject(body)
	body = fields.Without("outcome", "trace_id")
	body = rawjson.Append(body, rawjson.Entry("outcome", rawjson.Quote(string(e.Outcome))))
	body = rawjson.Append(body, rawjson.Entry("trace_id", rawjson.Quote(e.TraceID)))
	if e.matches == nil {
		return body, nil
	}
	matches, err := json.Marshal(e.matches)
	fields, _ = rawjson.ParseObject(body)
	return fields.With("matches", matches), err
}

type replay struct {
	Session explorer.Session `json:"session"`
	Agents  []string         `json:"agents"`
	Cut     bool             `json:"cut,omitempty"`
	query.List[step]
}

type step struct {
	Number    int             `json:"number"`
	Event     event           `json:"event"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	explorer.StepMarks
}

func newReplay(r *explorer.Replay) replay {
	steps := query.List[step]{Items: []step{}, NextCursor: r.Steps.NextCursor, Total: r.Steps.Total}
	for _, s := range r.Steps.Items {
		steps.Items = append(steps.Items, step{s.Number, event{Event: s.Event}, s.Arguments, s.StepMarks})
	}
	return replay{Session: r.Session, Agents: append([]string{}, r.Agents...), Cut: r.Cut, List: steps}
}
