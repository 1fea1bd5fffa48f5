package api

import (
	"cmp"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// As CSV, an item that has parts gets a row for each, as on its page. total stands in the row of the whole, before those.
const total = "(all)"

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
