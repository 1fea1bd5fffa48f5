package envelope

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/xmcpheader"
)

// CodeHeaderMismatch is the JSON-RPC error code for a request that [Verify] refuses. Send it with HTTP status 400.
const CodeHeaderMismatch = -32020

// Problem is what is wrong with a header.
type Problem string

// The problems that [Verify] finds.
const (
	// Missing means that the body has a value and the request has no header for it.
	Missing Problem = "missing"
	// Repeated means that the header stands more than once, even if with one value.
	Repeated Problem = "repeated"
	// Malformed means that [DecodeHeaderValue] refuses the header.
	Malformed Problem = "malformed"
	// Mismatched means that the body has another value, or none.
	Mismatched Problem = "mismatched"
)

// HeaderError is a header that does not mirror the request's body. It holds no value of either, so it is safe to log.
type HeaderError struct {
	// Header is the field name.
	Header  string
	Problem Problem
}

func (e *HeaderError) Error() string {
	if e.Problem == Mismatched {
		return "header " + e.Header + " does not match the request body"
	}
	return "header " + e.Header + " is " + string(e.Problem)
}

// Code returns [CodeHeaderMismatch].
func (*HeaderError) Code() int { return CodeHeaderMismatch }

// Verify checks that the headers of a request mirror its method and params, and returns a [*HeaderError]
// for the first that does not. The keys of h are canonical, as net/http leaves them. The bindings are
// those of the tool that a tools/call names; Mcp-Param-* headers that they do not name are ignored.
//
// A request passes as legacy unless its MCP-Protocol-Version header or its _meta names a modern version.
// A proxy that acts on the headers should therefore refuse legacy requests itself. A notification passes
// unless its _meta names a modern version, since the specification gives it no headers.
//
// Verify does not judge the body. Params that lack the protocol version or the tool's name are for the
// server to refuse, with code -32602.
func Verify(h http.Header, method string, params json.RawMessage, bindings []xmcpheader.Binding) error {
	announced := !strings.HasPrefix(method, "notifications/") &&
		slices.ContainsFunc(h[headerVersion], func(field string) bool { return Era(trimField(field)).modern() })
	// Most legacy requests are spared the parse. Only an escape can hide the key's name.
	if !announced && !bytes.Contains(params, []byte("protocolVersion")) && !bytes.Contains(params, []byte(`\u`)) {
		return nil
	}
	body, _ := rawjson.ParseObject(params)
	meta := body.Object("_meta")
	version := mirror{header: headerVersion}
	version.value, version.present = stringMember(meta, metaVersion)
	if !announced && !Era(version.value).modern() {
		return nil
	}

	var buf [8]mirror
	mirrors := buf[:0]
	if meta.Has(metaVersion) || len(h[headerVersion]) > 1 {
		mirrors = append(mirrors, version)
	}
	mirrors = append(mirrors, mirror{header: headerMethod, value: method, present: true})
	if key, named := nameKeys[method]; named {
		name, present := stringMember(body, key)
		mirrors = append(mirrors, mirror{header: headerName, value: name, present: present, encoded: true})
	}
	if method == methodCallTool && len(bindings) > 0 {
		values := xmcpheader.Values(bindings, body.Get("arguments"))
		for _, b := range bindings {
			value, present := values[b.Header()]
			mirrors = append(mirrors, mirror{
				header: b.Header(), value: value, present: present, encoded: true, integer: b.Type() == xmcpheader.Integer,
			})
		}
	}
	for _, m := range mirrors {
		if problem := m.check(h.Values(m.header)); problem != "" {
			return &HeaderError{Header: m.header, Problem: problem}
		}
	}
	return nil
}

// mirror is a header and what the body says it must be.
type mirror struct {
	header, value string
	// present is whether the body has a value, and encoded whether the header may carry it as base64.
	present, encoded, integer bool
}

func (m mirror) check(fields []string) Problem {
	switch {
	case len(fields) > 1:
		return Repeated
	case len(fields) == 0 && m.present:
		return Missing
	case len(fields) == 0:
		return ""
	}
	got, err := DecodeHeaderValue(fields[0])
	if err != nil {
		return Malformed
	}
	if !m.encoded {
		got = trimField(fields[0])
	}
	if m.integer && got != m.value {
		if n, ok := rawjson.SafeInteger([]byte(got)); ok {
			got = strconv.FormatInt(n, 10)
		}
	}
	if !m.present || got != m.value {
		return Mismatched
	}
	return ""
}
