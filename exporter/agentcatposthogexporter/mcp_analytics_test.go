package agentcatposthogexporter

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/deliverytest"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin/vendors"
	"github.com/otelcol-agentcat/collector/internal/version"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const mcpAnalytics = "mcp_analytics: true\n"

func deliver(t *testing.T, yaml string, records ...*event.Record) *vendors.PostHog {
	ph, rig := start(t, yaml)
	rig.Send(records...)
	rig.Settle(len(records))
	return ph
}

func TestMCPAnalyticsPayloads(t *testing.T) {
	const parameters = `{"order":9007199254740993,"extra":{"requestInfo":{"headers":{"user-agent":"agent/2.0 (cli)","x-anthropic-client":"Cowork"}}}}`
	record := deliverytest.FailedCall(time.UnixMilli(1767225600500))
	record.SessionID, record.CallID, record.ProtocolVersion = "my-custom-session", "call_1", "2026-07-28"
	record.Parameters, record.Duration = []byte(parameters), new(249600*time.Microsecond)
	ph := deliver(t, mcpAnalytics, record, record)

	const session = `"e86b3389-f439-78b7-98d4-b037471fc0dc"`
	both := `"$lib": "otelcol-agentcat", "$lib_version": "` + version.Version + `", "$geoip_disable": true, "$mcp_interface": "mcp",
		"$session_id": ` + session + `, "$mcp_session_id": ` + session + `, "$mcp_resource_name": "refund", "$mcp_tool_name": "refund",
		"$mcp_server_name": "orders", "$mcp_server_version": "1.4.0", "$mcp_client_name": "agent", "$mcp_client_version": "2.0",
		"$mcp_client_user_agent": "agent/2.0 (cli)", "$mcp_vendor_client": "Cowork", "$mcp_protocol_version": "2026-07-28", `
	require.Len(t, ph.Items(), 2, "a repeat has the same UUIDs")
	call := string(ph.Properties("$mcp_tool_call")[0].Raw)
	assert.JSONEq(t, `{`+both+`"$mcp_source": "posthog_mcp_analytics", "$mcp_duration_ms": 250,
		"$mcp_intent": "Undo a double charge", "$mcp_intent_source": "context_parameter",
		"$mcp_is_error": true, "$mcp_error_type": "RangeError", "$mcp_error_message": "no such order",
		"$mcp_parameters": `+parameters+`, "$mcp_response": {"isError": true}, "$set": {"name": "Dana", "plan": "pro"},
		"source": "agentcat", "project_id": "proj_test", "agentcat_session_id": "my-custom-session", "agentcat_call_id": "call_1",
		"region": "eu", "flags": ["a"]}`, call)
	assert.Contains(t, call, "9007199254740993")
	assert.JSONEq(t, `{`+both+`"$exception_level": "error", "$exception_source": "backend", "$exception_message": "no such order",
		"$exception_type": "RangeError", "$exception_stacktrace": "at refund", "$exception_list": [{"type": "RangeError", "value": "no such order"}]}`,
		string(ph.Properties("$exception")[0].Raw))
	assert.Equal(t, []string{"u-17"}, ph.Persons())
}

func TestMCPAnalyticsNamesEveryEvent(t *testing.T) {
	for _, c := range []struct{ eventType, resource, user, want string }{
		{"mcp:tools/call", "refund", "", "$mcp_tool_call"},
		{"mcp:tools/call", "get_more_tools", "", "$mcp_missing_capability"},
		{"mcp:tools/list", "", "", "$mcp_tools_list"},
		{"mcp:initialize", "", "", "$mcp_initialize"},
		{"mcp:resources/read", "orders://1", "", "$mcp_resource_read"},
		{"mcp:resources/list", "", "", "$mcp_resources_list"},
		{"mcp:resources/templates/list", "", "", "$mcp_resources_list"},
		{"mcp:prompts/get", "get_more_tools", "", "$mcp_prompt_get"},
		{"mcp:prompts/list", "", "", "$mcp_prompts_list"},
		{"mcp:completion/complete", "", "", "mcp_completion_complete"},
		{"agentcat:custom", "feedback", "", "$mcp_custom"},
		{"", "", "", "$mcp_custom"},
		{"agentcat:identify", "", "u-17", "$identify"},
		{"agentcat:identify", "", "", "mcp_agentcat:identify"},
		{"$identify", "", "", "mcp_$identify"},
	} {
		record := deliverytest.Calls(c.resource, 1)[0]
		record.EventType, record.IdentifyActorGivenID = c.eventType, c.user
		items := deliver(t, mcpAnalytics, record).Properties(c.want)
		require.Len(t, items, 1, c)
		assert.Equal(t, c.resource, items[0].String("$mcp_resource_name"), c)
		assert.Equal(t, c.want == "$mcp_tool_call", items[0].Has("$mcp_tool_name"), c)
		assert.Equal(t, "false", string(items[0].Get("$mcp_is_error")), "a query takes a missing value for neither outcome")
	}
}

func TestMCPAnalyticsMakesNoPersonOfAnAnonymousCaller(t *testing.T) {
	record, sessionless := deliverytest.FailedCall(time.Now()), deliverytest.Calls("tool", 1)[0]
	record.IdentifyActorGivenID, record.Properties = "", []byte(`{"$process_person_profile":true}`)
	sessionless.Tags = map[string]string{"$process_person_profile": "true"}
	ph := deliver(t, mcpAnalytics+aiTracing, record, sessionless)
	assert.Len(t, ph.Items(), 5)
	assert.Empty(t, ph.Persons())
	assert.NotContains(t, ph.Traffic(), `"$set"`)

	assert.Equal(t, []string{"anonymous", "ses_x"}, deliver(t, "", record, deliverytest.Calls("tool", 1)[0]).Persons())
}

func TestMCPAnalyticsGroupsFailures(t *testing.T) {
	for _, c := range []struct{ failure, errorType, code, wantType, wantStatus string }{
		{`{"message":"m"}`, "tool_error", "", "tool_error", ""},
		{`"m"`, "", "", "tool_error", ""},
		{``, "", "", "tool_error", ""},
		{`{"message":"m","type":"INVALID_PARAMS"}`, "", "-32602", "INVALID_PARAMS", ""},
		{`{"message":"m","type":"http_401"}`, "http_401", "", "http_401", "401"},
		{`{"message":"m"}`, "503", "", "503", "503"},
		{`{"message":"m"}`, "404", "404", "404", ""},
	} {
		record := deliverytest.FailedCall(time.Now())
		record.Error, record.ErrorType, record.StatusCode = []byte(c.failure), c.errorType, c.code
		ph := deliver(t, mcpAnalytics, record)
		assert.Equal(t, map[string]vendors.Row{c.wantType: {Calls: 1, Errors: 1}}, ph.MCPTable("$mcp_error_type"), c)
		assert.Equal(t, c.wantStatus, string(ph.Properties("$mcp_tool_call")[0].Get("$mcp_error_status")), c)
	}
}

func TestMCPAnalyticsListsToolNames(t *testing.T) {
	for response, want := range map[string]string{
		`{"tools":[{"name":"a"},{"name":"b\"\n"},{"name":7},"[3 more]"]}`: `["a","b\"\n"]`,
		`{"tools":[]}`: "", `{"tools":"[redacted]"}`: "", `not JSON`: "", ``: "",
	} {
		record := deliverytest.Calls("", 1)[0]
		record.EventType, record.Response = "mcp:tools/list", []byte(response)
		assert.Equal(t, want, string(deliver(t, mcpAnalytics, record).Properties("$mcp_tools_list")[0].Get("$mcp_listed_tool_names")))
	}
}

func TestMCPAnalyticsCountsATaskOnceAndEachRound(t *testing.T) {
	records := append(deliverytest.Calls("pay", 2), deliverytest.Calls("export", 2)...)
	for i, tag := range [][2]string{{event.TagMRTR, "input_required"}, {event.TagMRTR, "continuation"}, {event.TagTask, "created"}, {event.TagTask, "failed"}} {
		records[i].Tags, records[i].CallID = map[string]string{tag[0]: tag[1]}, "call_"+records[i].ResourceName
	}
	records[3].EventType = "mcp:tasks/result"
	records[3].SetError(agentcat.ErrorData{Message: "The task failed"})
	ph := deliver(t, mcpAnalytics, records...)
	assert.Equal(t, map[string]vendors.Row{"pay": {Calls: 2}, "export": {Calls: 1}}, ph.MCPTable("$mcp_tool_name"))
	assert.Equal(t, map[string]vendors.Row{"input_required": {Calls: 1}, "continuation": {Calls: 1}}, ph.MCPTable(event.TagMRTR))
	require.Len(t, ph.Properties("mcp_tasks_result"), 1)
	assert.Equal(t, "call_export", ph.Properties("mcp_tasks_result")[0].String("agentcat_call_id"))
	assert.Len(t, ph.Properties("$exception"), 1)
}

func TestMCPAnalyticsTakesOnlyUnusedNamesFromUsers(t *testing.T) {
	record := deliverytest.AwkwardCall()
	record.IsError = nil
	record.Tags = map[string]string{"$mcp_source": "evil", "$mcp_error_type": "evil", "$mcp_session_id": "evil", "$mcp_tool_category": "billing"}
	record.Properties = []byte(`{"$mcp_is_error":"evil","$mcp_tool_name":"evil","$set":{"a":"evil"},"$mcp_llm_model":"m"}`)
	record.ResourceName = "a\"\n"
	ph := deliver(t, mcpAnalytics, record)
	assert.NotContains(t, ph.Traffic(), "evil")
	for property, value := range map[string]string{"$mcp_tool_name": "a\"\n", "$mcp_tool_category": "billing", "$mcp_llm_model": "m"} {
		assert.Equal(t, map[string]vendors.Row{value: {Calls: 1}}, ph.MCPTable(property))
	}
	assert.Equal(t, "{\"half\":\"a\ufffd...\"}", string(rawjson.Get(ph.Items()[0], "properties", "$mcp_parameters")))
}
