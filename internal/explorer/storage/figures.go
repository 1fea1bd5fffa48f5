package storage

import (
	"cmp"
	"time"
)

// Figures describe a set of calls: tools/call events, without get_more_tools.
type Figures struct {
	Calls int64 `json:"calls"`
	// Errors counts calls with is_error. HiddenFailures and FailedTasks count others, which the server called a success.
	Errors         int64 `json:"errors"`
	HiddenFailures int64 `json:"hidden_failures"`
	FailedTasks    int64 `json:"failed_tasks"`
	Sessions       int64 `json:"sessions"`
	Users          int64 `json:"users"`
	// The percentiles are 0 without a timed call.
	P50MS float64 `json:"p50_ms"`
	P95MS float64 `json:"p95_ms"`
	P99MS float64 `json:"p99_ms"`
	// InputTokens and OutputTokens are sums.
	InputTokens     int64     `json:"input_tokens"`
	OutputTokens    int64     `json:"output_tokens"`
	MaxOutputTokens int64     `json:"max_output_tokens"`
	FirstSeen       time.Time `json:"first_seen,omitzero"`
	LastSeen        time.Time `json:"last_seen,omitzero"`
}

// Failures counts the calls that failed in any of the three ways.
func (f Figures) Failures() int64 { return f.Errors + f.HiddenFailures + f.FailedTasks }

// ErrorRate is the share of calls with is_error, from 0 to 1.
func (f Figures) ErrorRate() float64 { return float64(f.Errors) / float64(max(f.Calls, 1)) }

// FailureRate is the share of calls that failed in any way, from 0 to 1.
func (f Figures) FailureRate() float64 { return float64(f.Failures()) / float64(max(f.Calls, 1)) }

// MeanOutputTokens is the size of the average result.
func (f Figures) MeanOutputTokens() int64 { return f.OutputTokens / max(f.Calls, 1) }

// Count is how often a name occurs.
type Count struct {
	Name  string `json:"name"`
	Count int64  `json:"count"`
}

// ToolName names a tool.
type ToolName struct {
	Server string `json:"server"`
	Tool   string `json:"tool"`
}

// Compare orders names by server, and then by tool.
func (n ToolName) Compare(m ToolName) int {
	return cmp.Or(cmp.Compare(n.Server, m.Server), cmp.Compare(n.Tool, m.Tool))
}

// ToolName returns the tool of a group by server and tool.
func (g *Group) ToolName() ToolName { return ToolName{Server: g.Key[ByServer], Tool: g.Key[ByTool]} }

// ToolName returns the tool that was called.
func (r *Row) ToolName() ToolName { return ToolName{Server: r.Server, Tool: r.Tool} }

// Figures returns what a reader is shown of a group of calls.
func (g *Group) Figures() Figures {
	return Figures{
		Calls: g.Events, Errors: g.Errors, HiddenFailures: g.HiddenFailures, FailedTasks: g.FailedTasks, Sessions: g.Sessions, Users: g.Users,
		P50MS: g.Latency.percentile(50), P95MS: g.Latency.percentile(95), P99MS: g.Latency.percentile(99),
		InputTokens: g.InputTokens, OutputTokens: g.OutputTokens, MaxOutputTokens: g.MaxOutputTokens, FirstSeen: g.First, LastSeen: g.Last,
	}
}
