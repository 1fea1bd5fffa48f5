package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const (
	// maxForms bounds the shapes of one tool, its kinds of failure and its arguments. A dictionary has endless ones.
	maxForms = 500
	// An argument with up to maxChoices short values may be an enumeration, of which a new schema could drop any.
	maxChoices, maxChoiceLength = 8, 40
)

// Suite picks few calls that still have every shape of arguments and every kind of failure. Of the calls that succeeded it
// also keeps each argument's extremes, or all of its values if they are few. The zero Suite is empty.
type Suite struct {
	// Overflow counts the calls whose shape or failure was new, but found no room.
	Overflow int

	tools map[string]*toolSuite
}

type toolSuite struct {
	shapes, failures map[string]*Call
	arguments        map[string]*argumentRange
}

// argumentRange is what one argument has been, in one type.
type argumentRange struct {
	// choices is nil once there are too many.
	choices         map[string]*Call
	least, most     float64
	atLeast, atMost *Call
}

// Add considers a call, and may keep it.
func (s *Suite) Add(c *Call) {
	if s.tools[c.Tool] == nil {
		if len(s.tools) >= maxResults {
			s.Overflow++
			return
		}
		if s.tools == nil {
			s.tools = map[string]*toolSuite{}
		}
		s.tools[c.Tool] = &toolSuite{shapes: map[string]*Call{}, failures: map[string]*Call{}, arguments: map[string]*argumentRange{}}
	}
	t, arguments := s.tools[c.Tool], c.argumentsFor(nil)
	value, _ := decode(arguments) // arguments that were not recorded are a shape too
	masked := c.Ruled != nil || obscured(value)
	// A call that failed cannot show that a shape breaks, and one with a mask cannot be run.
	fits := keep(t.shapes, fmt.Sprint(c.Failure == "", masked, shapeOf(value)), c)
	if c.Failure == "" {
		t.measure("", value, c)
	} else if !keep(t.failures, fmt.Sprint(masked, findings.ErrorGroup(c.Failure, arguments)), c) {
		fits = false
	}
	if !fits {
		s.Overflow++
	}
}

// keep prefers the earliest call, so that a suite changes little when it is saved again. It reports whether there was room.
func keep(calls map[string]*Call, key string, c *Call) bool {
	if calls[key] == nil && len(calls) >= maxForms {
		return false
	}
	if calls[key] == nil || byTime(c, calls[key]) < 0 {
		calls[key] = c
	}
	return true
}

func byTime(a, b *Call) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.EventID, b.EventID)) }

// shapeOf returns the names and types in a value.
func shapeOf(value any) string {
	var entries []string
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			entries = append(entries, fmt.Sprintf("%q:%s", name, shapeOf(member)))
		}
	case []any:
		for _, item := range value {
			entries = append(entries, shapeOf(item))
		}
	case float64:
		if value == float64(int64(value)) {
			return "integer"
		}
	}
	slices.Sort(entries)
	return fmt.Sprintf("%T(%s)", value, strings.Join(slices.Compact(entries), ","))
}

func (t *toolSuite) measure(at string, value any, c *Call) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			t.measure(at+"."+name, member, c)
		}
	case []any:
		t.observe(at+" array", "", float64(len(value)), c)
		for _, item := range value {
			t.measure(at+"[]", item, c)
		}
	case string:
		if !obscured(value) {
			t.observe(at+" string", value, float64(length(value)), c)
		}
	case float64:
		t.observe(at+" number", fmt.Sprint(value), value, c)
	case bool:
		t.observe(at+" boolean", fmt.Sprint(value), 0, c)
	}
}

func (t *toolSuite) observe(argument, choice string, size float64, c *Call) {
	r := t.arguments[argument]
	if r == nil {
		if len(t.arguments) >= maxForms {
			return
		}
		r = &argumentRange{choices: map[string]*Call{}, least: size, most: size, atLeast: c, atMost: c}
		t.arguments[argument] = r
	}
	if cmp.Or(cmp.Compare(size, r.least), byTime(c, r.atLeast)) < 0 {
		r.least, r.atLeast = size, c
	}
	if cmp.Or(cmp.Compare(r.most, size), byTime(c, r.atMost)) < 0 {
		r.most, r.atMost = size, c
	}
	if r.choices == nil {
		return
	}
	if keep(r.choices, choice, c); len(r.choices) > maxChoices || len(choice) > maxChoiceLength {
		r.choices = nil
	}
}

// Calls returns those that were kept, by tool and time.
func (s *Suite) Calls() (calls []*Call) {
	for _, t := range s.tools {
		calls = slices.AppendSeq(slices.AppendSeq(calls, maps.Values(t.shapes)), maps.Values(t.failures))
		for _, r := range t.arguments {
			calls = append(slices.AppendSeq(calls, maps.Values(r.choices)), r.atLeast, r.atMost)
		}
	}
	slices.SortFunc(calls, func(a, b *Call) int { return cmp.Or(cmp.Compare(a.Tool, b.Tool), byTime(a, b)) })
	return slices.CompactFunc(calls, func(a, b *Call) bool { return a.EventID == b.EventID })
}

// MarshalJSON writes an event that has only what a check needs: no result, user, address or header.
func (c *Call) MarshalJSON() ([]byte, error) {
	e := agentcat.Event{
		ID: c.EventID, EventType: agentcat.EventTypeToolCall, Timestamp: c.Time, SessionID: c.Session,
		ServerName: c.Server, ClientName: c.Client, ResourceName: c.Tool,
	}
	if c.Arguments != nil {
		params := `{"name":` + string(rawjson.Quote(c.Tool)) + `,"arguments":` + string(rawjson.Compact(c.Arguments)) + `}`
		e.Parameters = []byte(`{"request":{"method":"tools/call","params":` + params + `}}`)
	}
	if c.Failure != "" {
		e.SetError(agentcat.ErrorData{Message: shorten(c.Failure, maxText)})
	}
	if c.OwnSessionID {
		e.Tags = map[string]string{event.TagSessionSource: event.SessionForeign}
	}
	if c.Ruled != nil {
		return (&event.Record{Event: e, Redactions: c.Ruled}).MarshalJSON()
	}
	return e.MarshalJSON()
}
