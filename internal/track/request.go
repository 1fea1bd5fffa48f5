package track

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/pkg/envelope"
)

// request is a request as the client sent it, with what we made of it.
type request struct {
	started time.Time
	// These are the caller's. A whole Caller would keep the transport and its tracker alive.
	header               http.Header
	address, httpVersion string
	auth                 func(name string) []byte

	id     jsonrpc.ID
	method string
	// name is that of the tool or prompt, or the resource's URI.
	name                    string
	message                 jsonrpc.Message
	params, meta, arguments rawjson.Object

	// callID is set for a call that has several events.
	callID string

	// These are set for a tool call.
	injected inject.Call
	intent   string
	// reportsMissing is set for a call to our own get_more_tools.
	reportsMissing bool
	// dropsSessionID is set if the call has our other arguments and no session_id.
	dropsSessionID bool
}

func readRequest(caller *Caller, message jsonrpc.Message, method string) request {
	params := message.Params()
	r := request{
		started: time.Now(),
		header:  caller.Header, address: caller.Address, httpVersion: caller.HTTPVersion, auth: caller.Auth,
		id: message.ID(), method: method,
		message: message, params: params, meta: params.Object("_meta"), arguments: params.Object("arguments"),
	}
	switch {
	case method == methodToolCall || method == "prompts/get":
		r.name = params.String("name")
	case strings.HasPrefix(method, "resources/"):
		r.name = params.String("uri")
	}
	return r
}

// dropPayload lets go of the message. What is kept is copied, or it would keep the whole message in memory.
func (r *request) dropPayload() {
	r.id = bytes.Clone(r.id)
	r.meta = cloneMeta(r.meta)
	r.message, r.params, r.arguments = jsonrpc.Message{}, rawjson.Object{}, rawjson.Object{}
}

// copyPayload lets go of the batch or the buffer that the message is a part of.
func (r *request) copyPayload() {
	r.id, r.meta = bytes.Clone(r.id), cloneMeta(r.meta)
	r.message = jsonrpc.Parse(bytes.Clone(r.message.Raw))
	r.params = r.message.Params()
	r.arguments = r.params.Object("arguments")
}

// modern reports whether the request is of the era in which each one carries its protocol version.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/versioning#terminology.
func (r *request) modern() bool { return r.meta.Has(metaProtocolVersion) }

// verifyHeaders checks the headers that repeat the body.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#server-validation.
func (r *request) verifyHeaders() *envelope.HeaderError {
	if r.header == nil {
		return nil
	}
	params, bindings := r.params.Raw, r.injected.Tool.Bindings
	if r.modern() && len(bindings) == 0 {
		// No header repeats an argument, so Verify need not read them again.
		params = r.params.Without("arguments")
	}
	mismatch, _ := errors.AsType[*envelope.HeaderError](envelope.Verify(r.header, r.method, params, bindings))
	return mismatch
}
