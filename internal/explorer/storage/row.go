package storage

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer/search"
)

// Class says which part an event plays in the figures.
type Class string

// The classes of event.
const (
	// ClassCall is a tools/call event other than a report. Figures count these alone.
	ClassCall Class = "call"
	// ClassReport is a call of get_more_tools.
	ClassReport Class = "report"
	// ClassTaskOutcome tells how a task ended. It is no second call.
	ClassTaskOutcome Class = "task_outcome"
	// ClassOther is any other event, such as a listing or a custom event.
	ClassOther Class = "other"
)

// Outcome says how an event ended.
type Outcome string

// The outcomes. Only OutcomeError has is_error set.
const (
	OutcomeOK    Outcome = "ok"
	OutcomeError Outcome = "error"
	// OutcomeHiddenFailure is a success whose result is plainly an error.
	OutcomeHiddenFailure Outcome = "hidden_failure"
	// OutcomeFailedTask is a call that created a task, which then failed.
	OutcomeFailedTask Outcome = "failed_task"
)

// Values of Row.Task.
const (
	TaskCreated   = event.TaskCreated
	TaskCompleted = event.TaskCompleted
	TaskFailed    = event.TaskFailed
	TaskCancelled = event.TaskCancelled
)

// Row is an event without its payloads: what a list shows, and what figures are counted from.
type Row struct {
	ID string `json:"id"`
	// Time is the start of the call, in UTC and whole microseconds.
	Time    time.Time `json:"timestamp"`
	Type    string    `json:"event_type"`
	Class   Class     `json:"class"`
	Outcome Outcome   `json:"outcome"`

	Server        string `json:"server"`
	ServerVersion string `json:"server_version,omitempty"`
	// Tool is set for calls, reports and task outcomes. Resource is the resource name of any other event.
	Tool          string `json:"tool,omitempty"`
	Resource      string `json:"resource,omitempty"`
	Client        string `json:"client,omitempty"`
	ClientVersion string `json:"client_version,omitempty"`
	Session       string `json:"session_id,omitempty"`
	User          string `json:"user_id,omitempty"`
	UserName      string `json:"user_name,omitempty"`
	// Agent tells a session's subagents apart.
	Agent string `json:"agent_id,omitempty"`

	// Intent and Message are cut to MaxRowText characters. Message says why the event failed, in any of the three ways.
	Intent  string `json:"intent,omitempty"`
	Message string `json:"message,omitempty"`
	// ErrorGroup is Message with its numbers, IDs, paths and quoted values masked.
	ErrorGroup string `json:"error_group,omitempty"`

	// DurationMS is nil if the sender did not time the event.
	DurationMS   *float64 `json:"duration_ms,omitempty"`
	InputTokens  int64    `json:"input_tokens"`
	OutputTokens int64    `json:"output_tokens"`

	// CallID joins the rounds of a call, and a task's creation with its outcome.
	CallID string `json:"call_id,omitempty"`
	// Round is "input_required" or "continuation" on the rounds of a call that asks for input.
	Round string `json:"round,omitempty"`
	// Task is one of the Task constants, or empty.
	Task string `json:"task,omitempty"`
	// ArgumentsKey is equal for calls of one tool of one server with equal arguments, ours aside. It is 0 for a call
	// that cannot be part of a loop, such as one with no session or with a mask that has no hash.
	ArgumentsKey int64 `json:"-"`
	// Redactions lists what was masked, sorted, one "kind at path" a line.
	Redactions string `json:"-"`
}

// FailedTaskMessage is the message of a failed task whose outcomes give none.
const FailedTaskMessage = "The task failed"

// MaxRowText is the length in characters to which a Row's texts and names are cut. The Event has them whole.
const MaxRowText = 500

// LargeResultTokens is the size from which a result crowds an agent's context. It is just under what the 32 KiB
// that redaction keeps of a text come to, so that a result counts also where its sender did not count its tokens.
// Stores may build it into their format.
const LargeResultTokens = 8000

// Failed reports whether the event failed in any of the three ways.
func (r *Row) Failed() bool { return r.Outcome != OutcomeOK }

// Position returns the row's place in the order of events.
func (r *Row) Position() Position { return Position{Time: r.Time, ID: r.ID} }

// Position is a place in the order of events: by time, and then by the bytes of the ID.
type Position struct {
	Time time.Time
	ID   string
}

// Compare returns a negative number if p is older than q.
func (p Position) Compare(q Position) int {
	return cmp.Or(p.Time.Compare(q.Time), cmp.Compare(p.ID, q.ID))
}

// Entry is all that a store is given of one record. NewEntry makes it.
type Entry struct {
	// Row has no ID if the record only describes a server. Then Definitions is all that there is to keep.
	Row  Row
	Tags map[string]string
	// Body is the whole event as JSON. A store gives it back unchanged, and need not look into it.
	Body []byte
	// Definitions are the tools that the record lists.
	Definitions []Definition
}

// Definition is one form of a tool, as one version of a server listed it, without what tracking adds.
// Server, ServerVersion, Tool, Digest and Source are its key. A listing of no tools is one Definition with no Tool.
type Definition struct {
	Server        string `json:"server"`
	ServerVersion string `json:"server_version"`
	Tool          string `json:"tool"`
	// Digest is equal for equal definitions.
	Digest string `json:"digest"`
	// Bytes is the size of the server's own definition. Of several, a store keeps the greatest.
	Bytes  int64  `json:"bytes"`
	Source Source `json:"-"`
	// First and Last are the earliest and the latest listing that had it.
	First time.Time `json:"first_seen"`
	Last  time.Time `json:"last_seen"`
	// JSON is the tool's object, with its members sorted. Equal digests have equal JSON.
	JSON json.RawMessage `json:"definition,omitempty"`
}

// Source says in what kind of record a definition came.
type Source string

// The sources.
const (
	// SourceDescription is a server's description, which has all of its tools, uncut.
	SourceDescription Source = "description"
	// SourceListing is a tools/list event, and SourcePage one that holds only some of the tools.
	SourceListing Source = "listing"
	SourcePage    Source = "page"
)

// Event is one event, whole.
type Event struct {
	Row
	// Record has the payloads, the tags and the facts.
	Record *event.Record
	// Arguments are a call's arguments less the ones that tracking adds, wherever the sender put them. Nil if unknown.
	Arguments json.RawMessage
	// Masked is what redaction masked in it.
	Masked []Mask
	// TraceID and SpanID are in hex.
	TraceID, SpanID string
}

// Mask is a place where redaction masked something, and the kind of value that stood there.
type Mask struct {
	Kind string `json:"kind"`
	Path string `json:"path"`
}

// Matches returns where the event has the words of a filter's Query, or nil if that is blank.
func (e *Event) Matches(query string) []search.Match {
	q := search.Parse(query)
	if q == nil {
		return nil
	}
	body, _ := e.Record.MarshalJSON() // it was read from JSON
	return q.Matches(body)
}

// Duration is how long the event took, or 0 if it was not timed.
func (r *Row) Duration() time.Duration {
	if r.DurationMS == nil {
		return 0
	}
	return time.Duration(*r.DurationMS * float64(time.Millisecond))
}
