package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/search"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// call is what every view of an event shows.
type call struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Type is empty for a tool call.
	Type       string          `json:"type,omitempty"`
	Server     string          `json:"server"`
	Tool       string          `json:"tool,omitempty"`
	Resource   string          `json:"resource,omitempty"`
	Intent     string          `json:"intent,omitempty"`
	Arguments  payload         `json:"arguments,omitzero"`
	Outcome    storage.Outcome `json:"outcome"`
	Message    string          `json:"message,omitempty"`
	Result     payload         `json:"result,omitzero"`
	DurationMS *float64        `json:"ms,omitempty"`
	Tokens     int64           `json:"result_tokens,omitzero"`
}

func callOf(e storage.Event) call {
	c := call{
		e.ID, e.Time, e.Type, e.Server, e.Tool, e.Resource, e.Intent, argumentsOf(e), e.Outcome, e.Message, nil, e.DurationMS, e.OutputTokens,
	}
	// A failure's result usually says no more than its message.
	if result := resultOf(e); e.Message == "" || rawjson.String(result) != e.Message {
		c.Result = result
	}
	if c.Type == agentcat.EventTypeToolCall {
		c.Type = ""
	}
	return c
}

// argumentsOf falls back on the parameters, for events that are no call.
func argumentsOf(e storage.Event) payload {
	if e.Arguments == nil && rawjson.Present(e.Record.Parameters) {
		return payload(e.Record.Parameters)
	}
	return payload(e.Arguments)
}

// resultOf unwraps a result that is one block of text, which spares an agent the envelope and a level of escapes.
func resultOf(e storage.Event) payload {
	response, _ := rawjson.ParseObject(e.Record.Response)
	blocks := response.Objects("content")
	if len(blocks) != 1 || blocks[0].String("type") != "text" || !blocks[0].Has("text") || response.Has("structuredContent") {
		return present(e.Record.Response)
	}
	if text := []byte(blocks[0].String("text")); (rawjson.Kind(text) == '{' || rawjson.Kind(text) == '[') && rawjson.Valid(text) {
		return text
	}
	return blocks[0].Get("text")
}

// errorOf leaves out the frames if the stack, which says the same in fewer words, is there.
func errorOf(e storage.Event) payload {
	if failure, _ := rawjson.ParseObject(e.Record.Error); failure.String("stack") != "" {
		return failure.Without("frames")
	}
	return present(e.Record.Error)
}

func present(raw []byte) payload {
	if !rawjson.Present(raw) {
		return nil
	}
	return raw
}

type match struct {
	call
	Version string `json:"version,omitempty"`
	Client  string `json:"client,omitempty"`
	Session string `json:"session,omitempty"`
	// Found has each place where a search found the event.
	Found []place `json:"matches,omitempty"`
}

type place struct {
	Field search.Field `json:"field"`
	Text  string       `json:"text"`
}

func matchOf(e storage.Event) match {
	return match{call: callOf(e), Version: e.ServerVersion, Client: e.Client, Session: e.Session}
}

func searchEvents(ctx context.Context, q *explorer.Queries, req request) (reply, error) {
	list, err := q.Events(ctx, req.filter, req.page)
	view := func(e storage.Event) match {
		m := matchOf(e)
		for _, found := range e.Matches(req.filter.Query) {
			m.Found = append(m.Found, place{found.Field, found.Before + found.Text + found.After})
		}
		return m
	}
	answer := page(list, view, "get_event has one whole, and get_session what the agent did next.")
	if !list.SearchedTo.IsZero() {
		answer.Hint = exact("The search ran out of time at events of " + list.SearchedTo.Format(time.RFC3339) +
			". Go on with next_cursor, or narrow it with other filters.")
	}
	return answer, err
}

type wholeEvent struct {
	match
	ClientVersion string            `json:"client_version,omitempty"`
	User          string            `json:"user,omitempty"`
	Error         payload           `json:"error,omitzero"`
	Tags          map[string]string `json:"tags,omitempty"`
	Masked        []string          `json:"masked,omitempty"`
	TraceID       string            `json:"trace_id"`
}

var parts = map[string]func(storage.Event) payload{"arguments": argumentsOf, "result": resultOf, "error": errorOf}

func getEvent(ctx context.Context, q *explorer.Queries, req request) (reply, error) {
	e, err := q.Event(ctx, req.values.Get("id"))
	if err != nil {
		return reply{}, err
	}
	if req.values.Has("part") || req.values.Has("offset") {
		return readPart(e, req)
	}
	failure := errorOf(e)
	if members, _ := rawjson.ParseObject(failure); len(members.Members) == 1 && members.String("message") == e.Message {
		failure = nil
	}
	return reply{Result: wholeEvent{
		matchOf(e), e.ClientVersion, e.User, failure, e.Record.Tags,
		each(e.Masked, shownNames, func(m storage.Mask) string { return m.Kind + " at " + m.Path }), e.TraceID,
	}}, nil
}

// partBytes fits in a reply even if each byte is escaped. A payload's JSON has no control character, which would take more.
const partBytes = maxReplyBytes/2 - 500

type part struct {
	Text       exact `json:"json_text"`
	Bytes      int   `json:"bytes"`
	NextOffset int   `json:"next_offset,omitzero"`
}

// readPart returns a piece of a payload's JSON text.
func readPart(e storage.Event, req request) (reply, error) {
	read := parts[req.values.Get("part")]
	if read == nil {
		return reply{}, badArgument("part", "must be arguments, result or error")
	}
	text := string(rawjson.Minimal(read(e)))
	offset, err := strconv.Atoi(cmp.Or(req.values.Get("offset"), "0"))
	if err != nil || offset < 0 || offset > len(text) {
		return reply{}, badArgument("offset", fmt.Sprintf("must be a whole number from 0 to %d", len(text)))
	}
	offset = len(start(text, offset))
	p := part{Text: exact(start(text[offset:], partBytes)), Bytes: len(text)}
	if end := offset + len(p.Text); end < len(text) {
		p.NextOffset = end
	}
	return reply{Result: p}, nil
}
