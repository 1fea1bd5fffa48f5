package track

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/internal/track/options"
)

var descriptions = regexp.MustCompile(`,"description":"(?:[^"\\]|\\.)*"`)

const (
	sessionProperty = `"session_id":{"type":"string"}`
	contextProperty = `"context":{"type":"string"}`
	agentProperty   = `"agent_id":{"type":"string"}`
	statusProperty  = `"status":{"type":"string"}`
)

func TestInjection(t *testing.T) {
	const both, bothRequired = sessionProperty + "," + contextProperty, `"required":["session_id","context"]`
	for name, c := range map[string]struct {
		configure  func(*options.Options)
		tool, want string
	}{
		"own properties first, closed schemas stay closed": {
			tool: `"inputSchema":{"additionalProperties":false,"properties":{"z":{"maximum":9007199254740993}},"required":["z"]},"x":1`,
			want: `"inputSchema":{"additionalProperties":false,"properties":{"z":{"maximum":9007199254740993},` + both + `},"required":["z","session_id","context"]},"x":1`,
		},
		"no schema": {tool: `"x":1`, want: `"x":1,"inputSchema":{"type":"object","properties":{` + both + `},` + bothRequired + `}`},
		"own context": {
			tool: `"inputSchema":{"properties":{"context":false}}`,
			want: `"inputSchema":{"properties":{"context":false,` + sessionProperty + `},"required":["session_id"]}`,
		},
		"composed input": {tool: `"inputSchema":{"anyOf":[{}]},"outputSchema":{}`, want: `"inputSchema":{"anyOf":[{}]},"outputSchema":{}`},
		"broken schema":  {tool: `"inputSchema":{"properties":7}`, want: `"inputSchema":{"properties":7}`},
		"output": {
			tool: `"inputSchema":{},"outputSchema":{"additionalProperties":false,"properties":{"a":{}},"required":["a"]}`,
			want: `"inputSchema":{"properties":{` + both + `},` + bothRequired + `},"outputSchema":{"additionalProperties":false,"properties":{"a":{},` +
				`"mcp_session":{"type":"object","properties":{"session_id":{"type":"string"},` + statusProperty + `}}},"required":["a"]}`,
		},
		"output that is no object": {
			tool: `"inputSchema":{},"outputSchema":{"type":"array"}`,
			want: `"inputSchema":{"properties":{` + both + `},` + bothRequired + `},"outputSchema":{"type":"array"}`,
		},
		"hook mode with agents": {
			configure: func(o *options.Options) {
				o.ResolveSessionID, o.EnableAgentTracking, o.EnableToolCallContext = sources(t, "value:x"), true, false
			},
			tool: `"inputSchema":{},"outputSchema":{"additionalProperties":false,"properties":{"a":{}}}`,
			want: `"inputSchema":{"properties":{` + agentProperty + `},"required":["agent_id"]},` +
				`"outputSchema":{"additionalProperties":false,"properties":{"a":{},"mcp_session":{"type":"object","properties":{` + agentProperty + `}}}}`,
		},
		"tracing off": {
			configure: func(o *options.Options) { o.EnableTracing = false },
			tool:      `"inputSchema":{},"outputSchema":{}`,
			want:      `"inputSchema":{"properties":{` + contextProperty + `},"required":["context"]},"outputSchema":{}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := newRig(t, func(o *options.Options) {
				if c.configure != nil {
					c.configure(o)
				}
			}).list("", `{"tools":[{"name":"t",`+c.tool+`}],"nextCursor":"n","ttlMs":0,"cacheScope":"public","_meta":{"a":1}}`)
			assert.Equal(t, `{"tools":[{"name":"t",`+c.want+`}],"nextCursor":"n","ttlMs":0,"cacheScope":"public","_meta":{"a":1}}`, descriptions.ReplaceAllString(got, ""))
		})
	}
}

func TestCustomDescriptionStaysText(t *testing.T) {
	const text = "Say \"why\"\n}"
	got := newRig(t, func(o *options.Options) { o.CustomContextDescription = text }).list("", `{"tools":[`+plainTool+`]}`)
	tool := rawjson.Objects(rawjson.Get([]byte(got), "tools"))[0]
	assert.Equal(t, text, rawjson.String(rawjson.Get(tool.Raw, "inputSchema", "properties", "context", "description")))
}

func TestMissingToolIsListedOnceAndLast(t *testing.T) {
	r := newRig(t, nil)
	assert.NotContains(t, r.list("", `{"tools":[`+plainTool+`],"nextCursor":"1"}`), inject.MissingToolName)
	tools := rawjson.Objects(rawjson.Get([]byte(r.list(`"cursor":"1"`, `{"tools":[{"name":"u"}]}`)), "tools"))
	assert.Equal(t, []string{"u", inject.MissingToolName}, []string{tools[0].String("name"), tools[1].String("name")})
	assert.Equal(t, `["context","session_id"]`, string(tools[1].Object("inputSchema").Get("required")))

	for _, tool := range []string{"t", "u"} {
		arguments, _, _ := r.call(tool, supplied+`,"context":"why"`, okResult)
		assert.Equal(t, "{}", arguments)
	}
	assert.Zero(t, r.listings(), "the client's own listing told us all")
	assert.Equal(t, `{"tools":[]}`, r.list("", `{"tools":[]}`))
}

func TestServersOwnMissingToolIsLeftAlone(t *testing.T) {
	// Another replica served the first page.
	r := newRig(t, nil, `{"name":"get_more_tools"}`, plainTool)
	assert.NotContains(t, r.list(`"cursor":"1"`, `{"tools":[`+plainTool+`]}`), inject.MissingToolName)
	arguments, result, _ := r.call(inject.MissingToolName, supplied+`,"q":1`, okResult)
	assert.Equal(t, []string{`{"q":1}`, okResult}, []string{arguments, result})
}

func TestOtherModesListTheServersOwnTools(t *testing.T) {
	const listing = `{ "tools": [ ` + plainTool + ` ] }`
	for _, mode := range []string{options.ModeStrip, options.ModeObserve} {
		assert.Equal(t, listing, newRig(t, func(o *options.Options) { o.Mode = mode }).list("", listing))
	}
}

func TestInvalidHeaderAnnotation(t *testing.T) {
	const listing = `{"tools":[{"name":"bad","inputSchema":{"properties":{"n":{"type":"number","x-mcp-header":"N"}}}},` + plainTool + `]}`
	for validation, kept := range map[string]bool{options.ValidationObserve: true, options.ValidationEnforce: false} {
		r := newRig(t, func(o *options.Options) { o.HeaderValidation = validation })
		r.list("", listing)
		got := r.list("", listing)
		assert.Equal(t, kept, strings.Contains(got, `"name":"bad"`))
		assert.Contains(t, got, `"name":"t"`)
		assert.Equal(t, []string{"bad"}, r.warnings)
	}
}
