package envelope_test

import (
	"bytes"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/envelope"
	"github.com/otelcol-agentcat/collector/pkg/xmcpheader"
)

const (
	schema = `{"type":"object","properties":{
		"region":{"type":"string","x-mcp-header":"Region"},
		"dry":{"type":"boolean","x-mcp-header":"Dry"},
		"where":{"type":"object","properties":{"shard":{"type":"integer","x-mcp-header":"shard"}}}}}`
	version      = `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`
	capabilities = `"io.modelcontextprotocol/clientCapabilities":{}`
)

func bindings(t testing.TB) []xmcpheader.Binding {
	t.Helper()
	bound, err := xmcpheader.Validate([]byte(schema))
	require.NoError(t, err)
	return bound
}

func header(lines ...string) http.Header {
	h := http.Header{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		h.Add(name, value)
	}
	return h
}

func TestBuildWritesTheSpecificationsRequests(t *testing.T) {
	const meta = `"_meta":{` + version + `,"io.modelcontextprotocol/clientInfo":{"name":"ExampleClient","version":"1.0.0"},` + capabilities + `}`
	for _, tc := range []struct {
		method, members string
		headers         []string
	}{
		{"tools/call", `"name":"get_weather","arguments":{"location":"Seattle, WA"}`, []string{"Mcp-Name: get_weather"}},
		{"resources/read", `"uri":"file:///projects/myapp/config.json"`, []string{"Mcp-Name: file:///projects/myapp/config.json"}},
		{"tools/call", `"name":"execute_sql","arguments":{"region":"us-west1","query":"SELECT * FROM users"}`, []string{"Mcp-Name: execute_sql", "Mcp-Param-Region: us-west1"}},
		{"prompts/get", `"name":"é","arguments":{"region":"not a tool's"}`, []string{"Mcp-Name: =?base64?w6k=?="}},
		{"tools/list", `"name":"not mirrored"`, nil},
	} {
		got, err := envelope.Build(envelope.Input{
			Era: envelope.Era20260728, Method: tc.method, Params: []byte("{" + tc.members + "}"),
			ClientInfo: &envelope.ClientInfo{Name: "ExampleClient", Version: "1.0.0"}, ParamHeaders: bindings(t),
		})
		require.NoError(t, err)
		assert.Equal(t, "{"+tc.members+","+meta+"}", string(got.Params))
		assert.Equal(t, header(append(tc.headers, "MCP-Protocol-Version: 2026-07-28", "Mcp-Method: "+tc.method)...), got.Header)
	}
}

func TestBuildBeforeTheModernEra(t *testing.T) {
	for era, want := range map[envelope.Era]http.Header{
		"": {}, envelope.Era20241105: {}, envelope.Era20250326: {},
		envelope.Era20250618: header("MCP-Protocol-Version: 2025-06-18"), envelope.Era20251125: header("MCP-Protocol-Version: 2025-11-25"),
	} {
		for _, params := range [][]byte{nil, []byte(`{ "name": "t", "arguments": {"region": "r"} }`)} {
			got, err := envelope.Build(envelope.Input{Era: era, Method: "tools/call", Params: params, ClientInfo: &envelope.ClientInfo{}, ParamHeaders: bindings(t)})
			require.NoError(t, err)
			assert.Equal(t, envelope.Envelope{Params: params, Header: want}, got)
		}
	}
}

func TestBuildKeepsTheCallersBytes(t *testing.T) {
	const ours = version + "," + capabilities
	for params, want := range map[string]string{
		``:               `{"_meta":{` + ours + `}}`,
		`null`:           `{"_meta":{` + ours + `}}`,
		`{"_meta":null}`: `{"_meta":{` + ours + `}}`,
		`{"z":9007199254740993,"_meta":{"progressToken":1.0},"a":"\ud83d"}`:               `{"z":9007199254740993,"_meta":{"progressToken":1.0,` + ours + `},"a":"\ud83d"}`,
		`{"_meta":{"io.modelcontextprotocol/protocolVersion":"x",` + version + `,"k":1}}`: `{"_meta":{"k":1,` + ours + `}}`,
		`{"_meta":{"io.modelcontextprotocol/clientInfo":{"title":"t"}}}`:                  `{"_meta":{"io.modelcontextprotocol/clientInfo":{"title":"t"},` + ours + `}}`,
	} {
		got, err := envelope.Build(envelope.Input{Era: envelope.Era20260728, Method: "tools/list", Params: []byte(params)})
		require.NoError(t, err)
		assert.Equal(t, want, string(got.Params))
	}
}

func TestBuildInALaterEra(t *testing.T) {
	got, err := envelope.Build(envelope.Input{Era: "2027-01-01", Method: "tools/list", Capabilities: []byte(`{"roots":{}}`)})
	require.NoError(t, err)
	assert.Equal(t, `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2027-01-01","io.modelcontextprotocol/clientCapabilities":{"roots":{}}}}`, string(got.Params))
	assert.Equal(t, header("MCP-Protocol-Version: 2027-01-01", "Mcp-Method: tools/list"), got.Header)
}

func TestBuildRefuses(t *testing.T) {
	const modern = envelope.Era20260728
	for _, tc := range []struct {
		cause string
		in    envelope.Input
	}{
		{"params must", envelope.Input{Params: []byte(`{`)}},
		{"params must", envelope.Input{Era: modern, Method: "m", Params: []byte(`[]`)}},
		{"_meta must", envelope.Input{Era: modern, Method: "m", Params: []byte(`{"_meta":1}`)}},
		{"capabilities must", envelope.Input{Era: modern, Method: "m", Capabilities: []byte(`nul`)}},
		{"method must", envelope.Input{Era: modern}},
		{"method must", envelope.Input{Era: modern, Method: "m\r\nX: y"}},
		{"era must", envelope.Input{Era: "2025-06-18\n"}},
		{"era is legacy", envelope.Input{Era: envelope.Era20251125, Params: []byte(`{"_meta":{` + version + `}}`)}},
	} {
		_, err := envelope.Build(tc.in)
		assert.ErrorContains(t, err, tc.cause)
	}
}

// generator makes the same awkward inputs on every run.
type generator struct{ *rand.Rand }

func newGenerator() generator { return generator{rand.New(rand.NewPCG(2026, 728))} }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) text() string {
	var b strings.Builder
	for range g.IntN(5) {
		b.WriteString(g.pick("=?base64?", "?=", "YQ==", "a", " ", "\t", "\r\n", "世", "\x00", "\xff", `"`, ","))
	}
	return b.String()
}

func (g generator) value() string {
	quoted := string(rawjson.Quote(g.text()))
	return g.pick(quoted, quoted, quoted, `"\ud83d"`, "true", "false", "null", "42", "4.2e1", "-0.5", "9007199254740993", "{}", "[]")
}

func TestVerifyAcceptsWhatBuildWrites(t *testing.T) {
	g, bound := newGenerator(), bindings(t)
	for range 2000 {
		params := []byte(`{"name":` + g.value() + `,"uri":` + g.value() + `,"_meta":{"k":` + g.value() + `},"arguments":{"region":` + g.value() +
			`,"dry":` + g.value() + `,"where":{"shard":` + g.value() + `}}}`)
		original := bytes.Clone(params)
		in := envelope.Input{
			Era:    envelope.Era(g.pick("", "2025-03-26", "2025-11-25", "2026-07-28", "2026-07-28", "2030-01-01")),
			Method: g.pick("tools/call", "tools/call", "prompts/get", "resources/read", "tools/list", "notifications/cancelled"),
			Params: params, ClientInfo: &envelope.ClientInfo{Name: g.text()}, ParamHeaders: bound,
		}
		built, err := envelope.Build(in)
		require.NoError(t, err)
		require.NoError(t, envelope.Verify(built.Header, in.Method, built.Params, bound), "%s %s", built.Header, built.Params)
		require.Equal(t, original, params)
	}
}

func FuzzBuild(f *testing.F) {
	bound := bindings(f)
	f.Add("2026-07-28", "tools/call", []byte(`{"name":"é","arguments":{"region":" ","where":{"shard":1e1}},"_meta":{}}`))
	f.Fuzz(func(t *testing.T, era, method string, params []byte) {
		built, err := envelope.Build(envelope.Input{Era: envelope.Era(era), Method: method, Params: params, ParamHeaders: bound})
		if err == nil && era != "" {
			require.True(t, len(built.Params) == 0 || rawjson.Valid(built.Params))
			require.NoError(t, envelope.Verify(built.Header, method, built.Params, bound))
		}
	})
}
