package triage

import (
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// ToolComparison is a tool in a release and in an earlier one. Its percentiles are those of successful calls.
type ToolComparison struct {
	Tool string `json:"tool"`
	// Against is the version that Before counts: the last earlier one in which the tool has enough calls.
	Against string          `json:"against_version,omitempty"`
	Before  storage.Figures `json:"before"`
	After   storage.Figures `json:"after"`
	// Failures and Latency say whether the difference is more than chance. A new tool's failures are set against those
	// of the whole version before.
	Failures findings.Trend `json:"failures"`
	Latency  findings.Trend `json:"latency"`
	// Definition is "added", "removed" or "changed" if the listings of both versions are known and differ in this tool.
	Definition string `json:"definition,omitempty"`
}

// Worse reports whether the tool fails more, or is slower.
func (c *ToolComparison) Worse() bool {
	return c.Failures == findings.Worse || c.Latency == findings.Worse
}

// Judged reports whether the calls could tell of its failures and, if both sides have timed successes, of its latency.
func (c *ToolComparison) Judged() bool {
	return c.Failures != findings.Unknown && (c.Latency != findings.Unknown || c.Before.P50MS == 0 || c.After.P50MS == 0)
}

// side is one side of a comparison: all of its calls, and the successful ones.
type side struct{ all, successes storage.Group }

func (s side) figures() storage.Figures {
	f, timed := s.all.Figures(), s.successes.Figures()
	f.P50MS, f.P95MS, f.P99MS = timed.P50MS, timed.P95MS, timed.P99MS
	return f
}

func (s side) sample() findings.Sample {
	return findings.Sample{
		Count: findings.Count{Hits: s.all.Figures().Failures(), Calls: s.all.Events}, Durations: durationsOf(s.successes.Latency),
	}
}
