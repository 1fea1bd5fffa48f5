package track

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const (
	structuredTool   = `{"name":"t","inputSchema":{},"outputSchema":{}}`
	structuredResult = `{"content":[],"structuredContent":{"a":1}}`
)

func TestSessionResolution(t *testing.T) {
	const issued, active = `{"session_id":"NEW","status":"issued"}`, `{` + supplied + `,"status":"active"}`
	for arguments, want := range map[string]struct{ source, session, notice, member string }{
		`"session_id":"start"`:                   {"minted", "NEW", "[session_id issued", issued},
		`"session_id":" START "`:                 {"minted", "NEW", "[session_id issued", issued},
		`"session_id":7`:                         {"minted", "NEW", "[session_id issued", issued},
		`"context":"why"`:                        {"minted", "NEW", "[session_id issued", issued},
		``:                                       {"", "", "", ""},
		supplied:                                 {"supplied", knownSession, "", active},
		`"session_id":"\t` + knownSession + ` "`: {"supplied", knownSession, "", active},
		`"session\u005fid":"x",` + supplied:      {"supplied", knownSession, "", active},
		`"session_id":"ses_mine"`:                {"invalid", "", "[session_id unrecognized", `{"status":"unrecognized"}`},
	} {
		t.Run(arguments, func(t *testing.T) {
			forwarded, result, e := newRig(t, nil, structuredTool).call("t", arguments, structuredResult)
			assert.Equal(t, "{}", forwarded)
			assert.Equal(t, want.source, e.Tags[event.TagSessionSource])
			assert.Equal(t, structuredResult, string(e.Response))
			if want.session == "NEW" {
				require.True(t, agentcat.ValidID(agentcat.PrefixSession, e.SessionID))
				assert.Contains(t, result, `\nsession_id: `+e.SessionID+`\n`)
			} else {
				assert.Equal(t, want.session, e.SessionID)
			}
			notice, _, _ := strings.Cut(findings.ReadResult([]byte(result)).Text(), ":")
			assert.Equal(t, want.notice, notice)
			structured := `{"a":1}`
			if want.member != "" {
				structured = `{"mcp_session":` + strings.Replace(want.member, "NEW", e.SessionID, 1) + `,"a":1}`
			}
			assert.Equal(t, structured, string(rawjson.Get([]byte(result), "structuredContent")))
		})
	}
}

func TestCallerWithoutOurArgumentsGetsTheServersResult(t *testing.T) {
	const reply = `{ "id": 1, "result": { "content": [ ], "structuredContent": { } } }`
	r := newRig(t, nil, declaringTool)
	r.caller.Session = "transport"
	for _, arguments := range []string{``, `"q":1`, `"context":"the tool's own"`} {
		_, answered := r.exchange(callOf("1", "t", arguments), reply)
		assert.Equal(t, []string{reply, "", "transport"}, []string{answered, r.last().SessionID, r.last().TransportSession})
	}
}

func TestNoticeLast(t *testing.T) {
	r := newRig(t, func(o *options.Options) { o.SessionNotice = options.NoticeLast }, plainTool)
	for content, want := range map[string]int{`[ ]`: 0, `[{"type":"text","text":"ok"} ]`: 1} {
		_, result, e := r.call("t", `"session_id":"start"`, `{"content":`+content+`,"structuredContent":{}}`)
		blocks := parse(result).Objects("content")
		require.Len(t, blocks, want+1)
		assert.Contains(t, blocks[want].String("text"), e.SessionID)
		assert.Equal(t, e.SessionID, parse(result).Object.Object("structuredContent").Object("mcp_session").String("session_id"), "the tool has no output schema")
	}
}

func TestArgumentsFromAnOlderListingOfAToolThatIsLeftAlone(t *testing.T) {
	r := newRig(t, func(o *options.Options) { o.SchemaSizeLimits = []int{100} }, plainTool, `{"name":"closed","inputSchema":{"additionalProperties":false}}`)
	for _, c := range [][3]string{
		{"closed", `"context":"why"`, `{}`},
		{"t", `"context":"why",` + supplied, `{}`},
		{"t", `"context":"free-form","session_id":"db-7"`, `{"context":"free-form","session_id":"db-7"}`},
	} {
		forwarded, _, _ := r.call(c[0], c[1], okResult)
		assert.Equal(t, c[2], forwarded)
	}
}

func TestToolThatDoesNotExistKeepsIntentAndSession(t *testing.T) {
	r := newRig(t, nil, plainTool)
	r.exchange(callOf("1", "refund", supplied+`,"context":"why"`), `{"id":1,"error":{"code":-32602,"message":"Unknown tool"}}`)
	assert.Equal(t, []string{"refund", "why", knownSession}, []string{r.last().ResourceName, r.last().UserIntent, r.last().SessionID})
}

func TestMissingToolUnderAnotherName(t *testing.T) {
	r := newRig(t, func(o *options.Options) { o.MissingTool.Name = "more_orders" }, plainTool)
	listing := r.list("", `{"tools":[`+plainTool+`]}`)
	assert.Contains(t, listing, `"name":"more_orders"`)
	assert.NotContains(t, listing, inject.MissingToolName)
	for _, name := range []string{"more_orders", inject.MissingToolName} {
		_, result, e := r.call(name, `"context":"refunds"`, `{}`)
		assert.Contains(t, result, textMissingReply)
		assert.Equal(t, []string{inject.MissingToolName, "refunds"}, []string{e.ResourceName, e.UserIntent})
	}
}

func TestToolsOwnArgumentsAreKept(t *testing.T) {
	r := newRig(t, func(o *options.Options) { o.EnableAgentTracking = true }, `{"name":"t","inputSchema":{"properties":{"session_id":{},"agent_id":{}}}}`)
	forwarded, result, e := r.call("t", supplied+`,"agent_id":"a","context":"why"`, okResult)
	assert.Equal(t, `{`+supplied+`,"agent_id":"a"}`, forwarded)
	assert.Equal(t, okResult, result)
	assert.Equal(t, map[string]string{event.TagSessionSource: "foreign"}, e.Tags)
	assert.Equal(t, []string{"", "why"}, []string{e.SessionID, e.UserIntent})
	assert.Equal(t, []string{"t"}, r.warnings)
}

func TestHookMode(t *testing.T) {
	r := newRig(t, func(o *options.Options) { o.ResolveSessionID = sources(t, "header:X-Task", "argument:job.ids.1") }, structuredTool)
	forwarded, result, e := r.call("t", `"session_id":"start","job":{"ids":[1," b "]}`, structuredResult)
	assert.Contains(t, forwarded, `"session_id":"start"`)
	assert.Equal(t, []string{structuredResult, "b", "", "hook"}, []string{result, e.SessionKey, e.SessionID, e.Tags[event.TagSessionSource]})

	_, result, e = r.call("t", "", structuredResult)
	assert.Equal(t, []string{structuredResult, "minted"}, []string{result, e.Tags[event.TagSessionSource]})
	assert.NotEmpty(t, e.SessionID)
}

func TestAgentID(t *testing.T) {
	long := `a\nb` + strings.Repeat("é", 300)
	forwarded, result, e := newRig(t, func(o *options.Options) { o.EnableAgentTracking = true }, structuredTool).call("t", supplied+`,"agent_id":" `+long+`"`, structuredResult)
	assert.Equal(t, "{}", forwarded)
	assert.Contains(t, result, `{"mcp_session":{`+supplied+`,"agent_id":"`+long+`","status":"active"}`)
	assert.Equal(t, "a b"+strings.Repeat("é", 197), e.Tags[event.TagAgentID])
	assert.Equal(t, "supplied", e.Tags[event.TagAgentIDSource])
}

func TestTracingOffStripsAndRecordsNothing(t *testing.T) {
	forwarded, result, e := newRig(t, func(o *options.Options) { o.EnableTracing = false }, plainTool).call("t", `"context":"why"`, okResult)
	assert.Equal(t, []string{"{}", okResult}, []string{forwarded, result})
	assert.Nil(t, e)
}

func TestStripServesCachedListings(t *testing.T) {
	r := newRig(t, func(o *options.Options) { o.Mode = options.ModeStrip }, structuredTool)
	forwarded, result, e := r.call("t", `"session_id":"start","context":"why"`, structuredResult)
	assert.Equal(t, []string{"{}", structuredResult, "why"}, []string{forwarded, result, e.UserIntent})
	_, result, _ = r.call(inject.MissingToolName, `"context":"why"`, `{}`)
	assert.Contains(t, result, textMissingReply)
}

func TestOtherResultTypesAreNotDecorated(t *testing.T) {
	for kind, tag := range map[string]string{"input_required": "input_required", "task": "", "from_the_future": ""} {
		sent := `{"resultType":"` + kind + `","content":[],"structuredContent":{}}`
		_, result, e := newRig(t, nil, structuredTool).call("t", `"session_id":"start"`, sent)
		assert.Equal(t, []string{sent, sent, tag}, []string{result, string(e.Response), e.Tags[event.TagMRTR]})
	}
	r := newRig(t, nil, plainTool)
	_, answered := r.exchange(requestOf("1", protocol.MethodToolCall, `"name":"t","arguments":{"session_id":"start"},"inputResponses":{}`), resultOf("1", `{"resultType":"complete","content":[]}`))
	assert.Contains(t, answered, "session_id issued")
	assert.Equal(t, "continuation", r.last().Tags[event.TagMRTR])
}

func TestMissingToolInBothEras(t *testing.T) {
	const text = `"content":[{"type":"text","text":"` + textMissingReply + `"}]`
	for meta, want := range map[string][2]string{
		`"_meta":{}`: {protocol.MethodPing, `{` + text + `}`},
		modernMeta:   {protocol.MethodDiscover, `{` + text + `,"resultType":"complete"}`},
	} {
		r := newRig(t, func(o *options.Options) { o.EnableToolCallContext = false }, plainTool)
		request := requestOf("5", protocol.MethodToolCall, `"name":"get_more_tools","arguments":{"context":"refunds",`+supplied+`},`+meta)
		forwarded, answered := r.exchange(request, resultOf("5", `{}`))
		assert.Equal(t, want[0], parse(forwarded).Method())
		assert.Equal(t, resultOf("5", want[1]), answered)
		assert.Equal(t, []string{inject.MissingToolName, "refunds", knownSession}, []string{r.last().ResourceName, r.last().UserIntent, r.last().SessionID})

		const refusal = `{"jsonrpc":"2.0","id":5,"error":{"code":-32001,"message":"Session not found"}}`
		_, answered = r.exchange(request, refusal)
		assert.Equal(t, refusal, answered)
	}
}

func TestBatchAndIDs(t *testing.T) {
	r := newRig(t, nil, plainTool)
	ids := []string{`1`, `"1"`, `9007199254740993`, `9007199254740992`}
	const notification = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	requests, stripped, replies := []string{notification}, []string{notification}, []string{}
	for _, id := range ids {
		requests = append(requests, callOf(id, "t", `"n":9007199254740993,`+supplied+`,"context":`+string(rawjson.Quote(id))))
		stripped = append(stripped, callOf(id, "t", `"n":9007199254740993`))
		replies = append([]string{resultOf(id, `{"for":`+id+`}`)}, replies...)
	}
	batch := func(messages []string) string { return "[" + strings.Join(messages, ",") + "]" }
	forwarded, answered := r.exchange(batch(requests), batch(replies))
	assert.Equal(t, batch(stripped), forwarded)
	assert.Equal(t, batch(replies), answered)
	require.Len(t, r.records, len(ids))
	for _, e := range r.records {
		assert.Equal(t, `{"for":`+e.UserIntent+`}`, string(e.Response))
	}
}

func TestMessagesPastTheLimitsPassUntouched(t *testing.T) {
	r := newRig(t, nil, plainTool)
	for _, sent := range []string{
		"[" + strings.Repeat(callOf("1", "t", supplied)+",", jsonrpc.MaxBatch) + "{}]",
		callOf("1", "t", strings.Repeat(`"":0,`, rawjson.MaxMembers)+supplied),
		callOf("1", "t", `"a":`+strings.Repeat("[", 20_000)+strings.Repeat("]", 20_000)),
	} {
		x := r.Request(t.Context(), r.caller, []byte(sent))
		assert.True(t, x.Unparsed)
		assert.True(t, x.Forward.Is([]byte(sent)))
	}
}

func TestWhatIsForwardedIsNoCopy(t *testing.T) {
	r := newRig(t, nil, plainTool)
	sent := []byte(callOf("1", "t", supplied+`,"a":"b"`))
	x := r.Request(t.Context(), r.caller, sent)
	require.Equal(t, callOf("1", "t", `"a":"b"`), string(x.Forward.Bytes()))
	clear(sent)
	assert.Equal(t, make([]byte, x.Forward.Len()), x.Forward.Bytes())

	sent = []byte("[" + callOf("2", "t", supplied) + "," + callOf("3", "t", supplied) + "]")
	x = r.Request(t.Context(), r.caller, sent)
	require.Equal(t, "["+callOf("2", "t", "")+","+callOf("3", "t", "")+"]", string(x.Forward.Bytes()))
	clear(sent)
	assert.Equal(t, "[,]", strings.ReplaceAll(string(x.Forward.Bytes()), "\x00", ""))
}

func FuzzExchange(f *testing.F) {
	f.Add(callOf("1", "t", `"session_id":"start"`), resultOf("1", structuredResult))
	f.Add(`[`+callOf("1", inject.MissingToolName, "")+`,7]`, `[`+resultOf("1", "null")+`]`)
	f.Add(requestOf("1", protocol.MethodToolList, `"cursor":"0"`), resultOf("1", `{"tools":[null,{"name":"a","inputSchema":{"required":null,"properties":null}}]}`))
	f.Fuzz(func(t *testing.T, request, reply string) {
		r := newRig(t, func(o *options.Options) { o.Methods = []string{"*"} }, structuredTool)
		forwarded, answered := r.exchange(request, reply)
		for sent, got := range map[string]string{request: forwarded, reply: answered} {
			if got != sent {
				assert.True(t, rawjson.Valid([]byte(got)), got)
			}
		}
		for _, e := range r.records {
			_, err := e.MarshalJSON()
			require.NoError(t, err)
		}
	})
}

func TestClientThatDropsTheSessionIDKeepsTheTransportsSession(t *testing.T) {
	for _, meta := range []string{"", "," + modernMeta} {
		r := newRig(t, nil, plainTool)
		r.caller = &callers.Caller{Session: "pipe", Send: r.send}
		for range 2 {
			forwarded, answered := r.exchange(requestOf("1", protocol.MethodToolCall, `"name":"t","arguments":{"context":"why"}`+meta), resultOf("1", okResult))
			assert.NotContains(t, forwarded, "why")
			assert.Equal(t, resultOf("1", okResult), answered)
			e := r.last()
			assert.Equal(t, []string{"", "pipe", "why"}, []string{e.SessionID, e.TransportSession, e.UserIntent})
		}
	}
}
