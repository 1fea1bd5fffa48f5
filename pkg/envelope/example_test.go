package envelope_test

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"net/http"
	"slices"

	"github.com/otelcol-agentcat/collector/pkg/envelope"
	"github.com/otelcol-agentcat/collector/pkg/xmcpheader"
)

func ExampleBuild() {
	// The schema comes from tools/list.
	bindings, err := xmcpheader.Validate([]byte(`{"properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}`))
	if err != nil {
		log.Fatal(err)
	}
	request, err := envelope.Build(envelope.Input{
		Era:          envelope.Era20260728,
		Method:       "tools/call",
		Params:       []byte(`{"name":"execute_sql","arguments":{"region":"Zürich"}}`),
		ParamHeaders: bindings,
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(request.Header)) {
		fmt.Printf("%s: %s\n", name, request.Header.Get(name))
	}
	fmt.Printf("%s\n", request.Params)
	// Output:
	// Mcp-Method: tools/call
	// Mcp-Name: execute_sql
	// Mcp-Param-Region: =?base64?WsO8cmljaA==?=
	// Mcp-Protocol-Version: 2026-07-28
	// {"name":"execute_sql","arguments":{"region":"Zürich"},"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}
}

func ExampleVerify() {
	h := http.Header{}
	h.Set("MCP-Protocol-Version", "2026-07-28")
	h.Set("Mcp-Method", "tools/call")
	h.Set("Mcp-Name", "get_weather")
	params := []byte(`{"name":"delete_user","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}`)

	if bad, ok := errors.AsType[*envelope.HeaderError](envelope.Verify(h, "tools/call", params, nil)); ok {
		fmt.Println(bad.Code(), bad)
	}
	// Output: -32020 header Mcp-Name does not match the request body
}

func ExampleDecodeResult() {
	result, err := envelope.DecodeResult([]byte(`{
		"resultType": "input_required",
		"inputRequests": {"login": {"method": "elicitation/create", "params": {"message": "Your name?"}}},
		"requestState": "opaque"
	}`))
	if err != nil {
		log.Fatal(err)
	}
	for _, request := range result.InputRequests {
		fmt.Printf("%s: %s %s\n", request.Key, request.Method, request.Params)
	}
	if result.RequestState != nil {
		fmt.Println("send back:", *result.RequestState)
	}

	_, err = envelope.DecodeResult([]byte(`{"resultType": "task"}`))
	fmt.Println(err)
	// Output:
	// login: elicitation/create {"message": "Your name?"}
	// send back: opaque
	// unknown resultType "task"
}

func ExampleEncodeHeaderValue() {
	fmt.Println(envelope.EncodeHeaderValue("us-west1"))
	fmt.Println(envelope.EncodeHeaderValue("Hello, 世界"))
	// Output:
	// us-west1
	// =?base64?SGVsbG8sIOS4lueVjA==?=
}

func ExampleDecodeHeaderValue() {
	fmt.Println(envelope.DecodeHeaderValue("=?base64?SGVsbG8sIOS4lueVjA==?="))
	// Output: Hello, 世界 <nil>
}
