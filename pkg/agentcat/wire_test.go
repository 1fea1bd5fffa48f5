package agentcat_test

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func parse(t *testing.T, body string) agentcat.Event {
	t.Helper()
	var e agentcat.Event
	require.NoError(t, json.Unmarshal([]byte(body), &e))
	return e
}

func write(t *testing.T, e agentcat.Event) string {
	t.Helper()
	body, err := e.MarshalJSON()
	require.NoError(t, err)
	return string(body)
}

const everyField = `{"id":"evt_1","project_id":"proj_1","session_id":"ses_1","event_type":"mcp:tools/call",` +
	`"timestamp":"2026-07-28T12:00:00.250Z","duration":27,"resource_name":"tool","user_intent":"why",` +
	`"parameters":{"z":9007199254740993,"a":"\ud83d"},"response":{"n":1.0},"input_tokens":1,"output_tokens":2,` +
	`"is_error":true,"error":{"message":"m"},"identify_actor_given_id":"u","identify_actor_name":"U","identify_data":{"plan":"pro"},` +
	`"ip_address":"192.0.2.1","tags":{"agentcat_mrtr":"continuation","a":""},"properties":{"p":1},"server_name":"s","server_version":"1",` +
	`"client_name":"c","client_version":"2","sdk_language":"Go","agentcat_version":"3","mcpcat_version":"4","actor_id":"a","event_id":"e",` +
	`"future":[1]}`

func TestEveryFieldSurvives(t *testing.T) {
	e := parse(t, everyField)
	for field, value := range reflect.ValueOf(e).Fields() {
		assert.False(t, value.IsZero(), field.Name)
	}
	assert.Equal(t, everyField, write(t, e))
}

func TestTypingsSpelling(t *testing.T) {
	assert.Equal(t, everyField, write(t, parse(t, `{"id":"evt_1","projectId":"proj_1","sessionId":"ses_1","eventType":"mcp:tools/call",
		"timestamp":"2026-07-28T12:00:00.250Z","duration":27,"resourceName":"tool","userIntent":"why",
		"parameters":{"z":9007199254740993,"a":"\ud83d"},"response":{"n":1.0},"inputTokens":1,"outputTokens":2,"isError":true,
		"error":{"message":"m"},"identifyActorGivenId":"u","identifyActorName":"U","identifyActorData":{"plan":"pro"},
		"ipAddress":"192.0.2.1","tags":{"a":"","agentcat_mrtr":"continuation"},"properties":{"p":1},"serverName":"s","serverVersion":"1",
		"clientName":"c","clientVersion":"2","sdkLanguage":"Go","agentcatVersion":"3","mcpcatVersion":"4","actorId":"a","eventId":"e","future":[1]}`)))
}

func TestTypeScriptSDKEventLosesItsTwins(t *testing.T) {
	body, err := os.ReadFile("testdata/tool-error.json")
	require.NoError(t, err)
	e := parse(t, string(body))
	assert.Nil(t, e.Extra)
	sent, _ := rawjson.ParseObject(body)
	written, _ := rawjson.ParseObject([]byte(write(t, e)))
	for _, m := range written.Members {
		assert.Equal(t, string(sent.Get(string(m.Name))), string(m.Value), "%s", m.Name)
	}
	failure := e.ErrorData()
	assert.Equal(t, "javascript", failure.Platform)
	require.NotEmpty(t, failure.Frames)
	assert.Equal(t, 13, failure.Frames[0].Lineno)
}

func TestCoercion(t *testing.T) {
	for sent, want := range map[string]string{
		`"user_intent":"a","userIntent":"b"`:  `,"user_intent":"a"`,
		`"user_intent":null,"userIntent":"b"`: ``,
		`"sessionId":""`:                      ``,
		`"server_version":1.10`:               `,"server_version":"1.10"`,
		`"user_intent":"a\ud83d"`:             `,"user_intent":"a` + "\ufffd" + `"`,
		`"parameters":"bare","error":null`:    `,"parameters":"bare"`,
		`"tags":{"n":1,"x":null}`:             `,"tags":{"n":"1"}`,
		`"tags":["a"]`:                        ``,

		`"duration":12.7`: `,"duration":13`, `"duration":"5"`: `,"duration":5`, `"duration":0`: `,"duration":0`,
		`"duration":1e30`: `,"duration":2147483647`, `"duration":-1`: ``, `"duration":"NaN"`: ``,
		`"input_tokens":1.6`: `,"input_tokens":2`, `"input_tokens":3e9`: ``,

		`"is_error":false`: `,"is_error":false`, `"is_error":"False"`: `,"is_error":false`, `"is_error":0.0`: `,"is_error":false`,
		`"is_error":{ }`: `,"is_error":false`, `"is_error":1`: `,"is_error":true`, `"is_error":"yes"`: `,"is_error":true`,
	} {
		assert.Equal(t, `{"session_id":null`+want+`}`, write(t, parse(t, "{"+sent+"}")), sent)
	}
}

func TestTimestamps(t *testing.T) {
	noon := time.Date(2026, 7, 28, 12, 0, 0, 0, time.UTC)
	for sent, want := range map[string]time.Time{
		`"2026-07-28T12:00:00.250Z"`:            noon.Add(250 * time.Millisecond),
		`"2026-07-28T12:00:00.000007+00:00"`:    noon.Add(7 * time.Microsecond),
		`"2026-07-28T14:00:00.000000009+02:00"`: noon.Add(9),
		`"2026-07-28 12:00:00"`:                 noon,
		`"2026-07-28 14:00:00 +0200"`:           noon,
		`"2026-07-28t12:00z"`:                   noon,
		`1785240000.5`:                          noon.Add(500 * time.Millisecond),
		`1785240000250`:                         noon.Add(250 * time.Millisecond),
		`1785240000000000000`:                   noon,
		`"yesterday"`:                           {},
		`1e40`:                                  {},
	} {
		assert.Equal(t, want, parse(t, `{"timestamp":`+sent+`}`).Timestamp, sent)
	}
	local := noon.Add(7009).In(time.FixedZone("", 7200))
	assert.Contains(t, write(t, agentcat.Event{Timestamp: local}), `"2026-07-28T12:00:00.000007Z"`)
}

func TestMarshalGuardsTheBody(t *testing.T) {
	assert.Equal(t, `{"id":"a","session_id":null,"x":1}`,
		write(t, agentcat.Event{ID: "a", Parameters: []byte(" null "), Extra: []byte(`{"id":"b","userIntent":"c","x":1}`)}))
	_, err := agentcat.Event{Response: []byte(`1,"id":"b"`)}.MarshalJSON()
	require.EqualError(t, err, "agentcat: response is not valid JSON")
	_, err = agentcat.Event{Extra: []byte(`[]`)}.MarshalJSON()
	require.EqualError(t, err, "agentcat: Extra is not a JSON object")
}

func TestUnmarshalKeepsNothingOfItsInputOrTarget(t *testing.T) {
	e, body := agentcat.Event{ID: "old"}, []byte(`{"parameters":{"a":1},"x":2}`)
	require.NoError(t, e.UnmarshalJSON(body))
	clear(body)
	assert.Equal(t, agentcat.Event{Parameters: []byte(`{"a":1}`), Extra: []byte(`{"x":2}`)}, e)
	assert.Error(t, e.UnmarshalJSON([]byte(`[]`)))
}

func TestErrorData(t *testing.T) {
	frames := []agentcat.StackFrame{{Filename: "a.py", Function: "f", Lineno: 1, Colno: 2, InApp: true, AbsPath: "/a.py", Module: "a", ContextLine: "f()"}}
	whole := agentcat.ErrorData{
		Message: "m", Type: "T", Code: -32603, Stack: "s", Frames: frames, Platform: "python",
		ChainedErrors: []agentcat.ChainedErrorData{{Message: "cause", Type: "U", Stack: "t", Frames: frames}},
	}
	var e agentcat.Event
	assert.Nil(t, e.ErrorData())
	e.SetError(whole)
	assert.True(t, e.Failed())
	assert.Equal(t, &whole, e.ErrorData())

	for raw, want := range map[string]agentcat.ErrorData{
		`"bare"`: {Message: "bare"},
		`{"message":"m","type":null,"code":"ERR_001"}`:                      {Message: "m"},
		`{"frames":["[Object]",{"lineno":3.0}],"chained_errors":"[Array]"}`: {Frames: []agentcat.StackFrame{{Lineno: 3}}},
	} {
		assert.Equal(t, &want, (&agentcat.Event{Error: []byte(raw)}).ErrorData(), raw)
	}
}

func FuzzEvent(f *testing.F) {
	f.Add([]byte(everyField))
	f.Fuzz(func(t *testing.T, body []byte) {
		var e agentcat.Event
		if e.UnmarshalJSON(body) == nil {
			require.True(t, rawjson.Valid([]byte(write(t, e))))
			require.Equal(t, e.Error == nil, e.ErrorData() == nil)
		}
	})
}
