package outcome

import (
	"strconv"

	"github.com/otelcol-agentcat/collector/internal/event"
)

// Failure is why a call got no JSON-RPC reply.
type Failure struct {
	// Type is a short fixed name.
	Type    string
	Message string
}

// The ways in which a call ends without a reply.
var (
	Cancelled   = &Failure{"cancelled", "The client cancelled the call"}
	Unanswered  = &Failure{"unanswered", "The MCP server did not answer the call"}
	Unreachable = &Failure{event.ErrorUnreachable, "The MCP server behind the gateway cannot be reached"}
)

// HTTPFailure is an HTTP error that came in place of a JSON-RPC reply.
func HTTPFailure(status int) *Failure {
	return &Failure{"http_" + strconv.Itoa(status), "The MCP server answered with HTTP status " + strconv.Itoa(status)}
}
