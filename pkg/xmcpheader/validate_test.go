package xmcpheader_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/pkg/xmcpheader"
)

// annotated is a property that may be mirrored, wherever it is reachable.
const annotated = `{"type":"string","x-mcp-header":"A"}`

func property(schema string) string { return `{"type":"object","properties":{"p":` + schema + `}}` }

func describe(bindings []xmcpheader.Binding) (lines []string) {
	for _, b := range bindings {
		lines = append(lines, fmt.Sprintf("%s %s %s", b.Header(), strings.Join(b.Path(), "."), b.Type()))
	}
	return lines
}

func TestValidateAccepts(t *testing.T) {
	for name, tc := range map[string]struct {
		schema string
		want   []string
	}{
		"absent schema":  {``, nil},
		"null":           {`null`, nil},
		"boolean schema": {property(`true`), nil},
		"order of the text, nested, type last": {
			`{"properties":{"z":{"x-mcp-header":"Z","type":"boolean"},"o":{"properties":{"n":{"type":"integer","x-mcp-header":"n"}}}}}`,
			[]string{"Mcp-Param-Z z boolean", "Mcp-Param-n o.n integer"},
		},
		"every token character": {
			property("{\"type\":\"string\",\"x-mcp-header\":\"!#$%&'*+-.^_`|~09azAZ\"}"), []string{"Mcp-Param-!#$%&'*+-.^_`|~09azAZ p string"},
		},
		"escaped keys": {`{"\u0070roperties":{"\u00e9":{"type":"string","x-mcp-heade\u0072":"A"}}}`, []string{"Mcp-Param-A é string"}},
		"properties named like keywords": {
			`{"properties":{"x-mcp-header":{"type":"string"},"items":{"properties":{"default":` + annotated + `}}}}`,
			[]string{"Mcp-Param-A items.default string"},
		},
		"definitions named x-mcp-header": {`{"$defs":{"x-mcp-header":{}},"patternProperties":{"x-mcp-header":{}},"dependentRequired":{"x-mcp-header":["a"]}}`, nil},
		"instance data":                  {property(`{"default":` + annotated + `,"const":` + annotated + `,"enum":[` + annotated + `],"examples":[` + annotated + `]}`), nil},
		"$ref is not followed":           {`{"properties":{"p":` + annotated + `,"q":{"$ref":"#/properties/p"},"r":{"$ref":"#"}}}`, []string{"Mcp-Param-A p string"}},
		"repeated annotation":            {property(`{"type":"string","x-mcp-header":"","x-mcp-header":"B"}`), []string{"Mcp-Param-B p string"}},
		"repeated property":              {`{"properties":{"p":` + annotated + `,"p":{},"p":{},"q":` + annotated + `}}`, []string{"Mcp-Param-A q string"}},
		"repeats within a repeat":        {`{"properties":{"p":` + annotated + `,"p":` + annotated + `},"properties":{}}`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			bindings, err := xmcpheader.Validate([]byte(tc.schema))
			require.NoError(t, err)
			assert.Equal(t, tc.want, describe(bindings))
		})
	}
}

func refusal(t *testing.T, schema string) xmcpheader.AnnotationError {
	t.Helper()
	bindings, err := xmcpheader.Validate([]byte(schema))
	assert.Nil(t, bindings)
	var refused *xmcpheader.AnnotationError
	require.ErrorAs(t, err, &refused, schema)
	return *refused
}

func TestValidateChecksTheName(t *testing.T) {
	for name, rule := range map[string]xmcpheader.Rule{
		`""`: xmcpheader.RuleNonEmpty, `null`: xmcpheader.RuleNonEmpty, `7`: xmcpheader.RuleNonEmpty,
		`"a b"`: xmcpheader.RuleToken, `"a:"`: xmcpheader.RuleToken, `"é"`: xmcpheader.RuleToken, `"a\r\nb: c"`: xmcpheader.RuleToken,
		`"a\r\n"`: xmcpheader.RuleNoControl, `"\u0000"`: xmcpheader.RuleNoControl, `"\t"`: xmcpheader.RuleNoControl, `"\u007f"`: xmcpheader.RuleNoControl,
		`"taken"`: xmcpheader.RuleUnique,
	} {
		// The type and the place are wrong too, but those rules come later.
		got := refusal(t, `{"properties":{"p":{"type":"string","x-mcp-header":"Taken"}},"items":{"x-mcp-header":`+name+`}}`)
		assert.Equal(t, rule, got.Rule, name)
		assert.Equal(t, "/items", got.Pointer)
	}
}

func TestValidateChecksTheType(t *testing.T) {
	for _, typ := range []string{`"number"`, `"object"`, `"array"`, `"null"`, `"String"`, `["string","null"]`, `null`} {
		assert.Equal(t, xmcpheader.RulePrimitive, refusal(t, property(`{"x-mcp-header":"A","type":`+typ+`}`)).Rule, typ)
	}
	assert.Equal(t, xmcpheader.RulePrimitive, refusal(t, property(`{"x-mcp-header":"A","$ref":"#/$defs/s"}`)).Rule)
}

func TestValidateChecksThePlace(t *testing.T) {
	places := map[string]string{
		`{"type":"object","x-mcp-header":"A"}`:                          "",
		`[` + annotated + `]`:                                           "/0",
		`{"properties":[` + annotated + `]}`:                            "/properties/0",
		`{"$defs":{"default":` + annotated + `}}`:                       "/$defs/default",
		`{"properties":{"a/~b":{"items":` + property(annotated) + `}}}`: "/properties/a~1~0b/items/properties/p",
	}
	for _, keyword := range []string{"items", "contains", "not", "if", "then", "else", "additionalProperties", "propertyNames", "x-unknown"} {
		places[`{"`+keyword+`":`+property(annotated)+`}`] = "/" + keyword + "/properties/p"
	}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "prefixItems"} {
		places[property(`{"`+keyword+`":[{},`+annotated+`]}`)] = "/properties/p/" + keyword + "/1"
	}
	for _, keyword := range []string{"$defs", "definitions", "patternProperties", "dependentSchemas"} {
		places[`{"`+keyword+`":{"p":`+annotated+`}}`] = "/" + keyword + "/p"
	}
	for schema, pointer := range places {
		assert.Equal(t, xmcpheader.AnnotationError{Pointer: pointer, Value: "A", Rule: xmcpheader.RuleReachable}, refusal(t, schema))
	}
}

func TestErrorIsOneShortLine(t *testing.T) {
	_, err := xmcpheader.Validate([]byte(`{"properties":{"a\n":{"type":"string","x-mcp-header":"B\r\n"}}}`))
	require.EqualError(t, err, `x-mcp-header "B\r\n" at "/properties/a\n" must not contain control characters`)

	long := strings.Repeat("é", 1<<16)
	_, err = xmcpheader.Validate([]byte(`{"properties":{"` + long + `":{"x-mcp-header":"` + long + `"}}}`))
	require.Error(t, err)
	assert.Less(t, len(err.Error()), 1024)
}

func TestValidateRefusesWhatIsNotJSON(t *testing.T) {
	for _, schema := range []string{`{`, `{"a":}`, `{} {}`, " ", strings.Repeat("[", 10001) + strings.Repeat("]", 10001)} {
		_, err := xmcpheader.Validate([]byte(schema))
		require.ErrorContains(t, err, "not valid JSON")
	}
}

// deepAndWide has n annotated properties below n levels, which is quadratic for whoever copies paths.
func deepAndWide(n int) (schema, arguments []byte) {
	var properties, values []string
	for i := range n {
		properties = append(properties, fmt.Sprintf(`"p%d":{"type":"integer","x-mcp-header":"H%[1]d"}`, i))
		values = append(values, fmt.Sprintf(`"p%d":%[1]d`, i))
	}
	nest := func(open, inner, closing string) []byte {
		return []byte(strings.Repeat(open, n) + inner + strings.Repeat(closing, n))
	}
	return nest(`{"properties":{"o":`, `{"properties":{`+strings.Join(properties, ",")+`}}`, `}}`), nest(`{"o":`, `{`+strings.Join(values, ",")+`}`, `}`)
}

func TestMemoryIsLinear(t *testing.T) {
	allocated := func(n int) uint64 {
		schema, arguments := deepAndWide(n)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		bindings, err := xmcpheader.Validate(schema)
		require.NoError(t, err)
		require.Len(t, xmcpheader.Values(bindings, arguments), n)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	assert.Less(t, allocated(4000), 8*allocated(1000))
}

func BenchmarkValidate(b *testing.B) {
	deep, _ := deepAndWide(4000)
	wide := func(size int) []byte {
		const entry = `"p":{"type":"string","description":"some text"},`
		return []byte(`{"properties":{` + strings.Repeat(entry, size/len(entry)) + `"q":` + annotated + `}}`)
	}
	for name, schema := range map[string][]byte{"deep": deep, "1MB": wide(1e6), "10MB": wide(1e7)} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(schema)))
			for b.Loop() {
				_, err := xmcpheader.Validate(schema)
				require.NoError(b, err)
			}
		})
	}
}

func FuzzValidate(f *testing.F) {
	for _, seed := range []string{property(annotated), property(property(annotated)), `{"anyOf":[` + annotated + `]}`, `{"properties":1,"properties":{}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, schema []byte) {
		bindings, err := xmcpheader.Validate(schema)
		if _, refused := errors.AsType[*xmcpheader.AnnotationError](err); err != nil && !refused {
			require.False(t, json.Valid(schema))
		}
		for _, b := range bindings {
			require.Regexp(t, "^Mcp-Param-[-!#$%&'*+.^_`|~0-9A-Za-z]+$", b.Header())
			require.NotEmpty(t, b.Path())
		}
	})
}
