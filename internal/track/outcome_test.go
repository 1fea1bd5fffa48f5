package track

import (
	"encoding/base64"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

func TestErrors(t *testing.T) {
	for reply, want := range map[string][3]string{
		`"result":{"isError":true,"content":[{"type":"text","text":" no"},{"type":"image"},{"type":"text","text":"luck"}]}`: {`{"message":"no luck"}`, "tool_error", ""},
		`"result":{"isError":true}`:                              {`{"message":"Unknown error"}`, "tool_error", ""},
		`"error":{"code":-32602,"message":"bad","data":{"a":1}}`: {`{"message":"bad","type":"INVALID_PARAMS","code":-32602,"data":{"a":1}}`, "", "-32602"},
		`"error":{"code":7,"message":"odd"}`:                     {`{"message":"odd","type":"JSONRPC_ERROR","code":7}`, "7", "7"},
	} {
		r := newRig(t, nil, plainTool)
		r.exchange(callOf("1", "t", `"session_id":"start"`), `{"id":1,`+reply+`}`)
		e := r.last()
		assert.True(t, e.Failed())
		assert.Equal(t, want, [3]string{string(e.Error), e.ErrorType, e.StatusCode})
	}
}

func TestSources(t *testing.T) {
	r := newRig(t, func(o *options.Options) {
		o.Identify = options.Identify{
			UserID:   sources(t, "header:X-Blank", "jwt:sub"),
			UserName: sources(t, "auth:name"),
			UserData: map[string]options.Sources{"plan": sources(t, "jwt:https://example.com/plan"), "none": sources(t, "jwt:none")},
		}
		o.EventTags = map[string]options.Sources{"env": sources(t, "value:a:b"), "n": sources(t, "argument:n"), "none": sources(t, "argument:n.deeper")}
		o.EventProperties = map[string]options.Sources{"flags": sources(t, "meta:example.com/flags")}
	}, plainTool)
	r.caller.Header.Set("X-Blank", " ")
	r.caller.Header.Set("Authorization", "bearer e30."+base64.RawURLEncoding.EncodeToString([]byte(`{"sub":"ann","https://example.com/plan":{"seats":2}}`))+".x")
	r.exchange(requestOf("1", protocol.MethodToolCall, `"name":"t","arguments":{"n":9007199254740993},"_meta":{"example.com/flags":[true]}`), resultOf("1", okResult))
	e := r.last()
	assert.Equal(t, []string{"ann", "", `{"plan":{"seats":2}}`, `{"flags":[true]}`},
		[]string{e.IdentifyActorGivenID, e.IdentifyActorName, string(e.IdentifyData), string(e.Properties)})
	assert.Equal(t, map[string]string{"env": "a:b", "n": "9007199254740993"}, e.Tags)
}

func TestRecordedMethods(t *testing.T) {
	r := newRig(t, nil)
	r.exchange(requestOf("1", protocol.MethodPing, ""), resultOf("1", "{}"))
	r.exchange(requestOf("1", "resources/read", `"uri":"file:///a"`), resultOf("1", "{}"))
	r.exchange(requestOf("1", "prompts/get", `"name":"p"`), resultOf("1", "{}"))
	require.Len(t, r.records, 2)
	assert.Equal(t, []string{"mcp:resources/read", "file:///a", "p", "fallback"},
		[]string{r.records[0].EventType, r.records[0].ResourceName, r.records[1].ResourceName, r.records[1].ServerName})

	r = newRig(t, func(o *options.Options) { o.Methods, o.Name = []string{"*"}, "named" })
	r.exchange(requestOf("1", protocol.MethodPing, ""), resultOf("1", "{}"))
	assert.Equal(t, []string{"mcp:ping", "named"}, []string{r.last().EventType, r.last().ServerName})
}

func TestHeaderMismatchIsTagged(t *testing.T) {
	r := newRig(t, nil, plainTool)
	r.caller.Header = map[string][]string{"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"other"}}
	request := requestOf("1", protocol.MethodToolCall, `"name":"t",`+modernMeta)
	forwarded, _ := r.exchange(request, resultOf("1", okResult))
	assert.Equal(t, request, forwarded)
	assert.Equal(t, "Mcp-Name", r.last().Tags[event.TagHeaderMismatch])
}

func TestLargeRequestIsStrippedButNotKept(t *testing.T) {
	large := `"a":"` + strings.Repeat("x", 20_000) + `"`
	forwarded, _, e := newRig(t, nil, plainTool).call("t", large+`,"context":"why"`, okResult)
	assert.Equal(t, "{"+large+"}", forwarded)
	assert.Equal(t, []string{"", "why", "request"}, []string{string(e.Parameters), e.UserIntent, e.Tags[event.TagPayloadOmitted]})
}

func TestOpenCallsAreFreed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil, plainTool)
		r.caller.Session = "s"
		open := func(id string) { r.Request(t.Context(), r.caller, []byte(callOf(id, "t", ""))).Detach(time.Hour) }
		for _, id := range []string{"1", "2", "3", "4"} {
			open(id)
		}
		// The server's own request with the same ID answers nothing.
		r.Reply(r.caller, []byte(requestOf("1", "roots/list", "")))
		r.Request(t.Context(), r.caller, []byte(`{"method":"notifications/cancelled","params":{"requestId":2}}`))
		r.Uninspected(r.caller, []byte(`{"jsonrpc":"2.0","id":3,"result":{"a":"xx`), []byte(`xx"}}`))
		r.Uninspected(r.caller, []byte(`{"result":{"a":"xx`), []byte("xx\"},\"jsonrpc\":\"2.0\",\"id\":4}\n"))
		require.True(t, r.Busy("s"))
		time.Sleep(2 * time.Hour)
		assert.False(t, r.Busy("s"))

		var ends []string
		r.with(func() {
			for _, e := range r.records {
				ends = append(ends, e.RequestID+" "+e.ErrorType+e.Tags[event.TagPayloadOmitted])
			}
		})
		assert.Equal(t, []string{"2 cancelled", "3 response", "4 response", "1 unanswered"}, ends)
	})
}
