package ingest

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// readFacts finds what OpenTelemetry records about a request in parameters, whose shape differs in each SDK.
func readFacts(r *event.Record) {
	parameters, _ := rawjson.ParseObject(r.Parameters)
	request, extra := parameters.Object("request"), parameters.Object("extra")
	mcpReq := extra.Object("mcpReq")
	meta := firstObject(request.Object("params").Object("_meta"), mcpReq.Object("_meta"), extra.Object("_meta"), extra.Object("meta"))
	headers := firstObject(extra.Object("requestInfo").Object("headers"),
		extra.Object("http").Object("req").Object("headers"), extra.Object("header"))

	r.RequestID = cmp.Or(rawjson.Text(request.Get("id")), rawjson.Text(extra.Get("requestId")), rawjson.Text(mcpReq.Get("id")))
	r.TransportSession = cmp.Or(extra.String("sessionId"), header(headers, "mcp-session-id"))
	r.ProtocolVersion = cmp.Or(r.Tags[event.TagProtocolVersion],
		meta.String("io.modelcontextprotocol/protocolVersion"), header(headers, "mcp-protocol-version"))
	r.SetTraceContext(meta.String("traceparent"), meta.String("tracestate"), header(headers, "traceparent"), header(headers, "tracestate"))
	if len(headers.Members) > 0 {
		r.Transport, r.NetworkProtocol = "tcp", "http"
	}
	if r.Failed() {
		readFailure(r)
	}
}

// codeInMessage is where the TypeScript MCP SDK puts the code, for which AgentCat's errors have no member.
var codeInMessage = regexp.MustCompile(`^MCP error (-?\d{1,10}):`)

func readFailure(r *event.Record) {
	if failure := r.ErrorData(); failure != nil && !rawjson.Present(r.Response) {
		if failure.Code != 0 {
			r.StatusCode = strconv.Itoa(failure.Code)
		} else if match := codeInMessage.FindStringSubmatch(failure.Message); match != nil {
			r.StatusCode = match[1]
		}
	}
	switch {
	case r.StatusCode != "":
		r.ErrorType = event.ErrorTypeOf(r.StatusCode)
	case r.EventType == agentcat.EventTypeToolCall:
		r.ErrorType = event.ErrorTypeTool
	default:
		r.ErrorType = "_OTHER"
	}
}

func firstObject(candidates ...rawjson.Object) rawjson.Object {
	for _, object := range candidates {
		if object.Raw != nil {
			return object
		}
	}
	return rawjson.Object{}
}

// header reads a name in any case, with a string or an array of them as its value.
func header(headers rawjson.Object, name string) string {
	for _, m := range headers.Members {
		if !strings.EqualFold(string(m.Name), name) {
			continue
		}
		if values, _ := rawjson.ParseArray(m.Value); len(values) > 0 {
			return rawjson.String(values[0])
		}
		return rawjson.String(m.Value)
	}
	return ""
}
