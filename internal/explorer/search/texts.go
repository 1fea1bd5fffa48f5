package search

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// Field is the part of an event that a text is in.
type Field string

// The fields with rules of their own. The others are in plainMembers.
const (
	Intent    Field = "intent"
	Error     Field = "error"
	Arguments Field = "arguments"
	Result    Field = "result"
)

// plainMembers are the members of an event that are searched whole.
var plainMembers = []struct {
	name  string
	field Field
}{
	{"resource_name", "name"},
	{"server_name", "server"},
	{"server_version", "version"},
	{"client_name", "client"},
	{"client_version", "client"},
	{"identify_actor_name", "user"},
	{"identify_actor_given_id", "user"},
	{"actor_id", "user"},
	{"identify_data", "user"},
	{"properties", "properties"},
	{"session_id", "session"},
	{"id", "id"},
}

// wrapping has the members of a message whose values are the protocol's, or bytes. A search for "text" or "gzip" must
// not find every call.
var wrapping = []string{
	"jsonrpc", "_meta", "extra", "requestState", "type", "mimeType", "mime_type", "role", "resultType", "isError", "is_error",
	"annotations", "blob",
}

// ownData has the members of a message within which the names too are the tool's own.
var ownData = []string{"arguments", "structuredContent", "structured_content"}

// texts yields each text of an event that a search reads, the most telling first. It is valid until the next.
func texts(body []byte) iter.Seq2[Field, []byte] {
	return func(yield func(Field, []byte) bool) {
		e, _ := rawjson.ParseObject(body)
		w := walker{yield: yield}
		w.value(Intent, e.Get("user_intent"))
		for _, name := range []string{"message", "type", "stack"} {
			w.value(Error, e.Object("error").Get(name))
		}
		eventType, params := e.String("event_type"), e.Get("parameters")
		if strings.HasPrefix(eventType, "mcp:") {
			if request := rawjson.Get(params, "request"); request != nil {
				params = rawjson.Get(request, "params")
			}
			if object, ok := rawjson.ParseObject(params); ok && e.Has("resource_name") {
				params = object.Without("name")
			}
			w.message(Arguments, params, maxWrapping)
			w.message(Result, e.Get("response"), maxWrapping)
		} else {
			w.value(Arguments, params)
			w.value(Result, e.Get("response"))
		}
		for _, m := range plainMembers {
			w.value(m.field, e.Get(m.name))
		}
		if eventType != agentcat.EventTypeToolCall {
			w.value("type", e.Get("event_type"))
		}
		for _, tag := range e.Object("tags").Members {
			if name := string(tag.Name); name == event.TagAgentID || !strings.HasPrefix(name, "agentcat_") {
				w.value("tag", tag.Value)
			}
		}
		w.value("id", e.Object("otelcol_agentcat").Get("call_id"))
		w.value("trace", e.Object("otelcol_agentcat").Get("traceparent"))
	}
}

// walker yields texts until it is told to stop.
type walker struct {
	yield   func(Field, []byte) bool
	stopped bool
	// text and inner are buffers.
	text, inner []byte
}

// maxWrapping is deeper than any text lies in the protocol's own objects. It keeps the cost of a deep result linear.
const maxWrapping = 6

// message yields the values in a part of an MCP message, without the protocol's own words.
func (w *walker) message(field Field, raw []byte, depth int) {
	switch kind := rawjson.Kind(raw); {
	case w.stopped:
	case kind == '[' && depth > 0:
		items, _ := rawjson.ParseArray(raw)
		for _, item := range items {
			w.message(field, item, depth-1)
		}
	case kind == '{' && depth > 0:
		object, _ := rawjson.ParseObject(raw)
		isMedia := object.Has("mimeType") || object.Has("mime_type")
		for _, m := range object.Members {
			switch name := string(m.Name); {
			case slices.Contains(ownData, name):
				w.value(field, m.Value)
			case !slices.Contains(wrapping, name) && (name != "data" || !isMedia):
				w.message(field, m.Value, depth-1)
			}
		}
	default:
		w.value(field, raw)
	}
}

// value yields a string's text, or any other value as JSON, in which a match shows the name that it stands under.
func (w *walker) value(field Field, raw []byte) {
	if w.stopped || !rawjson.Present(raw) {
		return
	}
	text, isString := raw, rawjson.Kind(raw) == '"'
	if isString {
		text = raw[1 : len(raw)-1]
	}
	w.text = rawjson.AppendUnescaped(w.text[:0], text)
	text = w.text
	// Many tools return JSON as text, which has escapes of its own.
	if inside := bytes.TrimLeft(text, "[{ \t\r\n"); isString && len(inside) < len(text) && bytes.HasPrefix(inside, []byte(`"`)) {
		w.inner = rawjson.AppendUnescaped(w.inner[:0], text)
		text = w.inner
	}
	w.stopped = !w.yield(field, text)
}
