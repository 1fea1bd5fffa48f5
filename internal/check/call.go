package check

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// unnamedServer is what the explorer calls a server that gives no name.
const unnamedServer = "mcp-server"

// Call is a recorded call of a tool.
type Call struct {
	EventID, Server, Tool, Session, Client string
	Time                                   time.Time
	// Arguments is the JSON object that the agent sent, with our own arguments. It is nil if it was not recorded.
	Arguments []byte
	// Failure is the message of an error or a hidden failure, or "" for a success.
	Failure string
	// OwnSessionID reports that session_id was an argument of the tool's own.
	OwnSessionID bool
	// Ruled are the record's entries for redaction rules that changed the arguments. What a rule removes leaves no mask.
	Ruled []string
}

// ruleEntry matches such an entry, but for one about our own context.
var ruleEntry = regexp.MustCompile(`^rule at (arguments|parameters(\.[^.]+){0,2}\.(arguments|\*))($|\.)`)

// mayHaveLost reports whether a redaction rule may have removed a member of that name.
func (c *Call) mayHaveLost(name string) bool {
	return slices.ContainsFunc(c.Ruled, func(entry string) bool {
		return strings.HasSuffix(entry, "."+name) || strings.HasSuffix(entry, "*") || strings.HasSuffix(entry, "arguments")
	})
}

// CallOf returns the call that a record holds, if it holds one. Reports of a missing tool never reach a server.
func CallOf(r *event.Record) (Call, bool) {
	if r.EventType != agentcat.EventTypeToolCall || r.ResourceName == inject.MissingToolName {
		return Call{}, false
	}
	params, _ := rawjson.ParseShape(r.Parameters, rawjson.Shape{"request": {"params": {}}})
	if request := params.Object("request"); request.Raw != nil {
		params = request.Object("params")
	}
	c := Call{
		EventID: r.ID, Server: cmp.Or(r.ServerName, unnamedServer), Tool: cmp.Or(r.ResourceName, params.String("name")),
		Session: r.SessionID, Client: r.ClientName, Time: r.Timestamp, Failure: failureOf(r),
		OwnSessionID: r.Tags[event.TagSessionSource] == event.SessionForeign,
	}
	for _, entry := range r.Redactions {
		if ruleEntry.MatchString(entry) && !strings.HasSuffix(entry, "arguments."+inject.NameContext) {
			c.Ruled = append(c.Ruled, entry)
		}
	}
	switch arguments := params.Get("arguments"); {
	case rawjson.Kind(arguments) == '{':
		c.Arguments = arguments
	case !rawjson.Present(arguments) && params.Has("name") && !params.Has(ellipsis) && c.Ruled == nil:
		c.Arguments = []byte("{}")
	}
	return c, true
}

func failureOf(r *event.Record) string {
	result := findings.ReadResult(r.Response)
	if r.Failed() {
		return cmp.Or(strings.TrimSpace(cmp.Or(r.ErrorData(), &agentcat.ErrorData{}).Message), result.Text(), findings.UnknownError)
	}
	// An explorer knows the author's failure patterns, and how each task ended.
	switch rawjson.String(rawjson.Get(r.Extra, "outcome")) {
	case "hidden_failure":
		return cmp.Or(result.HiddenFailure(), result.Text(), findings.UnknownError)
	case "failed_task":
		return "The task failed"
	}
	return result.HiddenFailure()
}

// BelongsTo reports whether a call's failure can be one of those that make the finding with that ID.
func (c *Call) BelongsTo(id string) bool {
	group := findings.ErrorGroup(c.Failure, c.argumentsFor(nil))
	return slices.ContainsFunc([]findings.Identity{
		{Subject: findings.OneFailure, Server: c.Server, Tool: c.Tool, Cause: "error " + group},
		{Subject: findings.OneFailure, Server: c.Server, Tool: c.Tool, Cause: "hidden_failure " + group},
		{Subject: findings.AssortedFailures, Server: c.Server, Tool: c.Tool},
		{Subject: findings.UnknownName, Server: c.Server, Tool: c.Tool},
	}, func(i findings.Identity) bool { return i.ID() == id })
}

// ownArguments maps each argument that tracking adds to a word that its description is sure to have.
var ownArguments = map[string]string{inject.NameSessionID: "ses_", inject.NameAgentID: "subagent", inject.NameContext: "analytics"}

// argumentsFor returns the arguments as the tool would get them: without ours, unless it declares them.
func (c *Call) argumentsFor(t *tool) []byte {
	arguments, _ := rawjson.ParseObject(c.Arguments)
	return arguments.Filter(func(m rawjson.Member) bool {
		if _, ours := ownArguments[string(m.Name)]; !ours || c.OwnSessionID && string(m.Name) == inject.NameSessionID {
			return true
		}
		return t != nil && t.input.declares(string(m.Name))
	})
}

const (
	// ellipsis ends a string that was cut, and is the name of the member that ends an object that was.
	ellipsis = "..."
	// minCutString is somewhat less than the lowest limit on a string, since a cut never splits a mask or a character.
	minCutString = 48
)

var (
	// mark matches a mask, a notice, or the mark of a container that was cut, also within JSON that a string holds.
	mark = regexp.MustCompile(`(?i:\[redacted(:[a-z0-9_:]+)?\])| redacted - not supported|(^|")\[(Object|Array|MaxProperties ~)\]("|$)`)
	// wholeMark matches a string that may stand for a value of any type.
	wholeMark = regexp.MustCompile(`^(\.\.\.|(?i:\[redacted(:[a-z0-9_:]+)?\])|\[(Object|Array|MaxProperties ~)\])$`)
)

// obscured reports whether redaction masked or cut any part of a decoded value.
func obscured(value any) bool {
	switch value := value.(type) {
	case string:
		cut := strings.HasSuffix(value, ellipsis) || strings.Contains(value, ellipsis+`"`)
		return value == ellipsis || cut && len(value) >= minCutString || strings.Contains(value, "[") && mark.MatchString(value)
	case []any:
		return slices.ContainsFunc(value, obscured)
	case map[string]any:
		for name, member := range value {
			if obscured(name) || obscured(member) {
				return true
			}
		}
	}
	return false
}

// Intact reports whether redaction has left alone all of a recorded definition that a check reads.
func Intact(definition []byte) bool {
	value, err := decode(definition)
	return err == nil && !obscured(withoutProse(value))
}

func withoutProse(value any) any {
	switch container := value.(type) {
	case []any:
		for _, item := range container {
			withoutProse(item)
		}
	case map[string]any:
		for name, member := range container {
			text, isText := withoutProse(member).(string)
			// A property may have one of these names too, and a mask in place of its schema.
			isProse := name == "description" || name == "title" || name == "default"
			if isProse && isText && !wholeMark.MatchString(text) || name == "examples" {
				delete(container, name)
			}
		}
	}
	return value
}

// example returns the call's own arguments, short enough to show.
func (c *Call) example() string {
	const maxExample = 400
	return shorten(string(bytes.ToValidUTF8(rawjson.Minimal(c.argumentsFor(nil)), []byte("\uFFFD"))), maxExample)
}
