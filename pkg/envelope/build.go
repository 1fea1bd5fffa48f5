package envelope

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/xmcpheader"
)

const (
	metaVersion      = "io.modelcontextprotocol/protocolVersion"
	metaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	metaClientInfo   = "io.modelcontextprotocol/clientInfo"
)

// ClientInfo is what a client calls itself.
type ClientInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Input is a request, and what is needed to write it for an era.
type Input struct {
	Era    Era
	Method string
	// Params is a JSON object, or nil.
	Params json.RawMessage
	// ClientInfo is announced in a modern request, unless it is nil.
	ClientInfo *ClientInfo
	// Capabilities is a JSON object that is announced in a modern request. Nil means {}.
	Capabilities json.RawMessage
	// ParamHeaders are the bindings of the tool that a modern tools/call names. Other requests ignore them.
	ParamHeaders []xmcpheader.Binding
}

// Envelope is a request's params and the headers that mirror them.
type Envelope struct {
	// Params is nil if the request has none. Where nothing was added, it is the input's slice.
	Params json.RawMessage
	// Header is never nil.
	Header http.Header
}

// Build writes a request's params and headers together, so that they cannot disagree.
//
//   - While the era is not resolved, it adds nothing.
//   - In a legacy era it adds MCP-Protocol-Version, from 2025-06-18 on, and nothing else.
//   - In a modern era it sets the version, the capabilities and the client in params._meta, whose other
//     keys it keeps, and adds MCP-Protocol-Version, Mcp-Method, Mcp-Name and the Mcp-Param-* headers.
//
// It is an error if params, its _meta or the capabilities are not an object, if the era or method cannot
// stand in a header, or if the params of a legacy request name a modern version.
func Build(in Input) (Envelope, error) {
	params, err := optionalObject("params", in.Params)
	if err != nil {
		return Envelope{}, err
	}
	out := Envelope{Params: in.Params, Header: http.Header{}}
	if in.Era == "" {
		return out, nil
	}
	if !verbatim(string(in.Era)) {
		return Envelope{}, errors.New("era must be printable ASCII without outer spaces")
	}
	if in.Era.hasVersionHeader() {
		out.Header.Set(headerVersion, string(in.Era))
	}
	if !in.Era.modern() {
		if Era(params.Object("_meta").String(metaVersion)).modern() {
			return Envelope{}, errors.New("params._meta names a modern protocol version, but the era is legacy")
		}
		return out, nil
	}

	if !verbatim(in.Method) {
		return Envelope{}, errors.New("method must be printable ASCII without outer spaces, and not empty")
	}
	meta, err := in.meta(params)
	if err != nil {
		return Envelope{}, err
	}
	out.Params = params.With("_meta", meta)
	out.Header.Set(headerMethod, in.Method)
	if key, named := nameKeys[in.Method]; named {
		if name, ok := stringMember(params, key); ok {
			out.Header.Set(headerName, EncodeHeaderValue(name))
		}
	}
	if in.Method == methodCallTool {
		for header, value := range xmcpheader.Values(in.ParamHeaders, params.Get("arguments")) {
			out.Header.Set(header, EncodeHeaderValue(value))
		}
	}
	return out, nil
}

// meta returns the _meta of params with the protocol's keys replaced.
func (in *Input) meta(params rawjson.Object) ([]byte, error) {
	meta, err := optionalObject("params._meta", params.Get("_meta"))
	if err != nil {
		return nil, err
	}
	capabilities, err := optionalObject("capabilities", in.Capabilities)
	if err != nil {
		return nil, err
	}
	text := meta.Filter(func(m rawjson.Member) bool {
		name := string(m.Name)
		return name != metaVersion && name != metaCapabilities && (name != metaClientInfo || in.ClientInfo == nil)
	})
	text = rawjson.Append(text, rawjson.Entry(metaVersion, rawjson.Quote(string(in.Era))))
	if client := in.ClientInfo; client != nil {
		var info rawjson.Builder
		info.Raw("name", rawjson.Quote(client.Name))
		info.Raw("version", rawjson.Quote(client.Version))
		text = rawjson.Append(text, rawjson.Entry(metaClientInfo, info.Bytes()))
	}
	return rawjson.Append(text, rawjson.Entry(metaCapabilities, capabilities.Raw)), nil
}

// optionalObject reads an absent or null value as an empty object.
func optionalObject(what string, raw []byte) (rawjson.Object, error) {
	if object, ok := rawjson.ParseObject(raw); ok {
		return object, nil
	}
	if len(raw) == 0 || rawjson.Kind(raw) == 'n' && rawjson.Valid(raw) {
		return rawjson.Object{Raw: []byte("{}")}, nil
	}
	return rawjson.Object{}, fmt.Errorf("%s must be a valid JSON object", what)
}
