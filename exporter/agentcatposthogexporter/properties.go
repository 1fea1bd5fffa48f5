package agentcatposthogexporter

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// properties are names with their JSON text. A name without any is not sent, but is still taken.
type properties map[string][]byte

func (p properties) object() []byte {
	var object rawjson.Builder
	for _, name := range slices.Sorted(maps.Keys(p)) {
		object.Raw(name, p[name])
	}
	return object.BytesOrNil()
}

// overlay adds the members of a JSON object, in place of any with the same name.
func (p properties) overlay(object []byte) properties {
	parsed, _ := rawjson.ParseObject(object)
	for _, m := range parsed.Members {
		p[string(m.Name)] = m.Value
	}
	return p
}

// with adds other's properties, in place of any with the same name.
func (p properties) with(other properties) properties {
	maps.Copy(p, other)
	return p
}

// identityNames tell PostHog whose event it is, or change a person.
var identityNames = []string{
	"distinct_id", "token", "api_key", "$token", "$user_id", "$anon_distinct_id", "$insert_id", "$set", "$set_once", "$unset",
}

// withCustom adds the event's tags and properties under every name that is neither ours nor one of identityNames.
func (p properties) withCustom(e *delivery.Event) properties {
	all := properties{}
	for key, value := range e.Tags {
		all[key] = rawjson.Quote(value)
	}
	all.overlay(e.Properties)
	for _, name := range identityNames {
		delete(all, name)
	}
	return all.with(p)
}

func text(s string) []byte {
	if s == "" {
		return nil
	}
	return rawjson.Quote(s)
}

func optional[T any](value *T) []byte {
	if value == nil {
		return nil
	}
	return delivery.Marshal(value)
}

// agentCatForm is what the PostHog exporter of AgentCat's SDKs sends.
var agentCatForm = form{
	name: func(e *delivery.Event) string { return eventName(e.EventType) },
	main: mainProperties, span: spanProperties,
	exception: func(e *delivery.Event) properties { return callProperties(e).with(exceptionProperties(e)) },
}

func eventName(eventType string) string {
	switch eventType {
	case agentcat.EventTypeToolCall:
		return "mcp_tool_call"
	case "mcp:resources/read":
		return "mcp_resource_read"
	case "mcp:prompts/get":
		return "mcp_prompt_get"
	}
	return "mcp_" + strings.ReplaceAll(strings.TrimPrefix(cmp.Or(eventType, "event"), "mcp:"), "/", "_")
}

// callProperties are those of both the main item and the exception.
func callProperties(e *delivery.Event) properties {
	p := properties{
		"$session_id": text(uuid(e.SessionID, "")), "resource_name": text(e.ResourceName), "tool_name": nil,
		"server_name": text(e.ServerName), "server_version": text(e.ServerVersion),
		"client_name": text(e.ClientName), "client_version": text(e.ClientVersion),
	}
	if e.EventType == agentcat.EventTypeToolCall {
		p["tool_name"] = text(e.ResourceName)
	}
	return p
}

func mainProperties(e *delivery.Event) properties {
	return callProperties(e).with(properties{
		"source": text("agentcat"), "project_id": text(e.ProjectID), "user_intent": text(e.UserIntent),
		"duration_ms": optional(e.Milliseconds()), "is_error": optional(e.IsError),
		"parameters": e.Parameters, "response": e.Response,
		"$set": person(e),
	})
}

func person(e *delivery.Event) []byte {
	return properties{"name": text(e.IdentifyActorName)}.overlay(e.IdentifyData).object()
}

func exceptionProperties(e *delivery.Event) properties {
	data := e.ErrorData()
	return properties{
		"$exception_source": text("backend"), "$exception_message": text(data.Message),
		"$exception_type": text(data.Type), "$exception_stacktrace": text(data.Stack),
		// The SDKs do not send it, but PostHog's error tracking makes its issues from this list.
		"$exception_list": rawjson.Array(properties{
			"type": text(cmp.Or(data.Type, "ToolCallError")), "value": text(cmp.Or(data.Message, "Unknown error")),
		}.object()),
	}
}

func spanProperties(e *delivery.Event) properties {
	p := properties{
		"source": text("agentcat"), "server_name": text(e.ServerName), "client_name": text(e.ClientName),
		"$session_id": text(uuid(e.SessionID, "")), "$ai_session_id": nil, "$ai_latency": nil, "$ai_error": nil,
		"$ai_trace_id": text(uuid(cmp.Or(e.SessionID, e.ID), "")), "$ai_span_id": text(uuid(e.ID, "")),
		"$ai_span_name": text(cmp.Or(e.ResourceName, "unknown_tool")), "$ai_is_error": delivery.Marshal(e.Failed()),
		"$ai_input_state": e.Parameters, "$ai_output_state": e.Response,
	}
	if e.SessionID != "" {
		p["$ai_session_id"] = text("agentcat_" + e.SessionID)
	}
	if e.Duration != nil {
		p["$ai_latency"] = delivery.Marshal(e.Duration.Seconds())
	}
	if e.Failed() {
		p["$ai_error"] = e.Error
	}
	return p
}
