package triage

import (
	"time"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/retries"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// FindingKind names a kind of finding.
type FindingKind string

// The kinds of finding. Failing or slow calls are a Regression while a release is known to have brought them.
const (
	FailedStart   FindingKind = "failed_start"
	FailingTool   FindingKind = "failing_tool"
	HiddenFailure FindingKind = "hidden_failure"
	SlowCalls     FindingKind = "slow_calls"
	Loop          FindingKind = "loop"
	UnusedTool    FindingKind = "unused_tool"
	LargeResult   FindingKind = "large_result"
	MissingTool   FindingKind = "missing_tool"
	Regression    FindingKind = "regression"

	BadDefinition  FindingKind = "bad_definition"
	BreakingChange FindingKind = "breaking_change"
)

// Finding is something to fix. Its state is judged on all calls that are kept. A filter narrows only its figures.
type Finding struct {
	ID     string          `json:"id"`
	Status findings.Status `json:"status"`
	// Regressed is set if it is open, and was fixed or resolved before.
	Regressed bool `json:"regressed"`
	// Fix is the evidence that it has stopped, and FixedIn the version that this names.
	FixedIn string        `json:"fixed_in,omitempty"`
	Fix     *findings.Fix `json:"evidence,omitempty"`

	Kind FindingKind `json:"kind"`
	storage.ToolName
	// Summary states it in one line of plain text, with its numbers. Advice says in a sentence what to try.
	Summary string `json:"summary"`
	Advice  string `json:"advice"`
	// Sessions and Calls count those that it hurt since it began or came back, among the ToolCalls of that time.
	Sessions  int64     `json:"sessions"`
	Calls     int64     `json:"calls"`
	ToolCalls int64     `json:"tool_calls,omitempty"`
	Since     time.Time `json:"since,omitzero"`
	LastSeen  time.Time `json:"last_seen,omitzero"`
	// EventIDs are the latest events that prove it, at most five, and Examples their rows. An unused tool has none.
	EventIDs []string      `json:"event_ids"`
	Examples []storage.Row `json:"examples,omitempty"`
	// Events is the filter that lists all of its events. With Messages, it lists the tool's other failures too.
	Events query.Filter `json:"events_query"`
	// Worked is the filter that lists the tool's calls without an error.
	Worked  *query.Filter     `json:"worked_query,omitempty"`
	History []findings.Moment `json:"history"`

	// Outcome, Message and Recovery are those of its error group. Only the first DetailedGroups on a page have a Recovery.
	Outcome  storage.Outcome   `json:"outcome,omitempty"`
	Message  string            `json:"message,omitempty"`
	Recovery *retries.Recovery `json:"recovery,omitempty"`
	// Messages counts the error groups of a finding that has many.
	Messages int `json:"messages,omitempty"`
	// SlowMS is the duration from which a successful call counts as slow.
	SlowMS float64 `json:"slow_ms,omitempty"`
	// Start is set for a FailedStart, which has no Tool, and whose Calls are handshakes.
	Start *StartFailure `json:"start,omitempty"`
	// Problems are the lint errors of a BadDefinition, and Breakage is set for a BreakingChange.
	Problems []check.Problem `json:"problems,omitempty"`
	Breakage *Breakage       `json:"breakage,omitempty"`
	// Nearest is the most similar name, for a MissingTool that was called or a tool that a BreakingChange removed.
	Nearest string `json:"nearest,omitempty"`
	// Tokens is the cost of an UnusedTool's definition, or the mean size of a LargeResult, whose greatest is MaxTokens.
	Tokens    int64 `json:"tokens,omitempty"`
	MaxTokens int64 `json:"max_tokens,omitempty"`
	// ServerCalls counts the calls that an UnusedTool was in none of. Unused is set on the entry for all of a server's.
	ServerCalls int64      `json:"server_calls,omitempty"`
	Unused      []ToolCost `json:"unused_tools,omitempty"`
	// Version and Comparison are set for a Regression. Version is empty if a changed definition brought it.
	Version    string          `json:"version,omitempty"`
	Comparison *ToolComparison `json:"comparison,omitempty"`

	// Returned is when it last came back, or the zero time.
	Returned time.Time `json:"-"`
	// Ever picks its events of all time. It is nil for a finding that is not made of calls.
	Ever *storage.Selection `json:"-"`
	// Sentence is Summary in parts, which a page can set apart.
	Sentence Sentence `json:"-"`

	identity findings.Identity
	verdict  findings.Verdict
	// hurt ranks it.
	hurt float64
	// evidence picks its events, and among the calls that ToolCalls counts. Each may be nil.
	evidence, among *storage.Selection
	// compared picks the tool's calls before and after the change that brought a Regression.
	compared [2]storage.Selection
}

func identityOf(subject findings.Subject, name storage.ToolName) findings.Identity {
	return findings.Identity{Subject: subject, Server: name.Server, Tool: name.Tool}
}

// newFinding leaves the status, the figures and the sentences for later, when it is known who will read them.
func newFinding(identity findings.Identity, kind FindingKind, verdict findings.Verdict) Finding {
	return Finding{
		ID: identity.ID(), Kind: kind, ToolName: storage.ToolName{Server: identity.Server, Tool: identity.Tool},
		identity: identity, verdict: verdict,
	}
}

// changed is when it last changed its state.
func (f *Finding) changed() time.Time {
	if len(f.History) == 0 {
		return time.Time{}
	}
	return f.History[len(f.History)-1].Time
}

// isFailure reports whether it is about failed calls of a tool that exists.
func (f *Finding) isFailure() bool {
	return f.identity.Subject == findings.OneFailure || f.identity.Subject == findings.AssortedFailures
}
