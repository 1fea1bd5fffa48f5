package agentcatredactprocessor

import (
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func TestPayloads(t *testing.T) {
	r := newRig(t, "{}")
	for _, c := range []struct{ name, in, want string }{
		{
			"sensitive keys", `{"password":"x","otp":0,"secret":{"a":[1]},"token":null,"auth":true,"apiKey":""}`,
			`{"password":"[redacted]","otp":"[redacted]","secret":"[redacted]","token":null,"auth":true,"apiKey":"[redacted]"}`,
		},
		{"repeated and escaped keys", `{"password":"a","pass\u0077ord":"b"}`, `{"password":"[redacted]","pass\u0077ord":"[redacted]"}`},
		{
			"pairs", `[{"Value":["` + testEmail + `"],"NAME":"Cookie"},{"key":"token","values":true},{"name":"size","value":1}]`,
			`[{"Value":"[redacted]","NAME":"Cookie"},{"key":"token","values":true},{"name":"size","value":1}]`,
		},
		{
			"schemas", `{"properties":{"password":{"type":"string","x-secret":{}},"token":"x"}}`,
			`{"properties":{"password":{"type":"string","x-secret":"[redacted]"},"token":"[redacted]"}}`,
		},
		{"a command's arguments", `["--token","x","--password","--host","a"]`, `["--token","[redacted]","--password","--host","a"]`},
		{"cards as numbers", `[` + testCard + `,` + testCard + `.0,0.` + testCard + `]`, `["[redacted:payment_card]","[redacted:payment_card]",0.` + testCard + `]`},
		{"keys stay apart", `{"a@example.com":1,"b@example.com":2}`, `{"[redacted:email]":1,"[redacted:email] #2":2}`},
		{"a key that is a secret", `{"` + testToken + `":"kept"}`, `{"[redacted:secrets]":"kept"}`},
		{"escapes", `"\ud83d \u00e9\/ \u0064ana\u0040example.com\n"`, `"\ud83d \u00e9\/ [redacted:email]\n"`},
		{
			"JSON in a string", quoted("{\n \"password\": 7, \"n\": 9007199254740993, \"in\": " + quoted(`{"token":"x"}`) + "}"),
			quoted("{\n \"password\": \"[redacted]\", \"n\": 9007199254740993, \"in\": " + quoted(`{"token":"[redacted]"}`) + "}"),
		},
		{"a byte order mark", quoted("\ufeff{\"otp\":1}"), quoted("\ufeff{\"otp\":\"[redacted]\"}")},
		{"JSON Lines", quoted("{\"otp\":1}\n{\"otp\":2}\n"), quoted("{\"otp\":\"[redacted]\"}\n{\"otp\":\"[redacted]\"}\n")},
		{"JSON that was cut", quoted(`[{"password":"x","to":"` + testEmail + `...`), quoted(`[{"password":"[redacted:secrets]","to":"[redacted:email]...`)},
		{"invalid UTF-8", "\"a\xff" + testEmail + `"`, "\"a\ufffd[redacted:email]\""},
		{"a data URI", `"data:image/png;base64,AAAA"`, `"[binary data redacted - not supported by AgentCat]"`},
		{"long base64", `"` + strings.Repeat("A", 10240) + `"`, `"[binary data redacted - not supported by AgentCat]"`},
	} {
		assert.Equal(t, c.want, argumentsOf(r.pass(t, toolCall(c.in, ""))), c.name)
	}
	for _, kept := range []string{
		`{"order":4532015112830367,"id":"4532015112830367","uuid":"123e4567-e89b-42d3-a456-426614174000","at":1798761600000}`,
		`{"commit":"9fceb02d0ae598e95dc970b74767f19372d61af8","pageToken":"CAUQAA","max_tokens":5,"_meta":{"progressToken":1}}`,
		`"` + strings.Repeat("A", 10239) + `"`,
	} {
		assert.Equal(t, kept, argumentsOf(r.pass(t, toolCall(kept, ""))))
	}
}

func TestPatternsSeeNumbersOnlyInText(t *testing.T) {
	out := newRig(t, `patterns: ['\b\d{6}\b']`).pass(t, toolCall(`[123456,"[123456,7,true]"]`, ""))
	assert.Equal(t, `[123456,"[\"[redacted]\",7,true]"]`, argumentsOf(out))
}

func TestJSONNestedTooOftenIsMaskedWhole(t *testing.T) {
	text := `{"note":"hunter2"}`
	for range 9 {
		text = "[" + quoted(text) + "]"
	}
	assert.NotContains(t, argumentsOf(newRig(t, "{}").pass(t, toolCall(text, ""))), "hunter2")
}

func TestSanitization(t *testing.T) {
	r := newRig(t, "{}")
	notice := func(what string) string { return quoted("[" + what + " redacted - not supported by AgentCat]") }
	block := func(what string) string { return `{"type":"text","text":` + notice(what) + `}` }
	const kept = `{"type":"resource_link","uri":"a:b"},{"type":"resource","resource":{"text":"t"}},"[Object]"`
	for in, want := range map[string]string{
		`{"content":[{"data":"` + testToken + `","type":"image"},{"type":"audio","data":"AA"},{"type":"resource","resource":{"blob":null}},` + kept + `]}`: `{"content":[` +
			block("image content") + `,` + block("audio content") + `,` + block("binary resource content") + `,` + kept + `]}`,
		`{"content":[{"type":"video"},{"a":1},{"type":"` + testEmail + `"}]}`: `{"content":[` + block(`unsupported content type "video"`) + `,` +
			block(`unsupported content type "undefined"`) + `,` + block(`unsupported content type "undefined"`) + `]}`,
		`{"contents":[{"uri":"a:b","blob":"AA"}]}`:                                `{"contents":[{"uri":"a:b","blob":` + notice("binary resource content") + `}]}`,
		`{"messages":[{"role":"user","content":{"type":"image","data":"AA"}}]}`:   `{"messages":[{"role":"user","content":` + block("image content") + `}]}`,
		`{"structured_content":{"a":"` + strings.Repeat(`QUJD\n`, 3000) + `=="}}`: `{"structured_content":{"a":` + notice("binary data") + `}}`,
		`{"structuredContent":{"content":[{"type":"image"}]}}`:                    `{"structuredContent":{"content":[{"type":"image"}]}}`,
	} {
		assert.Equal(t, want, string(r.pass(t, toolCall("", in)).Response))
	}
}

func TestEveryTextOfTheRecordIsCovered(t *testing.T) {
	r := toolCall(quoted(testToken), quoted(testToken))
	for _, f := range event.Texts {
		if f.Class != event.ClassSystem {
			*f.Of(r) = "a " + testToken
		}
	}
	object := []byte(`{"a":` + quoted(testToken) + `}`)
	r.Error, r.Properties, r.IdentifyData, r.Extra, r.ServerInfo = object, object, object, object, object
	r.SessionID, r.SessionKey, r.IPAddress, r.TraceState, r.TraceLink, r.Origin = testToken, testToken, testToken, "a="+testToken, testToken, testToken
	r.IdentifyActorGivenID, r.IdentifyActorName, r.ActorID = testToken, testToken, testToken
	r.TraceParent = "01-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01-" + testToken
	r.Tags = map[string]string{"a": testToken, testToken: "b", event.TagAgentID: testToken, event.TagSessionSource: testToken}
	logs := eventlog.ToLogs(r)
	attrs := firstRecord(logs).Attributes()
	attrs.PutBool(eventlog.AttrRedacted, true)
	attrs.PutStr(testToken, "a key")
	attrs.PutStr("http.request.header.cookie", testToken[10:])
	attrs.PutEmptyMap("other").PutEmptySlice("list").AppendEmpty().SetStr(testToken)
	attrs.PutEmptyBytes("bytes").FromRaw([]byte(testToken))
	require.NoError(t, attrs.PutEmptySlice(eventlog.AttrRedactions).FromRaw([]any{testToken, "key at " + testToken, 7}))
	firstRecord(logs).Body().SetStr(testToken)

	out := dump(t, newRig(t, "{}").passLogs(t, logs))
	assert.Contains(t, out, testEventID)
	assert.NotContains(t, out, testToken[10:])
	assert.NotContains(t, out, base64.StdEncoding.EncodeToString([]byte(testToken)))
	assert.NotContains(t, out, eventlog.AttrSessionKey)
}

func TestNamesAndSystemFieldsEscapePatterns(t *testing.T) {
	r := toolCall(`{"session_id":"`+testSession+`","a":"acme"}`, "")
	r.ProjectID, r.EventType, r.ResourceName, r.ServerName, r.ClientName = "proj_acme", "mcp:tools/call", "acme_search", "acme", testEmail
	r.IdentifyActorGivenID, r.IdentifyActorName, r.IdentifyData = testEmail, "acme", []byte(`{"mail":"`+testEmail+`","token":"x"}`)
	want := *r
	want.Parameters = []byte(`{"arguments":{"session_id":"` + testSession + `","a":"[redacted]"}}`)
	want.IdentifyData = []byte(`{"mail":"` + testEmail + `","token":"[redacted]"}`)
	rig := newRig(t, `{patterns: [acme, '\w{25,}', call], sensitive_keys: {add: [session]}}`)
	assert.Equal(t, &want, rig.pass(t, r))

	r.EventType, r.ResourceName = "mcp:resources/read", "https://acme.example/a?token=x"
	assert.Equal(t, "https://[redacted].example/a?token=[redacted:secrets]", rig.pass(t, r).ResourceName)
}

func TestSessions(t *testing.T) {
	derived := func(key string) string { return agentcat.DeriveID(agentcat.PrefixSession, key, "proj_demo") }
	rig := newRig(t, "{}")
	for _, c := range []struct{ name, session, key, conversation, transport, source, want string }{
		{name: "its own", session: testSession, key: "k", want: testSession},
		{name: "free-form", session: "task-7", want: "task-7"},
		{name: "free-form and private", session: testEmail, want: derived(testEmail)},
		{name: "hook first", key: " k\n", conversation: "c", transport: "t", want: derived("k")},
		{name: "hook with an id", key: testSession, want: derived(testSession)},
		{name: "conversation", key: " ", conversation: "c", transport: "t", want: derived("c")},
		{name: "conversation that is a session", conversation: testSession, want: testSession},
		{name: "transport, before it is masked", transport: testToken, want: derived(testToken)},
		{name: "invalid", transport: "t", source: event.SessionInvalid},
		{name: "foreign", key: "k", source: event.SessionForeign},
		{name: "nothing"},
	} {
		r := toolCall("", "")
		r.SessionID, r.SessionKey, r.TransportSession, r.Tags = c.session, c.key, c.transport, map[string]string{event.TagSessionSource: c.source}
		logs := eventlog.ToLogs(r)
		firstRecord(logs).Attributes().PutStr(eventlog.AttrConversationID, c.conversation)
		logs = rig.passLogs(t, logs)
		assert.Equal(t, c.want, firstEvent(logs).SessionID, c.name)
		assert.Empty(t, firstEvent(logs).SessionKey, c.name)
		r.SessionID = c.want
		trace, _ := r.TraceIDs()
		assert.Equal(t, pcommon.TraceID(trace), firstRecord(logs).TraceID(), c.name)
	}
}

func TestTwoUsersNeverShareAnID(t *testing.T) {
	for _, yaml := range []string{"{}", "{hash_key: k}", "{hash_key: k, hash_identity: true}"} {
		rig, seen := newRig(t, yaml), map[string]bool{}
		for _, prefix := range []string{"u-", testToken, "password=", strings.Repeat("a", 300)} {
			for _, id := range []string{prefix + "1", prefix + "2"} {
				r := toolCall("", "")
				r.IdentifyActorGivenID, r.ActorID = id, id
				out := rig.pass(t, r)
				assert.Equal(t, out.IdentifyActorGivenID, out.ActorID)
				assert.Equal(t, prefix == "u-" && !strings.Contains(yaml, "hash_identity"), out.ActorID == id)
				assert.False(t, seen[out.ActorID], out.ActorID)
				seen[out.ActorID] = true
			}
		}
	}
}

func TestHashes(t *testing.T) {
	r := toolCall(`{"password":"`+testEmail+`","to":"`+testEmail+`"}`, textResult(`{"to":"dana\u0040example.com"}`))
	r.IdentifyActorName, r.IdentifyData = "Dana", []byte(quoted(testEmail))
	out := newRig(t, "{hash_key: k, hash_identity: true}").pass(t, r)
	require.Regexp(t, `^"\[redacted:email:[0-9a-f]{16}\]"$`, string(out.IdentifyData))
	mask := string(out.IdentifyData)
	assert.Equal(t, `{"password":`+strings.Replace(mask, ":email", "", 1)+`,"to":`+mask+`}`, argumentsOf(out))
	assert.Equal(t, `{"to":`+mask+`}`, firstText(out))
	assert.Regexp(t, `^\[redacted:identity:[0-9a-f]{32}\]$`, out.IdentifyActorName)
	assert.Equal(t, out, newRig(t, "{hash_key: other, hash_identity: true}").pass(t, out), "a collector with another key")
	assert.NotEqual(t, mask, string(newRig(t, "{hash_key: other, hash_identity: true}").pass(t, r).IdentifyData))
}

func TestAllowedValuesAndKeys(t *testing.T) {
	const arguments = `{"to":"help@example.com","token":"demo","signature":"f(a)"}`
	rig := newRig(t, `{allowed_values: ['help@example\.com', '^demo$'], sensitive_keys: {allow: [signature]}}`)
	assert.Equal(t, arguments, argumentsOf(rig.pass(t, toolCall(arguments, ""))))
}

func TestClientAddressIsRemovedRatherThanMasked(t *testing.T) {
	r := toolCall("", "")
	r.IPAddress = "203.0.113.7"
	assert.Equal(t, r.IPAddress, newRig(t, "{}").pass(t, r).IPAddress)
	assert.Empty(t, newRig(t, "{detectors: [ip_address]}").pass(t, r).IPAddress)
}

func TestTags(t *testing.T) {
	r := toolCall("", "")
	r.Tags = map[string]string{
		"a b": "", "api_key": "x", "auth": "true", "b": "to " + testEmail, event.TagAgentID: "m|h|abcd", event.TagSessionSource: event.SessionMinted,
		"bad!": "x", "break": "a\nb", "big": strings.Repeat("é", 201), strings.Repeat("a", 33): "x",
	}
	for i := range 2000 {
		r.Tags[fmt.Sprintf("z%04d", i)] = "x"
	}
	want := map[string]string{
		"a b": "", "api_key": "[redacted]", "auth": "true", "b": "to [redacted:email]", event.TagAgentID: "m|h|abcd", event.TagSessionSource: event.SessionMinted,
	}
	for i := range 46 {
		want[fmt.Sprintf("z%04d", i)] = "x"
	}
	rig := newRig(t, "{}")
	assert.Equal(t, want, rig.pass(t, r).Tags)
	assert.Equal(t, map[string]int64{"invalid_tag": 4 + 2000 - 46}, rig.count(t, "dropped_fields"))
}

func TestInvalidJSONFailsClosed(t *testing.T) {
	for _, invalid := range []string{`{"note":"hunter2"`, `hunter2`, `{} "hunter2"`, " ", strings.Repeat("[", 20000) + `"hunter2"` + strings.Repeat("]", 20000)} {
		rig := newRig(t, "rules: [{mask: [result.a, error]}]")
		r := toolCall(`{"a":1}`, invalid)
		r.Extra = []byte(`"hunter2"`)
		want := toolCall(`{"a":1}`, "")
		want.Tags = map[string]string{event.TagPayloadOmitted: "response"}
		assert.Equal(t, want, rig.pass(t, r))
		assert.Equal(t, map[string]int64{"invalid_json": 2}, rig.count(t, "dropped_fields"))

		r.EventType, r.ServerInfo = event.TypeServerInfo, []byte(invalid)
		assert.Nil(t, rig.pass(t, r))
		assert.Equal(t, map[string]int64{"invalid_json": 1}, rig.count(t, "dropped_events"))
		assert.NotContains(t, fmt.Sprint(rig.logged.All()), "hunter2")
	}
}

func TestServerInfo(t *testing.T) {
	body := func(text string) string {
		tool := `{"name":"acme_login","description":"` + text + `","inputSchema":{"properties":{"password":{"type":"string"}},"$defs":{"Credentials":{}}}}`
		return `{"project_id":"proj_acme","server_name":"acme","instructions":"` + text + `","features":{"tools":[` + strings.Repeat(tool+",", 999) + tool + `]}}`
	}
	r := toolCall("", "")
	r.EventType, r.SessionID, r.ServerInfo = event.TypeServerInfo, "", []byte(body("acme "+testEmail+" "+testToken))
	out := newRig(t, `{patterns: [acme], rules: [{when: 'true', drop: true}]}`).pass(t, r)
	assert.Equal(t, body("[redacted] [redacted:email] [redacted:secrets]"), string(out.ServerInfo))
}

func TestFindingsAndMetrics(t *testing.T) {
	r := toolCall(`{"password":"x","a.b":["`+testEmail+`","`+testEmail+`"],"`+testEmail+`":{"n":`+testCard+`},"h":{"name":"token","value":{"hunter2":"`+testEmail+`"}}}`,
		textResult(`{"zip":1,"key":"api_key_1"}`))
	rig := newRig(t, `{patterns: ['api_key_\d'], rules: [{tools: [other], drop: true}, {remove: [result.zip]}]}`)
	attrs := firstRecord(rig.passLogs(t, eventlog.ToLogs(r))).Attributes().AsRaw()
	assert.Equal(t, []any{
		"email at parameters.arguments.*", `email at parameters.arguments.a\.b.*`, "key at parameters.arguments.h.value", "key at parameters.arguments.password",
		"pattern at response.content.*.text.key", "payment_card at parameters.arguments.*.n", "rule at result.zip",
	}, attrs[eventlog.AttrRedactions])
	assert.Equal(t, true, attrs[eventlog.AttrRedacted])
	assert.Equal(t, map[string]int64{"email": 3, "key": 2, "pattern": 1, "payment_card": 1, "rule": 1}, rig.count(t, "masks"))
	assert.Equal(t, map[string]int64{"1": 2}, rig.count(t, "rule_matches"), "once in each pass")
}

func TestFindingsAreBounded(t *testing.T) {
	members := make([]string, 100)
	for i := range members {
		members[i] = fmt.Sprintf(`"k%d":{"a":%q,"token":1}`, i, testEmail)
	}
	rig := newRig(t, "{}")
	findings, _ := firstRecord(rig.passLogs(t, eventlog.ToLogs(toolCall("{"+strings.Join(members, ",")+"}", "")))).Attributes().Get(eventlog.AttrRedactions)
	assert.Equal(t, 64, findings.Slice().Len())
	assert.Equal(t, map[string]int64{"email": 100, "key": 100}, rig.count(t, "masks"))
}

func TestOtherRecordsAreLeftAlone(t *testing.T) {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr(eventlog.AttrServiceName, testToken)
	lr := resource.ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	lr.Body().SetStr(testToken)
	lr.Attributes().PutStr("password", "x")
	want := dump(t, logs)
	eventlog.ToLogs(toolCall("", "")).ResourceLogs().MoveAndAppendTo(logs.ResourceLogs())
	assert.Equal(t, want, dump(t, newRig(t, `rules: [{when: 'true', drop: true}]`).passLogs(t, logs)))
}

func TestConcurrentCallers(t *testing.T) {
	rig := newRig(t, `{hash_key: k, rules: [{when: 'log.body != ""', mask: [result.*.note]}]}`)
	r := workload(t, 1)
	want := rig.pass(t, r)
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() { assert.NoError(t, rig.logs.ConsumeLogs(t.Context(), eventlog.ToLogs(r, r, r))) })
	}
	wg.Wait()
	for _, logs := range rig.sink.AllLogs() {
		for _, lr := range eventlog.All(logs) {
			require.Equal(t, want, readEvent(lr))
		}
	}
}
