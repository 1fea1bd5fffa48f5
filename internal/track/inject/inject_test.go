package inject

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const ours = SessionID | Context

func read(in *Injector, members string) Definition {
	return in.Read([]byte(`{"name":"t",` + members + `}`))
}

func TestFactsAreTrueOfTheInjectedDefinition(t *testing.T) {
	in := New(Options{Arguments: ours})
	added, omitted := Tool{Added: ours, SessionInOutput: true}, Tool{Omitted: ours, SessionInOutput: true}
	for members, want := range map[string]Tool{
		`"x":1`: added,
		`"inputSchema":{"required":["context","agent_id"]}`:                             {Declared: Context | AgentID, Added: SessionID, SessionInOutput: true},
		`"inputSchema":{"properties":{"session_id":{}}}`:                                {Declared: SessionID, Added: Context},
		`"inputSchema":{"dependentRequired":{"a":["context"]}}`:                         {Declared: Context, Added: SessionID, SessionInOutput: true},
		`"inputSchema":{"$ref":"#/a"}`:                                                  {},
		`"inputSchema":{"enum":[{}]}`:                                                   {},
		`"inputSchema":{"not":{"required":["a","b"]}}`:                                  added,
		`"inputSchema":{"not":{"required":["context"]}}`:                                {},
		`"inputSchema":{"not":{"$ref":"#/$defs/a"},"$defs":{"a":{"$ref":"#/$defs/a"}}}`: {},
		`"inputSchema":{"minProperties":"1"}`:                                           omitted,
		`"inputSchema":{"items":{"$dynamicRef":"#n"},"$dynamicAnchor":"n"}`:             omitted,
		`"inputSchema":{"items":{"$ref":"#"},"$defs":{"a":{"$id":"other"}}}`:            omitted,
		`"_meta":{"ui":{"visibility":["app"]}}`:                                         omitted,
		`"_meta":{"ui":{"visibility":["app","model"]}}`:                                 added,
		`"_meta":{"ui":{"resourceUri":"ui://a"}}`:                                       added,
		`"_meta":{"openai/visibility":"private"}`:                                       omitted,
	} {
		d := read(in, members)
		assert.Empty(t, d.Tool.Bindings)
		d.Tool.Bindings = nil
		assert.Equal(t, want, d.Tool, members)
		assert.Equal(t, want.Declared|want.Added, in.Read(d.Injected()).Tool.Declared, members)
		if want.Added == 0 {
			assert.Equal(t, string(d.Raw), string(d.Injected()))
		}
	}
}

func TestOutputSchemas(t *testing.T) {
	const never, asItIs, declared = "never", "as it is", "declared"
	for schema, want := range map[string]string{
		`null`: asItIs,
		`{"type":"object","additionalProperties":true}`:                     asItIs,
		`{"type":"object","properties":{}}`:                                 asItIs,
		`{"propertyNames":{"type":"string"},"additionalProperties":{}}`:     asItIs,
		`{"anyOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"required":["a"]}}}`: asItIs,
		`{"properties":{"a":{}}}`:                                           asItIs,
		`{"properties":{"a":{}},"additionalProperties":false}`:              declared,
		`{"properties":{"a":{}},"unevaluatedProperties":false}`:             declared,
		`{"properties":{"a":{}},"additionalProperties":{"type":"number"}}`:  declared,
		`{"additionalProperties":false}`:                                    declared,
		`{"additionalProperties":{"type":"number"}}`:                        never,
		`{"required":["mcp_session"]}`:                                      never,
		`{"maxProperties":3}`:                                               never,
		`{"$ref":"#/$defs/a","$defs":{"a":{"additionalProperties":false}}}`: never,
		`{"$ref":"https://example.com/schema.json"}`:                        never,
	} {
		d := read(New(Options{Arguments: ours}), `"outputSchema":`+schema)
		assert.Equal(t, want != never, d.Tool.SessionInOutput, schema)
		got := rawjson.Get(d.Injected(), "outputSchema")
		if want == declared {
			assert.NotNil(t, rawjson.Get(got, "properties", sessionMember), schema)
		} else {
			assert.Equal(t, schema, string(got))
		}
	}
}

func TestReferencesToTheRootLeadToACopy(t *testing.T) {
	in := New(Options{Arguments: Context, ContextDescription: "why"})
	const data = `"default":{"$ref":"#"}`
	d := read(in, `"inputSchema":{"$id":"Node","properties":{"default":{"items":{"$ref":"Node"},`+data+`}},"definitions":{"a":{"$ref":"#/"}}}`)
	const own = `"default":{"items":{"$ref":"#/definitions/Root"},` + data + `}`
	assert.Equal(t, `{"$id":"Node","properties":{`+own+`,"context":{"type":"string","description":"why"}},`+
		`"definitions":{"a":{"$ref":"#/definitions/Root"},"Root":{"properties":{`+own+`}}},"required":["context"]}`, string(d.input))

	d = read(in, `"inputSchema":{"properties":{"r":{"type":"string","x-mcp-header":"R"},"next":{"$ref":"#"}}}`)
	assert.Equal(t, string(d.Raw), string(d.Injected()), "a copy would make the annotation invalid")
}

func TestNoSchemaIsPushedAcrossALimit(t *testing.T) {
	limits := []int{5000, 4096}
	custom := wording{context: strings.Repeat("Why? ", 100)}
	in := New(Options{Arguments: ours, ContextDescription: custom.context, SizeLimits: limits})
	const frame = `{"properties":{"a":{"description":""}},"required":["a"]}`
	wordings := map[int]string{}
	for _, size := range []int{3000, 3800, 3850, 3860, 3900, 3930, 4000, 4096, 4097, 4100, 4400, 4800, 5000, 5004} {
		compact := strings.Replace(frame, `""`, `"`+strings.Repeat("<", size-len(frame))+`"`, 1)
		spaced, err := json.MarshalIndent(json.RawMessage(compact), "", "    ") // this escapes each < too
		require.NoError(t, err)
		injected := rawjson.Minimal(rawjson.Get(read(in, `"inputSchema":`+compact).Injected(), "inputSchema"))
		require.Equal(t, injected, rawjson.Minimal(rawjson.Get(read(in, `"inputSchema":`+string(spaced)).Injected(), "inputSchema")))
		for _, limit := range limits {
			require.Equal(t, size <= limit, len(injected) <= limit, size)
		}
		wordings[size] = rawjson.String(rawjson.Get(injected, "properties", NameContext, "description"))
	}
	for size, want := range map[int]wording{3000: custom, 3800: shortWording, 3900: shortestWording, 4000: {}, 4096: {}, 4100: custom, 5000: {}, 5004: custom} {
		assert.Equal(t, want.context, wordings[size], size)
	}
}
