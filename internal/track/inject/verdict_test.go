package inject

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// generator makes small schemas and values over a few names, so that both verdicts are common.
type generator struct {
	*rand.Rand
	// toRoot are the references that lead to the root of the schema at hand.
	toRoot []string
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) sometimes(oneIn int, members *[]string, choices ...string) {
	if g.IntN(oneIn) == 0 {
		*members = append(*members, g.pick(choices...))
	}
}

func (g *generator) subschema() string {
	root := "{" + g.pick(g.toRoot...) + "}"
	return g.pick(`{"type":"string"}`, `{"type":"integer"}`, `true`, root, `{"items":`+root+`}`, `{"additionalProperties":`+root+`}`,
		`{"not":`+root+`}`, `{"oneOf":[`+root+`,{"required":["b"]}]}`, `{"$ref":"#/$defs/List"}`, `{"const":{"$ref":"#"}}`, `{"$anchor":"inner"}`)
}

func (g *generator) schema() string {
	g.toRoot = []string{`"$ref":"#"`, `"$ref":""`}
	members := []string{`"type":"object"`}
	switch g.IntN(8) {
	case 0:
		members = append(members, `"$id":"https://example.com/a/node.json"`)
		g.toRoot = []string{`"$ref":"https://example.com/a/node.json#"`, `"$ref":"node.json"`, `"$ref":"../a/node.json"`, `"$ref":"#"`}
	case 1:
		members, g.toRoot = append(members, `"$anchor":"node"`), []string{`"$ref":"#node"`, `"\u0024ref":"#n%6Fde"`}
	case 2:
		members, g.toRoot = append(members, `"$dynamicAnchor":"node"`), []string{`"$dynamicRef":"#node"`, `"$ref":"#node"`}
	case 3:
		members = append(members, `"$schema":"https://json-schema.org/draft/2019-09/schema","$recursiveAnchor":true`)
		g.toRoot = append(g.toRoot, `"$recursiveRef":"#"`)
	case 4:
		members, g.toRoot = append(members, `"$schema":"http://json-schema.org/draft-07/schema#","$id":"urn:x:node"`), []string{`"$ref":"urn:x:node"`, `"$ref":"#"`}
	}
	members = append(members, `"$defs":{"List":{"items":{`+g.pick(g.toRoot...)+`}},"Open":{"required":["a"]},"Closed":{"properties":{"a":{}},"additionalProperties":false}}`)
	own := strings.Replace(g.subschema(), "inner", "other", 1)
	if g.IntN(5) > 0 {
		members = append(members, `"properties":{"a":`+own+`,"default":`+g.subschema()+`}`)
	}
	g.sometimes(3, &members, `"required":["a"]`, `"required":[]`)
	g.sometimes(2, &members, `"additionalProperties":false`, `"additionalProperties":{"type":"integer"}`, `"additionalProperties":{}`,
		`"unevaluatedProperties":false`, `"unevaluatedProperties":{`+g.pick(g.toRoot...)+`}`)
	g.sometimes(4, &members, `"minProperties":1`, `"minProperties":2`, `"maxProperties":2`)
	g.sometimes(3, &members, `"not":{"required":["a","b"]}`, `"not":{"required":["context"]}`, `"not":{"maxProperties":0}`, `"not":{"$ref":"#/$defs/Closed"}`,
		`"not":{"$ref":"#/$defs/Open"}`, `"enum":[{},{"a":1}]`, `"const":{}`, `"dependentRequired":{"a":["b"]}`, `"dependentRequired":{"session_id":["b"]}`,
		`"dependencies":{"a":["context"]}`, `"dependencies":{"a":{"maxProperties":1}}`, `"dependencies":{"a":{"required":["b"]}}`,
		`"anyOf":[{"$ref":"#/$defs/Open"},{"required":["b"]}]`, `"oneOf":[{"$ref":"#/$defs/Closed"},{"required":["b"]}]`,
		`"propertyNames":{"maxLength":7}`, `"propertyNames":{"type":"string"}`, `"patternProperties":{"^[scm]":false}`, `"if":{"minProperties":2},"then":false`)
	g.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return "{" + strings.Join(members, g.pick(",", " ,\n")) + "}"
}

// object has our names only below the top, where they are the tool's business.
func (g *generator) object(depth int) map[string]any {
	names := []string{"a", "a", "b", "default"}
	if depth > 0 {
		names = append(names, NameContext)
	}
	object := map[string]any{}
	for range g.IntN(3) {
		object[names[g.IntN(len(names))]] = g.value(depth + 1)
	}
	return object
}

func (g *generator) value(depth int) any {
	switch kind := g.IntN(6); {
	case kind < 3 && depth < 4:
		return g.object(depth)
	case kind == 3 && depth < 4:
		return []any{g.object(depth)}
	}
	return []any{json.Number("1"), "text", map[string]any{"$ref": "#"}}[g.IntN(3)]
}

func compile(t *testing.T, schema []byte) *jsonschema.Schema {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(string(schema)))
	require.NoError(t, err, "%s", schema)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("https://example.com/tool.json", document))
	compiled, err := compiler.Compile("https://example.com/tool.json")
	require.NoError(t, err, "%s", schema)
	return compiled
}

func TestAValidatorGivesTheSameVerdict(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(14, 1))} //nolint:gosec // the test is seeded
	counts := map[string]int{}
	for range 600 {
		schema := g.schema()
		d := read(New(Options{Arguments: ours}), `"inputSchema":`+schema)
		injected := rawjson.Get(d.Injected(), "inputSchema")
		output, allowed := New(Options{Arguments: ours}).extendOutput([]byte(schema), true)
		before, after := compile(t, []byte(schema)), compile(t, injected)
		afterOutput := before
		if output != nil {
			afterOutput = compile(t, output)
		}
		for range 30 {
			value := g.object(0)
			valid := before.Validate(value) == nil

			arguments := maps.Clone(value)
			for _, name := range d.Tool.Added.names() {
				arguments[name] = NewSession
			}
			require.Equal(t, valid, after.Validate(arguments) == nil, "%s\n%s\n%v", schema, injected, arguments)
			if valid && d.Tool.Added != 0 && strings.Contains(string(injected), `"Root"`) {
				counts["valid, with a copy of the root"]++
			} else if d.Tool.Added != 0 && !valid {
				counts["invalid"]++
			}

			if valid {
				require.NoError(t, afterOutput.Validate(value), "%s\n%s\n%v", schema, output, value)
			}
			if valid && allowed {
				value[sessionMember] = map[string]any{NameSessionID: "ses_1", "status": "issued"}
				require.NoError(t, afterOutput.Validate(value), "%s\n%s\n%v", schema, output, value)
				counts["result"]++
			}
		}
	}
	for _, kind := range []string{"valid, with a copy of the root", "invalid", "result"} {
		assert.Greater(t, counts[kind], 1000, kind)
	}
}
