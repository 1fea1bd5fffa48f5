// Package xmcpheader reads the x-mcp-header annotations of an MCP tool.
//
// Since protocol version 2026-07-28, a tool can ask clients to mirror some of its arguments into
// Mcp-Param-* request headers, so that a load balancer can route a call without parsing its body:
//
//	"region": {"type": "string", "x-mcp-header": "Region"}
//
// Call [Validate] once for each listed tool, and leave out a tool that it refuses. Hand the bindings
// to package envelope, which writes and verifies the headers, or to [Values] for the bare values.
//
// Both functions take time linear in their input and are safe for concurrent use. Where an object
// repeats a key, the last one counts.
//
// The rules are those of https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http.
package xmcpheader
