package outcome

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
	"github.com/otelcol-agentcat/collector/pkg/envelope"
)

// Request is a request as the client sent it, with what we made of it.
type Request struct {
	Started time.Time
	// These are the caller's. A whole Caller would keep the transport and its tracker alive.
	Header               http.Header
	Address, httpVersion string
	Auth                 func(name string) []byte

	ID     jsonrpc.ID
	Method string
	// Name is that of the tool or prompt, or the resource's URI.
	Name                    string
	Message                 jsonrpc.Message
	Params, Meta, Arguments rawjson.Object

	// CallID is set for a call that has several events.
	CallID string

	// These are set for a tool call.
	Injected inject.Call
	Intent   string
	// ReportsMissing is set for a call to our own get_more_tools.
	ReportsMissing bool
	// DropsSessionID is set if the call has our other arguments and no session_id.
	DropsSessionID bool
}

// ReadRequest reads a message that has that method, and starts its clock.
func ReadRequest(caller *callers.Caller, message jsonrpc.Message, method string) Request {
	params := message.Params()
	r := Request{
		Started: time.Now(),
		Header:  caller.Header, Address: caller.Address, httpVersion: caller.HTTPVersion, Auth: caller.Auth,
		ID: message.ID(), Method: method,
		Message: message, Params: params, Meta: params.Object("_meta"), Arguments: params.Object("arguments"),
	}
	switch {
	case method == protocol.MethodToolCall || method == "prompts/get":
		r.Name = params.String("name")
	case strings.HasPrefix(method, "resources/"):
		r.Name = params.String("uri")
	}
	return r
}

// DropPayload lets go of the message. What is kept is copied, or it would keep the whole message in memory.
func (r *Request) DropPayload() {
	r.ID = bytes.Clone(r.ID)
	r.Meta = protocol.CloneMeta(r.Meta)
	r.Message, r.Params, r.Arguments = jsonrpc.Message{}, rawjson.Object{}, rawjson.Object{}
}

// copyPayload lets go of the batch or the buffer that the message is a part of.
func (r *Request) copyPayload() {
	r.ID, r.Meta = bytes.Clone(r.ID), protocol.CloneMeta(r.Meta)
	r.Message = jsonrpc.Parse(bytes.Clone(r.Message.Raw))
	r.Params = r.Message.Params()
	r.Arguments = r.Params.Object("arguments")
}

// Modern reports whether the request is of the era in which each one carries its protocol version.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/versioning#terminology.
func (r *Request) Modern() bool { return r.Meta.Has(protocol.MetaProtocolVersion) }

// VerifyHeaders checks the headers that repeat the body.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#server-validation.
func (r *Request) VerifyHeaders() *envelope.HeaderError {
	if r.Header == nil {
		return nil
	}
	mismatch, _ := errors.AsType[*envelope.HeaderError](envelope.Verify(r.Header, r.Method, r.Params.Raw, r.Injected.Tool.Bindings))
	return mismatch
}
