package storage

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const (
	// ReportTool is the resource name of a missing-tool report.
	ReportTool = "get_more_tools"
	// UnnamedServer stands for a server that gives no name, as in a log record's resource.
	UnnamedServer = "mcp-server"
	// MaxClockSkew is how long after its arrival an event may be dated. One that claims a later time is dated by its arrival.
	MaxClockSkew = 5 * time.Minute

	typeToolList = "mcp:tools/list"
)

// NewEntry works out all that can be known from one redacted record. It does not change the record, and
// shares its payloads. A result that matches one of the failure patterns is a hidden failure.
func NewEntry(r *event.Record, failurePatterns ...*regexp.Regexp) *Entry {
	start, _ := r.Interval()
	row := Row{
		Time:          start.UTC().Truncate(time.Microsecond),
		Server:        RowText(cmp.Or(r.ServerName, UnnamedServer)),
		ServerVersion: RowText(r.ServerVersion),
	}
	if r.EventType == event.TypeServerInfo {
		return &Entry{Definitions: describedTools(r, &row)}
	}
	row.ID, row.Type, row.Class = runes.Mend(r.ID), RowText(r.EventType), classOf(r)
	var result findings.Result
	if row.Class == ClassCall {
		result = findings.ReadResult(r.Response)
	}
	r, body := marshal(r)
	row.Client, row.ClientVersion = RowText(r.ClientName), RowText(r.ClientVersion)
	row.Session, row.User = RowText(r.SessionID), RowText(cmp.Or(r.IdentifyActorGivenID, r.ActorID))
	row.UserName, row.Agent, row.Intent = RowText(r.IdentifyActorName), RowText(r.Tags[event.TagAgentID]), RowText(r.UserIntent)
	row.CallID, row.Round, row.Task = RowText(r.CallID), RowText(r.Tags[event.TagMRTR]), RowText(r.Tags[event.TagTask])
	redactions := slices.Concat(r.Redactions, r.Credentials)
	slices.Sort(redactions)
	row.Redactions = runes.Mend(strings.Join(slices.Compact(redactions), "\n"))
	if row.Class == ClassOther {
		row.Resource = RowText(r.ResourceName)
	} else if row.Tool = RowText(r.ResourceName); row.Tool == "" && row.Class == ClassCall {
		row.Tool = "Unknown Tool"
	}
	if r.Duration != nil {
		row.DurationMS = new(float64(max(*r.Duration, 0)) / float64(time.Millisecond))
	}

	request := readRequest(r)
	if row.Class == ClassCall {
		row.ArgumentsKey = request.key(&row, result)
	}
	row.InputTokens, row.OutputTokens = tokensOr(r.InputTokens, len(request.arguments)), tokensOr(r.OutputTokens, result.Size())
	message := setOutcome(&row, r, result, failurePatterns)
	// A task's outcome without a message has no group, so that another replica's, which has one, is the greater.
	if message != "" {
		row.Message, row.ErrorGroup = RowText(message), findings.ErrorGroup(runes.Mend(message), request.arguments)
	}

	entry := &Entry{Row: row, Tags: r.Tags, Body: body}
	if r.EventType == typeToolList && !r.Failed() {
		entry.Definitions = listedTools(r, &row)
	}
	return entry
}

// Reread makes an entry of a body that an earlier release stored, by today's rules.
func Reread(body []byte) (*Entry, error) {
	r := new(event.Record)
	if err := r.UnmarshalJSON(body); err != nil {
		return nil, err
	}
	return NewEntry(r), nil
}

// Revise takes the fields whose rules have changed from the row that Reread made.
func (r *Row) Revise(reread *Row) {
	r.Outcome, r.Message, r.ErrorGroup, r.ArgumentsKey = reread.Outcome, reread.Message, reread.ErrorGroup, reread.ArgumentsKey
}

// RowText returns a text as a Row has it: valid UTF-8, cut to MaxRowText.
func RowText(s string) string { return runes.Cut(runes.Mend(s), MaxRowText) }

func classOf(r *event.Record) Class {
	switch task := r.Tags[event.TagTask]; {
	case r.EventType == agentcat.EventTypeToolCall && r.ResourceName == ReportTool:
		return ClassReport
	case r.EventType == agentcat.EventTypeToolCall:
		return ClassCall
	case task == TaskCompleted || task == TaskFailed || task == TaskCancelled:
		return ClassTaskOutcome
	}
	return ClassOther
}

// setOutcome says how the event ended, and returns its whole message.
func setOutcome(row *Row, r *event.Record, result findings.Result, failurePatterns []*regexp.Regexp) (message string) {
	row.Outcome = OutcomeOK
	if r.Failed() {
		row.Outcome = OutcomeError
	}
	if r.Failed() || row.Class == ClassTaskOutcome && row.Task == TaskFailed {
		message = cmp.Or(strings.TrimSpace(cmp.Or(r.ErrorData(), &agentcat.ErrorData{}).Message), result.Text())
	} else if message = result.HiddenFailure(failurePatterns...); message != "" {
		row.Outcome = OutcomeHiddenFailure
	}
	if message == "" && row.Outcome == OutcomeError && row.Class != ClassTaskOutcome {
		message = findings.UnknownError
	}
	return message
}

// Tokens estimates the tokens in so many bytes, as AgentCat's SDKs do.
func Tokens(bytes int64) int64 { return (2*bytes + 6) / 7 }

// tokensOr returns the sender's count, or an estimate for senders that do not count.
func tokensOr(count *int32, bytes int) int64 {
	if count != nil {
		return int64(max(*count, 0))
	}
	return Tokens(int64(bytes))
}

// ReadEvent puts a row and its body together.
func ReadEvent(row Row, body []byte) (Event, error) {
	r := new(event.Record)
	if err := r.UnmarshalJSON(body); err != nil {
		return Event{}, fmt.Errorf("a stored event is damaged: %w", err)
	}
	trace, span := r.TraceIDs()
	// An event that was made from a span has that span as its context, and an ID derived from it.
	if own, ok := event.ParseTraceParent(r.TraceParent); ok &&
		r.ID == agentcat.DeriveID(agentcat.PrefixEvent, hex.EncodeToString(own.TraceID[:])+hex.EncodeToString(own.SpanID[:]), "") {
		span = own.SpanID
	}
	return Event{
		Row: row, Record: r, Arguments: readRequest(r).arguments, Masked: ReadMasks(row.Redactions),
		TraceID: hex.EncodeToString(trace[:]), SpanID: hex.EncodeToString(span[:]),
	}, nil
}

// ReadMasks reads Row.Redactions.
func ReadMasks(redactions string) []Mask {
	var masks []Mask
	for line := range strings.SplitSeq(redactions, "\n") {
		if kind, path, ok := strings.Cut(line, " at "); ok {
			masks = append(masks, Mask{Kind: kind, Path: path})
		}
	}
	return masks
}

// MarshalJSON writes the event with AgentCat's field names, as an events endpoint takes it.
func (e Event) MarshalJSON() ([]byte, error) { return e.Record.MarshalJSON() }
