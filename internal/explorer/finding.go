package explorer

import "time"

// FindingKind names a kind of finding.
type FindingKind string

// The kinds of finding.
const (
	FailedStart   FindingKind = "failed_start"
	FailingTool   FindingKind = "failing_tool"
	HiddenFailure FindingKind = "hidden_failure"
	Loop          FindingKind = "loop"
	UnusedTool    FindingKind = "unused_tool"
	LargeResult   FindingKind = "large_result"
	MissingTool   FindingKind = "missing_tool"
	Regression    FindingKind = "regression"
)

// Finding is something to fix.
type Finding struct {
	Kind FindingKind `json:"kind"`
	ToolName
	// Summary states it in one line of plain text, with its numbers. Advice says in a sentence what to try.
	Summary string `json:"summary"`
	Advice  string `json:"advice"`
	// Sessions counts the sessions that it hurt, by which findings are ranked, and Calls the calls.
	Sessions int64     `json:"sessions"`
	Calls    int64     `json:"calls"`
	LastSeen time.Time `json:"last_seen,omitzero"`
	// EventIDs are the latest events that prove it, at most five, and Examples their rows. An unused tool has none.
	EventIDs []string `json:"event_ids"`
	Examples []Row    `json:"examples,omitempty"`
	// Events is the filter that lists all of its events.
	Events Filter `json:"events_query"`

	// Message and Recovery are those of the error group, for FailingTool and HiddenFailure. Only the first
	// DetailedGroups of each kind on a page have a Recovery.
	Message  string    `json:"message,omitempty"`
	Recovery *Recovery `json:"recovery,omitempty"`
	// Start is set for a FailedStart, which has no Tool, and whose Calls are handshakes.
	Start *StartFailure `json:"start,omitempty"`
	// Nearest is the most similar name, for a MissingTool that was called.
	Nearest string `json:"nearest,omitempty"`
	// Tokens is the cost of an UnusedTool's definition, or the mean size of a LargeResult.
	Tokens int64 `json:"tokens,omitempty"`
	// Version and Comparison are set for a Regression. Version is empty if a changed definition brought it.
	Version    string          `json:"version,omitempty"`
	Comparison *ToolComparison `json:"comparison,omitempty"`

	// evidence picks the finding's events, until its examples have been read.
	evidence *Selection
}
