package main

import (
	"fmt"
	"log"

	"github.com/otelcol-agentcat/collector/pkg/envelope"
	"github.com/otelcol-agentcat/collector/pkg/xmcpheader"
)

func main() {
	bindings, err := xmcpheader.Validate([]byte(`{"properties":{"city":{"type":"string","x-mcp-header":"City"}}}`))
	if err != nil {
		log.Fatal(err)
	}
	request, err := envelope.Build(envelope.Input{
		Era: envelope.Era20260728, Method: "tools/call", ParamHeaders: bindings,
		Params: []byte(`{"name":"weather","arguments":{"city":"Zürich"}}`),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(request.Header.Get("Mcp-Param-City"))
}
