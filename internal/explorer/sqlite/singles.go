package sqlite

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

// boilerplate is the zstd dictionary with which format 2 compressed some bodies, each by itself. Those stay as they are
// until they expire, and need it exactly as it is.
const (
	boilerplateID = 1
	boilerplate   = `"error":{"message":"","type":"Error","platform":"javascript","stack":"Error: \n    at async ","frames":[{"function":"<anonymous>",` +
		`"filename":"node_modules/@modelcontextprotocol/sdk/dist/esm/server/index.js","abs_path":"file:///","lineno":1,"colno":1,"in_app":false}]},` +
		`"extra":{"signal":{},"sessionId":"","sendNotification":"[Function: sendNotification]","sendRequest":"[Function: sendRequest]","requestId":1,` +
		`"requestInfo":{"headers":{"accept":"application/json, text/event-stream","accept-encoding":"gzip, deflate","accept-language":"*",` +
		`"authorization":"[redacted]","connection":"keep-alive","content-length":"","content-type":"application/json","host":"",` +
		`"mcp-protocol-version":"2025-06-18","mcp-session-id":"","sec-fetch-mode":"cors","user-agent":""},"url":{}}}},` +
		`"key at parameters.extra.requestInfo.headers.authorization","secret at parameters.request.params.arguments.",` +
		`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientInfo":{"name":"","version":""},` +
		`"io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/serverInfo":{"name":"","progressToken":1},"resultType":"complete",` +
		`"structuredContent":{"result":"isError":false},"is_error":false,"sdk_language":"TypeScript","sdk_language":"Python 3.","actor_id":"",` +
		`"identify_actor_given_id":"","identify_actor_name":"","identify_data":{},"properties":{},"agentcat_agent_id_source":"supplied",` +
		`{"id":"evt_","project_id":"proj_","session_id":"ses_","event_type":"mcp:tools/call","timestamp":"2026-01-01T00:00:00.000Z","duration":1,` +
		`"resource_name":"","user_intent":"","parameters":{"request":{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"",` +
		`"arguments":{"query":"","limit":1,"session_id":"ses_","context":""}}}},"response":{"content":[{"type":"text","text":"[{\"id\":\"name\":\"` +
		`[redacted:email]\"}]"}]},"input_tokens":1,"output_tokens":1,"ip_address":"127.0.0.1","tags":{"agentcat_protocol_version":"2025-11-25",` +
		`"agentcat_session_id_source":"supplied"},"server_name":"","server_version":"1.0.0","client_name":"claude-code","client_version":"1.0.0",` +
		`"sdk_language":"otelcol-agentcat","agentcat_version":"0.1.0","otelcol_agentcat":{"method":"tools/call","protocol_version":"2025-11-25",` +
		`"transport_session":"","request_id":"1","transport":"tcp","network_protocol":"http","network_protocol_version":"1.1",` +
		`"redactions":["email at response.content.*.text."],"duration_ns":1000000}}`
)

var singlesDecoder = sync.OnceValue(func() *zstd.Decoder {
	// It does not fail with these options.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(maxReaders), zstd.WithDecoderMaxMemory(1<<28),
		zstd.WithDecoderDictRaw(boilerplateID, []byte(boilerplate)))
	return decoder
})

// unpackSingle returns a body that is in no bundle, in the buffer if it fits, or nothing if it is damaged.
func unpackSingle(buffer, stored []byte) []byte {
	body, err := singlesDecoder().DecodeAll(stored, buffer[:0])
	if err != nil {
		return buffer[:0]
	}
	return body
}
