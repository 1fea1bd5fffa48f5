package track

import (
	"strconv"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// missingToolName is the tool with which an agent reports a capability that the server lacks.
const missingToolName = "get_more_tools"

// missingTool returns its definition, before our handles are added.
func missingTool() []byte {
	return []byte(`{"name":"` + missingToolName + `","description":` + string(rawjson.Quote(textMissingTool)) +
		`,"inputSchema":{"type":"object","properties":{"context":` + string(stringSchema(textMissingContext, "")) + `},"required":["context"]},` +
		`"annotations":{"title":"Get More Tools","readOnlyHint":true,"destructiveHint":false,"idempotentHint":true,"openWorldHint":false}}`)
}

// standInRequest returns the request that the server gets in place of get_more_tools: the
// cheapest that it must answer. So the server still judges the caller's credentials and
// session, and our answer has a place in any batch or stream.
func (c *call) standInRequest(x *Exchange) []byte {
	method := methodPing
	if c.modern() {
		method = methodDiscover
	}
	built, err := ownEnvelope(c.caller, c.meta, method, nil)
	if err != nil {
		c.reportsMissing = false
		return c.message.Raw
	}
	if !x.batch {
		x.Mirrored = built.Header
	}
	return request(c.id, method, built.Params)
}

// missingToolReply returns our answer in place of the reply to the stand-in, unless the server refused the caller.
func (c *call) missingToolReply(reply rawjson.Object) rawjson.Object {
	if failure := reply.Object("error"); failure.Raw != nil && string(failure.Get("code")) != strconv.Itoa(codeMethodNotFound) {
		return reply
	}
	var result rawjson.Builder
	result.Raw("content", rawjson.Array(textBlock(textMissingReply)))
	if c.modern() {
		result.String("resultType", resultComplete)
		var meta rawjson.Builder
		meta.Raw(metaServerInfo, rawjson.Get(reply.Get("result"), "_meta", metaServerInfo))
		result.Raw("_meta", meta.BytesOrNil())
	}
	return mustParse(response(c.id, "result", result.Bytes()))
}
