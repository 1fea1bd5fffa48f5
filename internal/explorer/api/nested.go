package api

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// total stands in the row of a whole, which comes before the rows of its parts.
const total = "(all)"

// nestedList serves a list whose items have parts. As CSV it has a row for each, as its page does.
func nestedList[T, R any](q *explorer.Queries, name, columns string, answer listQuery[T], rowsOf func(*T) []R) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		req, err := parse(r)
		if err != nil || req.values.Get("format") != "csv" {
			return list(q, name, columns, answer)(w, r)
		}
		return download(w, name, "csv", strings.Fields(columns), func(yield func(*R, error) bool) {
			for item, err := range everyItem(req, answer) {
				if err != nil {
					yield(nil, err)
					return
				}
				for _, row := range rowsOf(item) {
					if !yield(&row, nil) {
						return
					}
				}
			}
		})
	}
}

const clientColumns = "client" + figureColumns + " version"

type clientRow struct {
	Client  string `json:"client"`
	Version string `json:"version"`
	storage.Figures
}

func clientRows(c *explorer.Client) []clientRow {
	rows := []clientRow{{c.Client, total, c.Figures}}
	for _, v := range c.Versions {
		rows = append(rows, clientRow{c.Client, v.Version, v.Figures})
	}
	return rows
}

const releaseColumns = "server version released_at previous_version" + figureColumns +
	" tool failures previous_calls previous_failures previous_p50_ms previous_p95_ms trend failure_trend latency_trend definition"

type releaseRow struct {
	Server          string    `json:"server"`
	Version         string    `json:"version"`
	ReleasedAt      time.Time `json:"released_at"`
	PreviousVersion string    `json:"previous_version"`
	Tool            string    `json:"tool"`
	storage.Figures
	Failed int64 `json:"failures"`
	*baseline
	Trend        findings.Trend `json:"trend"`
	FailureTrend findings.Trend `json:"failure_trend"`
	LatencyTrend findings.Trend `json:"latency_trend"`
	Definition   string         `json:"definition"`
}

// baseline is the side of a comparison that a release is set against.
type baseline struct {
	PreviousCalls    int64   `json:"previous_calls"`
	PreviousFailures int64   `json:"previous_failures"`
	PreviousP50MS    float64 `json:"previous_p50_ms"`
	PreviousP95MS    float64 `json:"previous_p95_ms"`
}

func previous(f *storage.Figures) *baseline {
	if f == nil || f.Calls == 0 {
		return nil
	}
	return &baseline{f.Calls, f.Failures(), f.P50MS, f.P95MS}
}

func releaseRows(r *triage.Release) []releaseRow {
	whole := releaseRow{
		Server: r.Server, Version: r.Version, ReleasedAt: r.ReleasedAt, PreviousVersion: r.PreviousVersion, Tool: total,
		Figures: r.Figures, Failed: r.Failures(), baseline: previous(r.Previous), Trend: r.Trend,
	}
	rows := []releaseRow{whole}
	for _, t := range r.Tools {
		row := whole
		row.Tool, row.PreviousVersion, row.Definition = t.Tool, cmp.Or(t.Against, r.PreviousVersion), t.Definition
		row.Figures, row.Failed, row.baseline = t.After, t.After.Failures(), previous(&t.Before)
		row.Trend, row.FailureTrend, row.LatencyTrend = "", t.Failures, t.Latency
		rows = append(rows, row)
	}
	return rows
}
