package xmcpheader_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/pkg/xmcpheader"
)

func allTypes(t testing.TB) []xmcpheader.Binding {
	t.Helper()
	bindings, err := xmcpheader.Validate([]byte(`{"properties":{
		"s":{"type":"string","x-mcp-header":"S"},
		"b":{"type":"boolean","x-mcp-header":"B"},
		"o":{"properties":{"i":{"type":"integer","x-mcp-header":"I"}}}}}`))
	require.NoError(t, err)
	return bindings
}

func TestValues(t *testing.T) {
	bindings := allTypes(t)
	for arguments, want := range map[string]map[string]string{
		`{"s":"Hello, \u4e16界\n","b":false,"o":{"i":-7},"i":1}`: {"Mcp-Param-S": "Hello, 世界\n", "Mcp-Param-B": "false", "Mcp-Param-I": "-7"},
		` { "s" : "" , "b" : true } `:                           {"Mcp-Param-S": "", "Mcp-Param-B": "true"},
		`{"s":null,"b":null,"o":null}`:                          {},
		`{"s":1,"b":"true","o":{"i":"1"}}`:                      {},
		`{"s":{},"b":[true],"o":[{"i":1}]}`:                     {},
		`{"s":"a","s":"b"}`:                                     {"Mcp-Param-S": "b"},
		`{"s":"a","s":{}}`:                                      {},
		`{"o":{"i":1},"o":{}}`:                                  {},
		`{"o":{"i":1},"o":{"i":2}}`:                             {"Mcp-Param-I": "2"},
		`{"s":"a"`:                                              {},
		`["s"]`:                                                 {},
		``:                                                      {},
	} {
		assert.Equal(t, want, xmcpheader.Values(bindings, []byte(arguments)), arguments)
	}
}

func TestIntegers(t *testing.T) {
	bindings := allTypes(t)
	for number, want := range map[string]string{
		"42": "42", "42.0": "42", "4.2e1": "42", "4200E-2": "42", "0.42e+2": "42", "-0": "0", "0e99999999999": "0", "1e15": "1000000000000000",
		"9007199254740991": "9007199254740991", "-9007199254740991": "-9007199254740991", "1." + strings.Repeat("0", 400): "1",
		"9007199254740992": "", "-9007199254740992": "", "9007199254740990.5": "", "1e16": "", "1e99999999999": "", "1e-99999999999": "",
		"42.5": "", "1.0000000000000000001": "",
	} {
		assert.Equal(t, want, xmcpheader.Values(bindings, []byte(`{"o":{"i":`+number+`}}`))["Mcp-Param-I"], number)
	}
}

func TestBindingsCannotBeChangedOrForged(t *testing.T) {
	b := allTypes(t)[2]
	b.Path()[0] = "changed"
	assert.Equal(t, []string{"o", "i"}, b.Path())
	assert.Empty(t, xmcpheader.Values([]xmcpheader.Binding{{}}, []byte(`{"":1}`)))
}

func FuzzValues(f *testing.F) {
	bindings := allTypes(f)
	f.Add([]byte(`{"s":"a","b":true,"o":{"i":4.2e1}}`))
	f.Fuzz(func(t *testing.T, arguments []byte) {
		values := xmcpheader.Values(bindings, arguments)
		if text, ok := values["Mcp-Param-I"]; ok {
			_, err := strconv.ParseInt(text, 10, 54)
			require.NoError(t, err)
		}
		require.Contains(t, []string{"", "true", "false"}, values["Mcp-Param-B"])
	})
}
