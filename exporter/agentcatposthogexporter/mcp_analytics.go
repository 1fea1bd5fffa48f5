package agentcatposthogexporter

import (
	"cmp"
	"regexp"
	"time"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/internal/version"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// mcpAnalyticsForm is what PostHog's own SDK, @posthog/mcp, sends. The queries that read it are in
// https://github.com/PostHog/posthog/tree/master/products/mcp_analytics/backend.
var mcpAnalyticsForm = form{
	name: mcpEventName,
	main: mcpProperties,
	exception: func(e *delivery.Event) properties {
		return mcpCallProperties(e).with(exceptionProperties(e)).with(properties{"$exception_level": text("error")})
	},
	span: func(e *delivery.Event) properties { return spanProperties(e).with(senderProperties(e)) },
}

var mcpEventNames = map[string]string{
	agentcat.EventTypeToolCall:     "$mcp_tool_call",
	"mcp:tools/list":               "$mcp_tools_list",
	"mcp:initialize":               "$mcp_initialize",
	"mcp:resources/read":           "$mcp_resource_read",
	"mcp:resources/list":           "$mcp_resources_list",
	"mcp:resources/templates/list": "$mcp_resources_list",
	"mcp:prompts/get":              "$mcp_prompt_get",
	"mcp:prompts/list":             "$mcp_prompts_list",
	agentcat.EventTypeCustom:       "$mcp_custom",
	"":                             "$mcp_custom",
}

func mcpEventName(e *delivery.Event) string {
	switch {
	case reportsMissingTool(e):
		return "$mcp_missing_capability"
	// PostHog discards an $identify that has no person profile.
	case e.EventType == agentcat.EventTypeIdentify && e.IdentifyActorGivenID != "":
		return "$identify"
	}
	// Names with a $ are PostHog's to define, so any other event keeps its usual name.
	return cmp.Or(mcpEventNames[e.EventType], eventName(e.EventType))
}

func reportsMissingTool(e *delivery.Event) bool {
	return e.EventType == agentcat.EventTypeToolCall && e.ResourceName == inject.MissingToolName
}

// senderProperties are on every item, since one item without them would create a person or give one a location.
func senderProperties(e *delivery.Event) properties {
	p := properties{
		"$lib": text("otelcol-agentcat"), "$lib_version": text(version.Version),
		// The address that PostHog sees is the collector's.
		"$geoip_disable": delivery.Marshal(true), "$process_person_profile": nil,
	}
	// Otherwise each session would become a person.
	if e.IdentifyActorGivenID == "" {
		p["$process_person_profile"] = delivery.Marshal(false)
	}
	return p
}

// mcpCallProperties are those of both the main item and the exception.
func mcpCallProperties(e *delivery.Event) properties {
	headers, _ := rawjson.ParseObject(rawjson.Get(e.Parameters, "extra", "requestInfo", "headers"))
	// Some queries group by one of the two names and link to a page that filters by the other.
	session := text(uuid(e.SessionID, ""))
	p := senderProperties(e).with(properties{
		"$session_id": session, "$mcp_session_id": session, "$mcp_interface": text("mcp"),
		"$mcp_resource_name": text(e.ResourceName), "$mcp_tool_name": nil,
		"$mcp_server_name": text(e.ServerName), "$mcp_server_version": text(e.ServerVersion),
		"$mcp_client_name": text(e.ClientName), "$mcp_client_version": text(e.ClientVersion),
		"$mcp_client_user_agent": text(headers.String("user-agent")), "$mcp_vendor_client": text(headers.String("x-anthropic-client")),
		"$mcp_protocol_version": text(cmp.Or(e.ProtocolVersion, e.Tags[event.TagProtocolVersion])),
	})
	if e.EventType == agentcat.EventTypeToolCall && !reportsMissingTool(e) {
		p["$mcp_tool_name"] = text(e.ResourceName)
	}
	return p
}

func mcpProperties(e *delivery.Event) properties {
	p := mcpCallProperties(e).with(failureProperties(e)).with(properties{
		"$mcp_source": text("posthog_mcp_analytics"), "$mcp_intent": text(e.UserIntent), "$mcp_is_error": delivery.Marshal(e.Failed()),
		"$mcp_parameters": e.Parameters, "$mcp_response": e.Response,
		"$mcp_duration_ms": nil, "$mcp_intent_source": nil, "$mcp_listed_tool_names": listedToolNames(e),
		"source": text("agentcat"), "project_id": text(e.ProjectID),
		"agentcat_session_id": text(e.SessionID), "agentcat_call_id": text(e.CallID),
	})
	if e.Duration != nil {
		// A session's page reads the duration as an integer, and shows none for a fraction.
		p["$mcp_duration_ms"] = delivery.Marshal(e.Duration.Round(time.Millisecond).Milliseconds())
	}
	if e.EventType == agentcat.EventTypeToolCall && e.UserIntent != "" {
		p["$mcp_intent_source"] = text("context_parameter")
	}
	if e.IdentifyActorGivenID != "" {
		p["$set"] = person(e)
	}
	return p
}

// httpFailure matches the error type of a call that the server answered with an HTTP status.
var httpFailure = regexp.MustCompile(`^(?:http_)?([1-5]\d\d)$`)

// failureProperties are what a tool's failures are grouped by. That table does not read the $exception.
func failureProperties(e *delivery.Event) properties {
	p := properties{"$mcp_error_type": nil, "$mcp_error_message": nil, "$mcp_error_status": nil}
	if !e.Failed() {
		return p
	}
	data := cmp.Or(e.ErrorData(), new(agentcat.ErrorData))
	kind := cmp.Or(data.Type, e.ErrorType)
	if kind == "" && e.EventType == agentcat.EventTypeToolCall {
		kind = event.ErrorTypeTool
	}
	p["$mcp_error_type"], p["$mcp_error_message"] = text(kind), text(data.Message)
	// A JSON-RPC code can have three digits too.
	if match := httpFailure.FindStringSubmatch(kind); match != nil && e.StatusCode == "" {
		p["$mcp_error_status"] = []byte(match[1])
	}
	return p
}

func listedToolNames(e *delivery.Event) []byte {
	if e.EventType != "mcp:tools/list" {
		return nil
	}
	var names [][]byte
	for _, tool := range rawjson.Objects(rawjson.Get(e.Response, "tools")) {
		// A listing that was shortened ends in a marker.
		if name := text(tool.String("name")); name != nil {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil
	}
	return rawjson.Array(names...)
}
