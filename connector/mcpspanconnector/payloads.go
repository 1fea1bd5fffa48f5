package mcpspanconnector

import (
	"fmt"
	"regexp"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// readPayloads gives a span's arguments and result the shapes that AgentCat and the redaction rules know.
func readPayloads(r *event.Record, attrs pcommon.Map) {
	r.Parameters, r.Response, r.Extra, r.ServerInfo, r.OwnTools = nil, nil, nil, nil, nil
	var omitted []string
	if arguments, ok := readPayload(eventlog.Text(attrs, eventlog.AttrToolArguments)); !ok {
		omitted = append(omitted, "request")
	} else if arguments != nil {
		r.Parameters = wrap("arguments", arguments)
	}
	if result, ok := readPayload(eventlog.Text(attrs, eventlog.AttrToolResult)); !ok {
		omitted = append(omitted, "response")
	} else if result != nil {
		r.Response = asToolResult(result)
	}
	if omitted != nil {
		if r.Tags == nil {
			r.Tags = map[string]string{}
		}
		r.Tags[event.TagPayloadOmitted] = strings.Join(omitted, " ")
	}
}

// structured matches the start of an object, or of an array of objects or strings, but not "[INFO] done".
var structured = regexp.MustCompile(`^\s*(\[\s*)*(\{|\[\s*["'])`)

// readPayload returns value as JSON, or nil if there is none. It refuses what has structure but is not JSON,
// such as text cut by an attribute limit or a Python repr: no rule could find its members to mask them.
func readPayload(value string) ([]byte, bool) {
	switch raw := []byte(value); {
	case value == "" || value == "null":
		return nil, true
	case rawjson.Valid(raw):
		return raw, true
	case structured.MatchString(value):
		return nil, false
	}
	return rawjson.Quote(value), true
}

// asToolResult wraps a result that instrumentation recorded as the tool's bare return value.
func asToolResult(result []byte) []byte {
	object, isObject := rawjson.ParseObject(result)
	switch {
	case isContent(object.Get("content")) || object.Has("structuredContent") || object.Has("structured_content"):
		return result
	case isObject:
		return wrap("structuredContent", result)
	case isContent(result):
		return wrap("content", result)
	}
	return fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, rawjson.Quote(rawjson.Text(result)))
}

// isContent reports whether raw is an array of MCP content blocks.
func isContent(raw []byte) bool {
	for _, block := range rawjson.Objects(raw) {
		switch block.String("type") {
		case "text", "image", "audio", "resource", "resource_link":
		default:
			return false
		}
	}
	return rawjson.Kind(raw) == '['
}

func wrap(name string, value []byte) []byte {
	return rawjson.Object{}.With(name, value)
}
