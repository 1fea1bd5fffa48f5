package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const noArguments = `{"type":"object","properties":{}}`

func listingOf(t testing.TB, tools ...string) *Listing {
	l, err := ParseListing([]byte("[" + strings.Join(tools, ",") + "]"))
	require.NoError(t, err)
	return l
}

func withInput(schema string) string { return `{"name":"find","inputSchema":` + schema + `}` }

// withArgument is a tool whose one argument is "a".
func withArgument(schema string) string {
	return withInput(`{"type":"object","properties":{"a":` + schema + `}}`)
}

func withMembers(members string) string {
	return `{"name":"find","inputSchema":` + noArguments + `,` + members + `}`
}

func named(name string) string { return `{"name":"` + name + `","inputSchema":` + noArguments + `}` }

func TestEachFaultBreaksOneRule(t *testing.T) {
	var many []string
	for i := range 129 {
		many = append(many, named(fmt.Sprint("tool", i)))
	}
	covered := map[string]bool{}
	for _, c := range []struct{ rule, place, tools string }{
		{"member_type", "Item 2 of the list", named("a") + ",null"},
		{"member_type", "description is null, not a string", withMembers(`"description":null`)},
		{"member_type", "annotations/readOnlyHint is a string", withMembers(`"annotations":{"readOnlyHint":"true"}`)},
		{"member_type", "inputSchema/required is null", withInput(`{"type":"object","properties":{},"required":null}`)},
		{"member_type", "inputSchema/properties is an array", withInput(`{"type":"object","properties":[]}`)},
		{"name_characters", `"é"`, named("café")},
		{"name_characters", `"."`, named("orders.get")},
		{"name_length", "65 characters", named(strings.Repeat("n", 65))},
		{"name_start", `"2"`, named("2fa")},
		{"duplicate_name", "same name", named("a") + "," + named("a") + "," + named("a")},
		{"qualified_name_length", "64 characters", named(strings.Repeat("n", 64))},
		{"description_cut", "4097", withMembers(`"description":"` + strings.Repeat("é", 4097) + `"`)},
		{"description_length", "1025", withMembers(`"description":"` + strings.Repeat("é", 1025) + `"`)},
		{"tool_count", "129 tools", strings.Join(many, ",")},
		{"input_type", "inputSchema is missing", `{"name":"find"}`},
		{"input_type", "inputSchema has no type", withInput(`{}`)},
		{"input_type", `inputSchema/type is ["object"]`, withInput(`{"type":["object"]}`)},
		{"boolean_property", "inputSchema/properties/a is just true", withArgument(`true`)},
		{"root_combinator", "anyOf", withInput(`{"type":"object","properties":{"a":{}},"anyOf":[{"required":["a"]}]}`)},
		{"argument_name", `"filter[id]"`, withInput(`{"type":"object","properties":{"filter[id]":{}}}`)},
		{"invalid_schema", `inputSchema/properties/a/type is "str"`, withArgument(`{"type":"str"}`)},
		{"invalid_schema", "a/required is true", withArgument(`{"type":"string","required":true}`)},
		{"invalid_schema", "a/items is [{}]", withArgument(`{"type":"array","items":[{}]}`)},
		{"invalid_draft_07", "a/additionalItems is 3", withArgument(`{"additionalItems":3}`)},
		{"array_without_items", "a/anyOf/1/items is an array", withArgument(`{"anyOf":[{},{"items":{"type":["array","null"]}}]}`)},
		{"required_undeclared", `a/required names "b"`, withArgument(`{"type":"object","required":["b"]}`)},
		{"unresolved_ref", `"#/$defs/Order"`, withArgument(`{"$ref":"#/$defs/Order"}`)},
		{"unresolved_ref", `"file:///order.json"`, withArgument(`{"$ref":"file:///order.json"}`)},
		{"unresolved_ref", "leads nowhere", withArgument(`{"$anchor":"here","$ref":"#there"}`)},
		{"unicode_pattern", "a/pattern", withArgument(`{"pattern":"^\\p{Extended_Pictographic}$"}`)},
		{"output_type", `outputSchema/type is "array"`, withMembers(`"outputSchema":{"type":"array"}`)},
		{"broken_output_schema", "b/pattern", withMembers(`"outputSchema":{"type":"object","properties":{"b":{"pattern":"("}}}`)},
		{"broken_output_schema", "b/$ref", withMembers(`"outputSchema":{"type":"object","properties":{"b":{"$ref":"#/x"}}}`)},
		{"x_mcp_header", `properties/a has x-mcp-header "A"`, withArgument(`{"type":"number","x-mcp-header":"A"}`)},
		{"broken_pattern", "a/pattern", withArgument(`{"pattern":"[a"}`)},
		{"schema_size", "bytes", withArgument(`{"description":"` + strings.Repeat("x", 5000) + `"}`)},
		{"no_properties", "no properties", withInput(`{"type":"object"}`)},
		{"lookaround_pattern", "a/pattern", withArgument(`{"pattern":"^(?!x)"}`)},
		{"network_ref", "127.0.0.1", withArgument(`{"$ref":"http://127.0.0.1:1/order.json"}`)},
		{
			"output_draft_07", "1 of the tools",
			withMembers(`"outputSchema":{"type":"object","$schema":"http://json-schema.org/draft-07/schema#"}`),
		},
	} {
		problems := Lint(listingOf(t, c.tools))
		if assert.Len(t, problems, 1, "%s: %s", c.rule, c.place) {
			assert.Equal(t, c.rule, problems[0].Rule)
			assert.Contains(t, problems[0].Message, c.place)
		}
		covered[c.rule] = true
	}
	for _, r := range slices.Concat(toolRules, schemaRules) {
		assert.True(t, covered[r.name], r.name)
	}
}

func TestHealthyToolsBreakNoRule(t *testing.T) {
	for _, tool := range []string{
		named("_get-order2"),
		withArgument(`{"type":"object","properties":{"type":{"const":"array"},"pattern":{},"$ref":{},"required":{}},"required":["type"]}`),
		withArgument(`{"default":{"type":"array","$ref":"#/no"},"examples":[{"pattern":"("}],"enum":[{"required":["x"]}]}`),
		withArgument(`{"type":"object","properties":{"b":true,"c[]":{}},"oneOf":[{"required":["b"]},{"required":["c[]"]}]}`),
		withArgument(`{"pattern":"^\\\\p{2}\\(?=\\u00e9(?<name>x)$","format":"of-our-own"}`),
		withArgument(`{"type":"array","items":{"$ref":"#"}}`),
		withInput(`{"type":"object","properties":{"a":{"$ref":"#/$defs/Page%5Ba~1b%5D"}},"$defs":{"Page[a/b]":{}}}`),
		withInput(`{"type":"object","properties":{"a":{"$ref":"#order"}},"$defs":{"o":{"$anchor":"order"}}}`),
		withInput(`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{},"additionalProperties":false}`),
	} {
		assert.Empty(t, Lint(listingOf(t, tool)), tool)
	}
	listsResults := withMembers(`"outputSchema":{"type":"array"}`)
	modern, err := ParseListing([]byte(`{"result":{"resultType":"complete","tools":[` + listsResults + `]}}`))
	require.NoError(t, err)
	assert.Empty(t, Lint(modern))
}

func TestWhatIsNoWholeListingIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		``: "not one JSON value", `{"tools":null}`: "not a result", `{"error":{}}`: "not a result",
		`{"tools":[],"nextCursor":"2"}`: "one page",
	} {
		_, err := ParseListing([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}
