package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

const (
	findingColumns = "kind server tool summary advice sessions calls last_seen event_ids id status regressed fixed_in"
	maxStatusBody  = 1 << 10
)

func findingRoutes(q *explorer.Queries) map[string]handler {
	return map[string]handler{
		"GET findings": func(w http.ResponseWriter, r *http.Request) error {
			answer := func(ctx context.Context, f query.Filter, p query.Page) (query.List[triage.Finding], error) {
				return q.FindingsWith(ctx, f, findings.Status(r.URL.Query().Get("status")), p)
			}
			return list(q, "findings", findingColumns, answer)(w, r)
		},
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
	}
}
