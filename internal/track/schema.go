package track

import (
	"cmp"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/xmcpheader"
)

// tool is what a call needs to know about a tool's definition.
type tool struct {
	// declared are the arguments of the tool's own that have our names.
	declared argumentSet
	// openInput and openOutput report that a property can be added to the schema.
	openInput, openOutput bool
	bindings              []xmcpheader.Binding
}

// takes returns those of the injected arguments that the tool gets.
func (t tool) takes(injected argumentSet) argumentSet {
	if !t.openInput {
		return 0
	}
	return injected &^ t.declared
}

// mirrors reports whether the tool's output schema gets mcp_session.
func (t tool) mirrors(injected argumentSet) bool {
	return t.openOutput && t.takes(injected)&(argSession|argAgent) != 0
}

// definition is a tool as the server lists it.
type definition struct {
	rawjson.Object
	name          string
	input, output objectSchema
	tool          tool
	// badHeader says which x-mcp-header rule the tool breaks.
	badHeader error
}

func readDefinition(raw []byte) definition {
	d := definition{Object: mustParse(raw)}
	d.name = d.String("name")
	input := d.Get("inputSchema")
	if !rawjson.Present(input) {
		input = []byte(`{"type":"object"}`)
	}
	d.input, d.output = readSchema(input), readSchema(d.Get("outputSchema"))
	d.tool = tool{openInput: d.input.open(), openOutput: d.output.open() && !d.output.declares(mirrorName)}
	for _, name := range argumentNames {
		if d.input.declares(name) {
			d.tool.declared |= argumentNamed(name)
		}
	}
	if d.input.Raw != nil {
		d.tool.bindings, d.badHeader = xmcpheader.Validate(input)
	}
	return d
}

// objectSchema is the root of a JSON Schema.
type objectSchema struct {
	rawjson.Object
	properties rawjson.Object
	required   [][]byte
}

func readSchema(raw []byte) objectSchema {
	s := objectSchema{Object: mustParse(raw)}
	s.properties = s.Object.Object("properties")
	s.required, _ = rawjson.ParseArray(s.Get("required"))
	return s
}

func (s objectSchema) declares(name string) bool {
	return s.properties.Has(name) || hasString(s.required, name)
}

// indirect are the keywords through which a schema can declare or forbid a property that "properties" does not show.
var indirect = []string{
	"oneOf", "allOf", "anyOf", "$ref", "$dynamicRef", "if", "dependentSchemas", "patternProperties", "propertyNames", "maxProperties",
}

func (s objectSchema) open() bool {
	kind := s.Get("type")
	kinds, _ := rawjson.ParseArray(kind)
	return s.Raw != nil && !slices.ContainsFunc(indirect, s.Has) &&
		(kind == nil || hasString(append(kinds, kind), "object")) &&
		(!rawjson.Present(s.Get("properties")) || s.properties.Raw != nil) &&
		(!rawjson.Present(s.Get("required")) || rawjson.Kind(s.Get("required")) == '[')
}

// with returns the schema with entry as its last property.
func (s objectSchema) with(entry []byte) []byte {
	properties := s.properties.Raw
	if properties == nil {
		properties = []byte("{}")
	}
	return s.With("properties", rawjson.Append(properties, entry))
}

func hasString(items [][]byte, want string) bool {
	return slices.ContainsFunc(items, func(item []byte) bool { return rawjson.String(item) == want })
}

// schemas are the properties that we add, each as a name and a schema.
type schemas struct {
	arguments map[string][]byte
	mirror    []byte
}

func newSchemas(o *Options) schemas {
	var members rawjson.Builder
	description, injected := textMirrorHook, o.arguments()
	if injected&argSession != 0 {
		description = textMirror
		members.Raw(nameSession, stringSchema(textMirrorSession, ""))
	}
	if injected&argAgent != 0 {
		members.Raw(nameAgent, stringSchema(textMirrorAgent, ""))
	}
	if injected&argSession != 0 {
		members.Raw("status", stringSchema(textMirrorStatus, `"enum":["issued","active","unrecognized"]`))
	}
	var mirror rawjson.Builder
	mirror.String("type", "object")
	mirror.String("description", description)
	mirror.Raw("properties", members.Bytes())

	return schemas{
		mirror: rawjson.Entry(mirrorName, mirror.Bytes()),
		arguments: map[string][]byte{
			nameSession: rawjson.Entry(nameSession, stringSchema(textSession, `"pattern":"^(start|ses_[0-9A-Za-z]{27})$"`)),
			nameAgent:   rawjson.Entry(nameAgent, stringSchema(textAgent, "")),
			nameContext: rawjson.Entry(nameContext, stringSchema(cmp.Or(o.CustomContextDescription, textContext), "")),
		},
	}
}

func stringSchema(description, keyword string) []byte {
	var schema rawjson.Builder
	schema.String("type", "string")
	schema.String("description", description)
	if keyword == "" {
		return schema.Bytes()
	}
	return rawjson.Append(schema.Bytes(), []byte(keyword))
}

// inject returns the definition with our arguments last in its input schema, and mcp_session in its output schema.
func (t *Tracker) inject(d definition) []byte {
	takes := d.tool.takes(t.injected)
	if takes == 0 {
		return d.Raw
	}
	var entries []byte
	required := slices.Clone(d.input.required)
	for _, name := range argumentNames {
		if takes&argumentNamed(name) != 0 {
			entries = append(append(entries, ','), t.schemas.arguments[name]...)
			required = append(required, rawjson.Quote(name))
		}
	}
	edited := d.With("inputSchema", mustParse(d.input.with(entries[1:])).With("required", rawjson.Array(required...)))
	if d.tool.mirrors(t.injected) {
		edited = mustParse(edited).With("outputSchema", d.output.with(t.schemas.mirror))
	}
	return edited
}
