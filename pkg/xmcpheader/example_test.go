package xmcpheader_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/otelcol-agentcat/collector/pkg/xmcpheader"
)

func Example() {
	bindings, err := xmcpheader.Validate([]byte(`{
		"type": "object",
		"properties": {
			"region": {"type": "string", "x-mcp-header": "Region"},
			"query": {"type": "string"}
		}
	}`))
	if err != nil {
		log.Fatal(err)
	}
	for _, b := range bindings {
		fmt.Println(b.Header(), b.Path(), b.Type())
	}
	fmt.Println(xmcpheader.Values(bindings, []byte(`{"region": "us-west1", "query": "SELECT * FROM users"}`)))
	// Output:
	// Mcp-Param-Region [region] string
	// map[Mcp-Param-Region:us-west1]
}

// A client leaves a tool with a bad annotation out of its listing, and keeps the others.
func ExampleValidate() {
	_, err := xmcpheader.Validate([]byte(`{
		"properties": {"regions": {"type": "array", "items": {"type": "string", "x-mcp-header": "Region"}}}
	}`))
	if bad, ok := errors.AsType[*xmcpheader.AnnotationError](err); ok {
		fmt.Println(bad.Rule == xmcpheader.RuleReachable)
		fmt.Println(bad)
	}
	// Output:
	// true
	// x-mcp-header "Region" at "/properties/regions/items" must be on a property that is reachable through "properties" alone
}

func ExampleValues() {
	bindings, err := xmcpheader.Validate([]byte(`{"properties": {"shard": {"type": "integer", "x-mcp-header": "Shard"}}}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(xmcpheader.Values(bindings, []byte(`{"shard": 4.2e1}`)))
	fmt.Println(xmcpheader.Values(bindings, []byte(`{"shard": null}`)))
	// Output:
	// map[Mcp-Param-Shard:42]
	// map[]
}
