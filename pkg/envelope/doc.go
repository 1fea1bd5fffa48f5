// Package envelope writes and checks what surrounds an MCP request and its result.
//
// Since protocol version 2026-07-28, a request names its version and client in params._meta, and over
// Streamable HTTP it repeats parts of its body in headers. A server must refuse a request in which the two disagree.
//
//   - A client calls [Build], which writes params and headers together, and reads the reply with [DecodeResult].
//   - A server or gateway calls [Verify].
//   - Whoever routes on a header reads it with [DecodeHeaderValue].
//
// Payloads are raw JSON and are edited by splicing, so key order, large numbers and unknown members survive.
// No function changes its input or does I/O, and all are safe for concurrent use.
//
// The rules are those of https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http
// and https://modelcontextprotocol.io/specification/2026-07-28/basic/patterns/mrtr.
package envelope
