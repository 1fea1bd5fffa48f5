package redact

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/payload"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// The aliases that hide where each SDK puts a tool's input and output.
const (
	aliasArguments = "arguments"
	aliasResult    = "result"
)

// The fields that rules treat in a way of their own.
const (
	fieldParameters = "parameters"
	fieldIntent     = "user_intent"
	fieldTags       = "tags"
)

// pathRoots are what a rule's path may start with.
var pathRoots = func() []string {
	roots := []string{aliasArguments, aliasResult}
	for _, f := range bodyPayloads {
		if f.Class != event.ClassMembers {
			roots = append(roots, f.Name)
		}
	}
	return append(roots, fieldIntent, fieldTags)
}()

// target is one path of a rule.
type target struct {
	text   string
	root   string
	rest   payload.Path
	action payload.Action
}

func parseTarget(text string, action payload.Action) (target, error) {
	path, err := payload.ParsePath(text)
	if err != nil {
		return target{}, err
	}
	t := target{text: text, root: path[0].Name, rest: path[1:], action: action}
	switch {
	case !slices.Contains(pathRoots, t.root):
		return t, errors.New("start the path with one of " + strings.Join(pathRoots, ", "))
	case t.root == fieldIntent && len(t.rest) > 0:
		return t, errors.New("the intent is one text: write user_intent alone")
	case t.root == fieldTags && len(t.rest) > 1:
		// Tags are flat, and their keys often have dots.
		t.rest = payload.Path{{Name: strings.ReplaceAll(strings.TrimPrefix(text, fieldTags+"."), `\.`, ".")}}
	}
	return t, nil
}

func mustParsePaths(texts ...string) []payload.Path {
	paths := make([]payload.Path, len(texts))
	for i, text := range texts {
		var err error
		if paths[i], err = payload.ParsePath(text); err != nil {
			panic(err)
		}
	}
	return paths
}

var (
	// argumentCopies are in the parameters of the TypeScript SDK and the gateway, of a bare request, and of Python and Go.
	argumentCopies = mustParsePaths("request.params.arguments", "params.arguments", "arguments")
	// resultCopies are in the response. Python's servers wrap an output that is no object in "result".
	resultCopies = mustParsePaths("structuredContent", "structured_content", "structuredContent.result", "structured_content.result",
		"content.*.text", "content.*.resource.text", "contents.*.text", "messages.*.content.text", "messages.*.content.resource.text")
	// resultEchoes are in the error that is made from a failed result.
	resultEchoes = mustParsePaths("message", "stack", "chained_errors.*.message", "chained_errors.*.stack")
	// wholeResult is all that a tool says in a response. What is left is still a result.
	wholeResult = []payload.Path{
		{{Any: true, Except: []string{"content", "isError", "is_error", "resultType"}}},
		{{Name: "content"}, {Any: true}, {Any: true, Except: []string{"type"}}},
	}
	intentArgument = payload.Path{{Name: "context"}}
	itself         = []payload.Path{nil}
)

// ApplyRules removes and masks what the rules name, and reports whether that changed the event.
func (p *Pass) ApplyRules(rules []*Rule, r *event.Record) (changed bool) {
	for _, rule := range rules {
		for i := range rule.targets {
			t := &rule.targets[i]
			outcome := p.applyTarget(*t, r)
			if outcome != payload.NotFound && !slices.Contains(p.found, t) {
				p.found = append(p.found, t)
			}
			if outcome == payload.Changed {
				p.payloads.Add(t.text, scan.Rule)
				changed = true
			}
		}
	}
	return changed
}

// Found reports whether the rule's path with that index, among its Paths, led to a value in this pass.
func (p *Pass) Found(rule *Rule, path int) bool { return slices.Contains(p.found, &rule.targets[path]) }

func (p *Pass) applyTarget(t target, r *event.Record) payload.Outcome {
	switch t.root {
	case aliasArguments:
		return p.edit(&r.Parameters, argumentCopies, t.rest, t.action)
	case aliasResult:
		return p.editResult(t, r)
	case fieldTags:
		return p.editTags(t, r)
	case fieldIntent:
		if r.UserIntent == "" {
			return payload.NotFound
		}
		// The intent is a copy of an argument.
		return max(p.editText(&r.UserIntent, t.action), p.edit(&r.Parameters, argumentCopies, intentArgument, t.action))
	}
	return p.edit(payloadNamed(t.root).Of(r), itself, t.rest, t.action)
}

// edit applies the action at path, below each of the places.
func (p *Pass) edit(raw *json.RawMessage, places []payload.Path, path payload.Path, action payload.Action) (outcome payload.Outcome) {
	for _, place := range places {
		var here payload.Outcome
		*raw, here = payload.Edit(p.scanner, *raw, slices.Concat(place, path), action)
		outcome = max(outcome, here)
	}
	return outcome
}

func (p *Pass) editResult(t target, r *event.Record) payload.Outcome {
	places, errorAction := resultCopies, t.action
	switch isResult := IsToolResult(r.Response); {
	case len(t.rest) > 0 && !isResult:
		// Spans and custom events may hold the output itself.
		places = slices.Concat(places, itself)
	case len(t.rest) > 0:
	case t.action == payload.Mask && isResult:
		places = wholeResult
	default:
		places, errorAction = itself, payload.Mask // an error needs a message
	}
	inResponse := p.edit(&r.Response, places, t.rest, t.action)
	if r.StatusCode != "" {
		return inResponse // a JSON-RPC error, which is made from no result
	}
	echoes := resultEchoes
	if rawjson.Kind(r.Error) == '"' {
		echoes = itself
	}
	return max(inResponse, p.edit(&r.Error, echoes, t.rest, errorAction))
}

// IsToolResult reports whether a response has the shape that MCP gives a tool's result.
// See https://modelcontextprotocol.io/specification/2025-11-25/server/tools#tool-result.
func IsToolResult(response []byte) bool {
	result, _ := rawjson.ParseObject(response)
	if !result.Has("content") {
		return result.Has("structuredContent") || result.Has("structured_content")
	}
	content := result.Get("content")
	return rawjson.Kind(content) == '[' &&
		!slices.ContainsFunc(rawjson.Objects(content), func(block rawjson.Object) bool { return !block.Has("type") })
}

func (p *Pass) editTags(t target, r *event.Record) (outcome payload.Outcome) {
	for key, value := range r.Tags {
		// Without its source, a session that must not be derived would be derived by the next collector.
		if len(t.rest) > 0 && !t.rest[0].Selects(key) || key == event.TagSessionSource && isSessionSource(value) {
			continue
		}
		outcome = max(outcome, p.editText(&value, t.action))
		if r.Tags[key] = value; t.action == payload.Remove {
			delete(r.Tags, key)
		}
	}
	return outcome
}

func (p *Pass) editText(text *string, action payload.Action) payload.Outcome {
	switch {
	case *text == "", action == payload.Mask && scan.IsMask([]byte(*text)):
		return payload.Found
	case action == payload.Remove:
		*text = ""
	default:
		*text = p.scanner.Mask(scan.Rule, []byte(*text))
	}
	return payload.Changed
}
