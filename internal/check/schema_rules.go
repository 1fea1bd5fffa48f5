package check

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/xmcpheader"
)

var (
	argumentName    = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
	networkAddress  = regexp.MustCompile(`^https?://`)
	unicodeProperty = regexp.MustCompile(`(^|[^\\])(\\\\)*\\[pP]\{`)
	lookaround      = regexp.MustCompile(`(^|[^\\])(\\\\)*\(\?<?[=!]`)
)

// schemaRules are about inputSchema and outputSchema. What only a provider's strict mode refuses has no rule, since nearly
// every healthy server would break it.
var schemaRules = []*rule{
	{
		name: "input_type", severity: Error, source: specification + "/schema",
		victim: losesAllTools + ", as the specification allows", mend: `Give it "type":"object", also if the tool takes no argument`,
		inTool: func(_ *Listing, t *tool) []string {
			if t.input.Raw == nil {
				return when(t.Raw != nil, "inputSchema is %s", typeOf(t.Get("inputSchema")))
			}
			return t.input.notAnObject()
		},
	},
	{
		name: "boolean_property", severity: Error, source: "https://github.com/modelcontextprotocol/inspector/issues/1005",
		victim: "Version 1 of the TypeScript SDK refuses the whole list of tools", mend: `Write {} for true, and {"not":{}} for false`,
		inTool: func(_ *Listing, t *tool) (places []string) {
			for _, s := range []*schema{t.input, t.output} {
				for _, m := range s.Object.Object("properties").Members {
					isBoolean := typeOf(m.Value) == "a boolean"
					places = append(places, when(isBoolean, "%s/properties/%.200s is just %s", s.member, m.Name, m.Value)...)
				}
			}
			return places
		},
	},
	{
		name: "root_combinator", severity: Error, source: "https://github.com/nspady/google-calendar-mcp/issues/39",
		victim: "OpenAI refuses the whole request, and so does the Anthropic API for oneOf, anyOf and allOf",
		mend:   "List all arguments under properties, and check their combination in the tool",
		inTool: func(_ *Listing, t *tool) (places []string) {
			for _, keyword := range []string{"oneOf", "anyOf", "allOf", "enum", "not"} {
				places = append(places, when(t.input.Has(keyword), "inputSchema has %s at its root", keyword)...)
			}
			return places
		},
	},
	{
		name: "argument_name", severity: Error, source: claudeCode,
		victim: "The Anthropic API refuses the request, and Claude Code drops the tool",
		mend:   "Use 1 to 64 ASCII letters, digits, dots, _ and -",
		inTool: func(_ *Listing, t *tool) (places []string) {
			for _, m := range t.input.Object.Object("properties").Members {
				name := string(m.Name)
				places = append(places, when(!argumentName.MatchString(name), "inputSchema/properties has the name %s", quote(name))...)
			}
			return places
		},
	},
	{
		name: "invalid_schema", severity: Error, source: claudeCode,
		victim: "That is not valid in JSON Schema 2020-12, so the Anthropic API refuses the request",
		mend:   "Correct the keyword. Tuples use prefixItems, required is a list, and exclusiveMinimum is a number",
		inTool: func(l *Listing, t *tool) []string { return invalidAs(metaSchema2020(), l, t) },
	},
	{
		name: "invalid_draft_07", severity: Error,
		source: "https://github.com/microsoft/vscode/blob/0052d68/src/vs/workbench/contrib/mcp/common/mcpServer.ts",
		victim: "VS Code reads every schema as draft-07, and drops the tool", mend: "Write the keyword in a form that both dialects take",
		inTool: func(l *Listing, t *tool) []string {
			if len(invalidAs(metaSchema2020(), l, t)) > 0 {
				return nil
			}
			return invalidAs(metaSchema07(), l, t)
		},
	},
	{
		name: "array_without_items", severity: Error,
		source: "https://github.com/microsoft/vscode-copilot-chat/blob/31acd00/src/extension/tools/common/toolSchemaNormalizer.ts",
		victim: "OpenAI and VS Code fail the whole request", mend: `Add items. "items":{} allows anything`,
		inTool: inInput(func(n node) []string {
			types, _ := rawjson.ParseArray(n.Get("type"))
			isArray := slices.ContainsFunc(append(types, n.Get("type")), func(name []byte) bool { return rawjson.String(name) == "array" })
			return when(isArray && !n.Has("items"), "%.200s is an array without items", n.at)
		}),
	},
	{
		name: "required_undeclared", severity: Error, source: "https://github.com/moltis-org/moltis/issues/849",
		victim: "Gemini refuses the request", mend: "Declare it under properties, or take it out of required",
		inTool: inInput(undeclaredRequirements),
	},
	{
		name: "unresolved_ref", severity: Error, source: "https://github.com/google-gemini/gemini-cli/issues/13326",
		victim: "Gemini refuses the request", mend: "Put the definition in this schema's $defs, or write it in place",
		inTool: func(_ *Listing, t *tool) []string { return t.input.unresolvedRefs() },
	},
	{
		name: "unicode_pattern", severity: Error, source: "https://github.com/langfuse/langfuse/issues/14770",
		victim: "OpenAI and Vertex refuse the request", mend: "Use ranges of characters, or check the value in the tool",
		inTool: inInput(func(n node) []string {
			return when(unicodeProperty.MatchString(n.String("pattern")), `%.200s/pattern uses \p{…}`, n.at)
		}),
	},
	{
		name: "output_type", severity: Error, source: "https://github.com/opentokenz/mcpx/issues/28",
		victim: "Before 2026-07-28, " + losesAllTools, mend: `Wrap the result in an object, with "type":"object"`,
		inTool: func(l *Listing, t *tool) []string {
			if l.Modern || t.output.Raw == nil {
				return nil
			}
			return t.output.notAnObject()
		},
	},
	{
		name: "broken_output_schema", severity: Error, source: "https://github.com/anthropics/claude-code/issues/76040",
		victim: "TypeScript SDK clients lose the whole list of tools, or fail each call", mend: "Correct it, or remove outputSchema",
		inTool: func(_ *Listing, t *tool) []string {
			oldDialect := when(strings.Contains(t.output.String("$schema"), "draft-04"), "outputSchema/$schema is draft-04")
			return slices.Concat(t.output.unresolvedRefs(), t.output.brokenPatterns(), oldDialect)
		},
	},
	{
		name: "x_mcp_header", severity: Error, source: specification + "/basic/transports/streamable-http",
		victim: "The specification makes Streamable HTTP clients drop the tool", mend: "Correct or remove the annotation",
		inTool: func(_ *Listing, t *tool) []string {
			_, err := xmcpheader.Validate(t.input.Raw)
			bad, ok := errors.AsType[*xmcpheader.AnnotationError](err)
			if !ok {
				return nil
			}
			return when(true, "inputSchema%.200s has x-mcp-header %s, against this rule: %s", bad.Pointer, quote(bad.Value), bad.Rule)
		},
	},
	{
		name: "broken_pattern", severity: Warning, source: "https://json-schema.org/draft/2020-12/json-schema-validation#name-pattern",
		victim: "A client that validates arguments cannot compile the schema", mend: "Write it as JavaScript reads it",
		inTool: func(_ *Listing, t *tool) []string { return t.input.brokenPatterns() },
	},
	{
		name: "schema_size", severity: Warning,
		source: "https://github.com/openai/codex/blob/339e981/codex-rs/tools/src/json_schema/compaction.rs",
		victim: "Over 5,000, Codex strips descriptions, then $defs, then deep structure", mend: "Shorten the schema, or split the tool",
		inTool: func(_ *Listing, t *tool) []string {
			size := len(rawjson.Minimal(t.input.Raw))
			return when(size > 5000, "inputSchema has %d bytes", size)
		},
	},
	{
		name: "no_properties", severity: Warning, source: "https://github.com/openai/openai-agents-python/issues/449",
		victim: "OpenAI refuses the request, unless the client adds them", mend: `Add "properties":{}`,
		inTool: func(_ *Listing, t *tool) []string {
			return when(t.input.String("type") == "object" && !t.input.Has("properties"), "inputSchema has no properties")
		},
	},
	{
		name: "lookaround_pattern", severity: Warning, source: "https://github.com/cline/cline/pull/14019",
		victim: "OpenAI refuses that on some routes", mend: "Simplify the pattern, or check the value in the tool",
		inTool: inInput(func(n node) []string {
			return when(lookaround.MatchString(n.String("pattern")), "%.200s/pattern uses lookaround", n.at)
		}),
	},
	{
		name: "network_ref", severity: Warning, source: specification + "/basic",
		victim: "The specification tells clients not to fetch it, and to reject the schema", mend: "Copy the definition into $defs",
		inTool: func(_ *Listing, t *tool) []string { return append(t.input.networkRefs(), t.output.networkRefs()...) },
	},
	{
		// An SDK writes this into every tool, so it is said once.
		name: "output_draft_07", severity: Warning, source: "https://github.com/anthropics/claude-code/issues/86142",
		victim: "Claude's apps of August 2026, and betas of the TypeScript SDK 2, fail such calls",
		mend:   "Leave $schema out, or declare 2020-12",
		inListing: func(l *Listing) []string {
			n := 0
			for _, t := range l.tools {
				if strings.Contains(t.output.String("$schema"), "draft-07") {
					n++
				}
			}
			return when(n > 0, "outputSchema/$schema is draft-07 in %d of the tools", n)
		},
	},
}

// inInput applies a rule to each subschema of inputSchema.
func inInput(find func(node) []string) func(*Listing, *tool) []string {
	return func(_ *Listing, t *tool) (places []string) {
		for _, n := range t.input.nodes {
			places = append(places, find(n)...)
		}
		return places
	}
}

func (s *schema) notAnObject() []string {
	if !s.Has("type") {
		return when(true, "%s has no type", s.member)
	}
	return when(s.String("type") != "object", "%s/type is %.200s", s.member, rawjson.Compact(s.Get("type")))
}

// inPlace matches the place of a subschema that adds to its parent, which may well declare the property.
var inPlace = regexp.MustCompile(`/((allOf|anyOf|oneOf)/\d+|not|if|then|else|(dependentSchemas|dependencies)/[^/]*)$`)

func undeclaredRequirements(n node) (places []string) {
	if inPlace.MatchString(n.at) && (!n.Has("type") || !n.Has("properties")) || n.Has("$ref") || n.Has("allOf") {
		return nil
	}
	declared := map[string]bool{}
	for _, m := range n.Object.Object("properties").Members {
		declared[string(m.Name)] = true
	}
	required, _ := rawjson.ParseArray(n.Get("required"))
	for _, raw := range required {
		name := rawjson.Text(raw)
		places = append(places, when(!declared[name], "%.200s/required names %s, which is not among its properties", n.at, quote(name))...)
	}
	return places
}

// hasIDs reports whether references may be relative to something other than the root.
func (s *schema) hasIDs() bool {
	return slices.ContainsFunc(s.nodes, func(n node) bool { return n.Has("$id") || n.Has("$anchor") || n.Has("$dynamicAnchor") })
}

func (s *schema) unresolvedRefs() (places []string) {
	if s.hasIDs() {
		err := s.compile()
		_, noPointer := errors.AsType[*jsonschema.JSONPointerNotFoundError](err)
		_, noAnchor := errors.AsType[*jsonschema.AnchorNotFoundError](err)
		return when(noPointer || noAnchor, "%s has a $ref that leads nowhere: %s", s.member, compileFailure(err))
	}
	document, _ := decode(s.Raw) // what is no JSON has no nodes
	for _, n := range s.nodes {
		ref := n.String("$ref")
		if ref == "" || ref == "#" || networkAddress.MatchString(ref) {
			continue
		}
		pointer, _ := url.PathUnescape(ref)
		path := slices.Collect(jsontext.Pointer("/" + pointer).Tokens())
		_, found := lookUp(document, path[1:])
		places = append(places, when(path[0] != "#" || !found, "%.200s/$ref is %s, which leads nowhere", n.at, quote(ref))...)
	}
	return places
}

func (s *schema) networkRefs() (places []string) {
	if s.hasIDs() && s.compile() == nil {
		return nil
	}
	for _, n := range s.nodes {
		places = append(places, when(networkAddress.MatchString(n.String("$ref")), "%.200s/$ref is %s", n.at, quote(n.String("$ref")))...)
	}
	return places
}

func (s *schema) brokenPatterns() (places []string) {
	for _, n := range s.nodes {
		// JavaScript knows more Unicode properties than we do.
		if source := n.String("pattern"); source != "" && !unicodeProperty.MatchString(source) {
			places = append(places, when(compilePattern(source).broken(), "%.200s/pattern is not a regular expression", n.at)...)
		}
	}
	return places
}

// compileFailure words why a schema cannot be compiled.
func compileFailure(err error) string {
	if _, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return "it is not valid in its own dialect"
	}
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return "it refers to " + quote(strings.TrimPrefix(load.URL, "https://tool.invalid/")) + ", which is not fetched"
	}
	return shorten(strings.ReplaceAll(fmt.Sprint(err), schemaURL, ""), maxQuoted)
}

var (
	metaSchema2020 = sync.OnceValue(func() *jsonschema.Schema { return newCompiler().MustCompile(jsonschema.Draft2020.String()) })
	metaSchema07   = sync.OnceValue(func() *jsonschema.Schema { return newCompiler().MustCompile(jsonschema.Draft7.String()) })
)

// invalidAs returns the places at which inputSchema breaks a meta-schema.
func invalidAs(meta *jsonschema.Schema, l *Listing, t *tool) (places []string) {
	document, err := decode(t.input.Raw)
	if err != nil || t.input.tooLarge {
		return nil
	}
	refusal, refused := errors.AsType[*jsonschema.ValidationError](meta.Validate(document))
	if !refused {
		return nil
	}
	// One mistake is one problem, and member_type has reported these.
	mistyped := strings.Join(mistypedMembers(l, t), "\n")
	for _, leaf := range leaves(refusal) {
		at := "inputSchema/" + strings.Join(leaf.InstanceLocation, "/")
		if _, isFormat := leaf.ErrorKind.(*kind.Format); isFormat || strings.Contains(mistyped, at+" is ") {
			continue
		}
		value, _ := lookUp(document, leaf.InstanceLocation)
		places = append(places, fmt.Sprintf("%.200s is %s", at, encode(value)))
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// leaves returns the errors that have no causes. Of the branches of an anyOf, those that got furthest tell the most.
func leaves(e *jsonschema.ValidationError) (found []*jsonschema.ValidationError) {
	if len(e.Causes) == 0 {
		return []*jsonschema.ValidationError{e}
	}
	deepest := 0
	for _, cause := range e.Causes {
		for _, leaf := range leaves(cause) {
			found, deepest = append(found, leaf), max(deepest, len(leaf.InstanceLocation))
		}
	}
	if _, isAnyOf := e.ErrorKind.(*kind.AnyOf); isAnyOf {
		found = slices.DeleteFunc(found, func(leaf *jsonschema.ValidationError) bool { return len(leaf.InstanceLocation) < deepest })
	}
	return found
}
