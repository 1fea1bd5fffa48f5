package agentcatposthogexporter

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/deliverytest"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin/vendors"
)

const aiTracing = "enable_ai_tracing: true\n"

func start(t *testing.T, yaml string) (*vendors.PostHog, *deliverytest.Rig) {
	ph := vendors.NewPostHog("not-a-real-key")
	t.Cleanup(func() {
		ph.Close()
		assert.Empty(t, ph.Faults())
	})
	return ph, deliverytest.Start(t, NewFactory(), yaml+"api_key: not-a-real-key\nendpoint: "+ph.URL+"/\nsending_queue: {batch: {flush_timeout: 5ms}}")
}

func TestUUIDsAreThoseOfTheSDKs(t *testing.T) {
	for id, want := range map[string]string{
		"ses_2bCg3fv09poapZdDQUDJsT2UCvG": "018d2516-ed20-7aa6-bb1b-0022e72f2b09",
		"ses_2yXlSmKnrVgSWKGxWkkGlLaGu7v": "01977375-f600-7355-b83a-0dea9024f86c",
		"evt_2rf1E3grYK2Vg9xFt9cIzKrfCnh": "01946967-d500-7a34-a23b-3266fc83bf19",
		"ses_000000000000000000000000000": "0145f680-b000-72dd-9660-4a400f542404",
		"ses_session45600000000000000000": "6c350afa-fa75-7081-b0c6-8ad3272daa6c",
		"my-custom-session":               "e86b3389-f439-78b7-98d4-b037471fc0dc",
		"evt_test123":                     "16abe8cf-1d05-7811-87f2-fd2f9686af87",
	} {
		assert.Equal(t, want, uuid(id, ""), id)
	}
}

func TestEventNames(t *testing.T) {
	for eventType, want := range map[string]string{
		"mcp:tools/call": "mcp_tool_call", "mcp:tools/list": "mcp_tools_list", "mcp:initialize": "mcp_initialize",
		"mcp:resources/read": "mcp_resource_read", "mcp:resources/list": "mcp_resources_list",
		"mcp:prompts/get": "mcp_prompt_get", "mcp:prompts/list": "mcp_prompts_list",
		"mcp:resources/templates/list": "mcp_resources_templates_list", "agentcat:custom": "mcp_agentcat:custom", "": "mcp_event",
	} {
		assert.Equal(t, want, eventName(eventType))
	}
}

func TestPayloads(t *testing.T) {
	ph, rig := start(t, aiTracing)
	record := deliverytest.FailedCall(time.UnixMilli(1767225600500))
	record.ID, record.SessionID = "evt_test123", "my-custom-session"
	rig.Send(record, record)
	rig.Settle(2)

	const (
		event, session = `"16abe8cf-1d05-7811-87f2-fd2f9686af87"`, `"e86b3389-f439-78b7-98d4-b037471fc0dc"`
		all            = `"$session_id": ` + session + `, "server_name": "orders", "client_name": "agent", `
		call           = `"resource_name": "refund", "tool_name": "refund", "server_version": "1.4.0", "client_version": "2.0", `
		custom         = `"source": "agentcat", "region": "eu", "flags": ["a"], `
	)
	items := ph.Items()
	require.Len(t, items, 3, "a repeat has the same UUIDs")
	for i, want := range [][2]string{
		{"mcp_tool_call", all + call + custom + `"duration_ms": 250, "project_id": "proj_test", "user_intent": "Undo a double charge",
			"is_error": true, "parameters": {"order": 9007199254740993}, "response": {"isError": true}, "$set": {"name": "Dana", "plan": "pro"}`},
		{"$exception", all + call + `"$exception_source": "backend", "$exception_message": "no such order", "$exception_type": "RangeError",
			"$exception_stacktrace": "at refund", "$exception_list": [{"type": "RangeError", "value": "no such order"}]`},
		{"$ai_span", all + custom + `"$ai_trace_id": ` + session + `, "$ai_span_id": ` + event + `, "$ai_span_name": "refund",
			"$ai_session_id": "agentcat_my-custom-session", "$ai_is_error": true, "$ai_latency": 0.25,
			"$ai_error": {"message": "no such order", "type": "RangeError", "stack": "at refund"},
			"$ai_input_state": {"order": 9007199254740993}, "$ai_output_state": {"isError": true}`},
	} {
		item, _ := rawjson.ParseObject(items[i])
		assert.JSONEq(t, `{"event": "`+want[0]+`", "distinct_id": "u-17", "timestamp": "2026-01-01T00:00:00.500Z", "type": "capture",
			"properties": {`+want[1]+`}}`, string(item.Without("uuid")))
	}
	assert.Equal(t, event, string(rawjson.Get(items[0], "uuid")))
	assert.Contains(t, string(items[0]), "9007199254740993")
}

func TestTagsAndPropertiesCannotOverwrite(t *testing.T) {
	ph, rig := start(t, aiTracing)
	record := deliverytest.Calls("tool", 1)[0]
	record.Tags = map[string]string{"source": "evil", "$session_id": "evil", "distinct_id": "evil", "$ai_model": "m", "both": "tag"}
	record.Properties = []byte(`{"\u0073ource":"evil","$set":{"a":"evil"},"$set_once":{"a":"evil"},"token":"evil","both":"property"}`)
	rig.Send(record)
	rig.Settle(1)
	require.Len(t, ph.Items(), 2)
	for _, item := range ph.Items() {
		assert.NotContains(t, string(item), "evil")
		assert.Contains(t, string(item), `"$ai_model":"m"`)
		assert.Contains(t, string(item), `"both":"property"`)
		assert.Contains(t, string(item), `"distinct_id":"anonymous"`)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	ph, rig := start(t, "")
	record := deliverytest.AwkwardCall()
	record.IdentifyActorGivenID = strings.Repeat("é", 255)
	rig.Send(record)
	rig.Settle(1)
	require.Len(t, ph.Items(), 2)
	assert.Equal(t, "{\"half\":\"a\ufffd...\"}", string(rawjson.Get(ph.Items()[0], "properties", "parameters")))
	assert.Equal(t, `"not JSON\n"`, string(rawjson.Get(ph.Items()[0], "properties", "response")))
}

func TestLargeBatchesKeepToTheLimits(t *testing.T) {
	// On a busy machine a request of 5 MB may outlast the default timeout, and its retry would be counted.
	ph, rig := start(t, "timeout: 5m\n")
	records := deliverytest.Calls("tool", 100)
	for _, r := range records[:24] {
		r.UserIntent = strings.Repeat("x", 900_000)
	}
	records[99].UserIntent = strings.Repeat("x", 1_000_000)
	rig.Send(records...)
	rig.Settle(100)
	assert.Len(t, ph.Items(), 99)
	assert.Equal(t, 1, rig.Dropped("too_large"))
	assert.Equal(t, 5, ph.Requests())
}

func TestConfig(t *testing.T) {
	cfg := createDefaultConfig().(*Config)
	assert.Equal(t, "https://us.i.posthog.com/batch/", cfg.batchURL())
	cfg.ClientConfig.Endpoint = "http://localhost:1/ingest/batch/"
	assert.Equal(t, "http://localhost:1/ingest/batch/", cfg.batchURL())

	for yaml, want := range map[string]string{
		"enable_ai_tracing: true":                        "api_key:",
		"{api_key: hunter2, endpoint: eu.i.posthog.com}": "endpoint: write a URL with a scheme",
	} {
		_, err := deliverytest.Load(t, NewFactory(), yaml)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
