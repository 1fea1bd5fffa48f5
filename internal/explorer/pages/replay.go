package pages

import (
	"html/template"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const (
	// A pause of this length between two steps is shown as one.
	longPause = time.Minute
	// agentColors is the number of colours that the stylesheet has for agents.
	agentColors = 4
	// previewLength is about what fits one line.
	previewLength = 200
)

type replayPage struct {
	explorer.Replay
	Items    []step
	Timeline timeline
	// Slowest is the longest duration on the page, in microseconds.
	Slowest int64
	// Earlier and Last are IDs of events on those pages, or empty.
	Earlier, Last string
}

// step is an event with its place on the page.
type step struct {
	*explorer.Step
	// Offset is the time since the session began, and Pause that since all earlier steps ended, if it is long.
	Offset, Pause time.Duration
	// Color tells its agent apart, from 1. It is 0 without an agent.
	Color int
	// Subagent is set if the session began with another agent.
	Subagent bool
	Current  bool
}

// Microseconds is the step's duration, or 0.
func (s step) Microseconds() int64 { return s.Duration().Microseconds() }

// Loops reports whether the step is one of a loop.
func (s step) Loops() bool { return s.Repeats >= storage.LoopCalls }

// TaskTook is the time from the call to the end of its task.
func (s step) TaskTook() time.Duration {
	return max(s.TaskOutcome.Time.Add(s.TaskOutcome.Duration()).Sub(s.Time), 0)
}

// ArgumentsLine is the start of the arguments, for the folded step. A retry shows its changes instead.
func (s step) ArgumentsLine() string {
	if len(s.Arguments) <= len("{}") || len(s.Changes) > 0 && !s.Changes[0].Masked {
		return ""
	}
	return cut(previewLength, string(s.Arguments))
}

// ResultLine is the start of the result, for the folded step.
func (s step) ResultLine() string {
	result, _ := rawjson.ParseObject(s.Record.Response)
	for _, block := range result.Objects("content") {
		if text := block.String("text"); text != "" {
			return cut(previewLength, text)
		}
	}
	if result.Has("structuredContent") {
		return cut(previewLength, string(result.Get("structuredContent")))
	}
	return cut(previewLength, string(s.Record.Response))
}

// Request shows the arguments of a call, and the parameters of any other event.
func (s step) Request() template.HTML {
	switch {
	case s.Arguments != nil:
		return payloadHTML(s.Arguments, stepPayload)
	case s.Record.Parameters != nil:
		return payloadHTML(s.Record.Parameters, stepPayload)
	}
	return ""
}

// Result shows the result, or the error of a call that has none.
func (s step) Result() template.HTML {
	switch {
	case s.Record.Response != nil:
		return resultHTML(s.Record.Response, stepPayload)
	case s.Record.Error != nil:
		return payloadHTML(s.Record.Error, stepPayload)
	}
	return ""
}

func showReplay(v *view) (err error) {
	id, at := v.named("session"), v.Here.Get("at")
	v.Title, v.Scope = "Session "+id, v.Scope.Bare().With("session", id)
	v.Filter = query.Filter{Session: id}
	var p replayPage
	if p.Replay, err = v.queries.Replay(v.ctx, id, at, v.Page); err != nil {
		return err
	}
	var ended time.Time
	for i := range p.Steps.Items {
		e := &p.Steps.Items[i]
		s := step{Step: e, Offset: e.Time.Sub(p.Session.StartedAt), Current: e.ID == at}
		if pause := e.Time.Sub(ended); i > 0 && pause >= longPause {
			s.Pause = pause
		}
		if end := e.Time.Add(e.Duration()); end.After(ended) {
			ended = end
		}
		if agent := slices.Index(p.Agents, e.Agent); agent >= 0 {
			s.Color = 1 + agent%agentColors
			s.Subagent = agent > 0 || slices.ContainsFunc(p.Items, func(s step) bool { return s.Agent == "" && s.Class == storage.ClassCall })
		}
		p.Items, p.Slowest = append(p.Items, s), max(p.Slowest, s.Microseconds())
	}
	p.Timeline = newTimeline(p.Items)
	if err := p.findNeighbours(v); err != nil {
		return err
	}
	return v.render("replay.html", &p)
}

// findNeighbours finds events to go back and to the end by, since a cursor only leads forward.
func (p *replayPage) findNeighbours(v *view) (err error) {
	latestBefore := func(to time.Time) (string, error) {
		rows, err := v.queries.Rows(v.ctx, query.Filter{Session: p.Session.ID, Class: string(storage.ClassCall), To: to},
			query.Page{Limit: 1, Reverse: true})
		if len(rows.Items) == 0 {
			return "", err
		}
		return rows.Items[0].ID, err
	}
	if len(p.Items) > 0 && p.Items[0].Number > 1 {
		p.Earlier, err = latestBefore(p.Items[0].Time)
	}
	if err == nil && p.Steps.NextCursor != "" && !p.Cut {
		p.Last, err = latestBefore(time.Time{})
	}
	return err
}

// Final is the page's last step.
func (p *replayPage) Final() step { return p.Items[len(p.Items)-1] }
