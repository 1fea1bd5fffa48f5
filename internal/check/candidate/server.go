// Package candidate is a client of the server that is being checked, over stdio or Streamable HTTP.
//
// It passes definitions and arguments on as raw JSON. An SDK's client would refuse the very listings that matter, and round
// large numbers.
package candidate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/version"
	"github.com/otelcol-agentcat/collector/pkg/envelope"
	"github.com/otelcol-agentcat/collector/pkg/xmcpheader"
)

const (
	clientName = "agentcat-check"
	// maxMessage bounds a message, and a whole listing.
	maxMessage = 64 << 20
	maxPages   = 1000
	// codeMissingCapability is the refusal of a call that needs more of the client.
	codeMissingCapability = "-32021"
)

var (
	// ErrNoAnswer is a request that ran out of time.
	ErrNoAnswer = errors.New("the server gave no answer")
	// ErrExited is a server that ended before it answered.
	ErrExited = errors.New("the server exited")

	errTooLarge = errors.New("the server sent over 64 MiB at once")
)

// transport carries messages. It has one request open at a time.
type transport interface {
	// send hands what comes back to receive, until that returns true. With a nil receive, it waits for nothing.
	send(ctx context.Context, message []byte, header http.Header, receive func(jsonrpc.Message) bool) error
	// clues returns what may explain a silence, or "".
	clues() string
	close()
}

// Server is a connection. It is not safe for concurrent use.
type Server struct {
	// Name and Version are what the server calls itself.
	Name, Version string

	// era is the revision of the protocol that was agreed.
	era       envelope.Era
	transport transport
	timeout   time.Duration
	lastID    int
	// hasTools is false if the server's capabilities leave tools out.
	hasTools bool
	// asked is set when the server asks the client for something.
	asked bool
}

// open shakes hands. It tries initialize first, because older servers exit or fall silent at anything else.
func open(ctx context.Context, t transport, timeout time.Duration) (*Server, error) {
	s := &Server{transport: t, timeout: timeout}
	err := s.initialize(ctx)
	if _, refused := errors.AsType[*refusal](err); refused && s.discover(ctx) == nil {
		err = nil
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return s, nil
}

func (s *Server) initialize(ctx context.Context) error {
	params := fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":%q,"version":%q}}`,
		envelope.Era20251125, clientName, version.Version)
	result, err := s.request(ctx, "initialize", []byte(params), nil)
	if err != nil {
		return err
	}
	s.era = cmp.Or(envelope.Era(result.String("protocolVersion")), envelope.Era20251125)
	s.introduce(result, result.Object("serverInfo"))
	return s.notify(ctx, "notifications/initialized", "{}")
}

func (s *Server) discover(ctx context.Context) error {
	s.era = envelope.Era20260728
	result, err := s.request(ctx, "server/discover", nil, nil)
	info := result.Object("_meta").Object("io.modelcontextprotocol/serverInfo")
	if info.Raw == nil {
		info = result.Object("serverInfo")
	}
	s.introduce(result, info)
	return err
}

func (s *Server) introduce(result, info rawjson.Object) {
	s.Name, s.Version, s.hasTools = info.String("name"), info.String("version"), result.Object("capabilities").Has("tools")
}

// Modern reports whether the server speaks 2026-07-28 or later.
func (s *Server) Modern() bool { return s.era >= envelope.Era20260728 }

// Close ends the session, or the server and every process that it started.
func (s *Server) Close() { s.transport.close() }

// Tools returns the definitions of all pages.
func (s *Server) Tools(ctx context.Context) (tools [][]byte, _ error) {
	size, asked := 0, map[string]bool{}
	var params []byte
	for range maxPages {
		result, err := s.request(ctx, "tools/list", params, nil)
		if r, ok := errors.AsType[*refusal](err); ok && !s.hasTools && r.code == strconv.Itoa(jsonrpc.CodeMethodNotFound) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		page, ok := rawjson.ParseArray(result.Get("tools"))
		if !ok {
			return nil, errors.New(`the result of tools/list has no array named "tools"`)
		}
		if size += len(result.Raw); size > maxMessage {
			return nil, errTooLarge
		}
		tools = append(tools, page...)
		cursor := result.String("nextCursor")
		if cursor == "" {
			return tools, nil
		}
		if asked[cursor] {
			return nil, errors.New("the pages of tools/list go round in a circle")
		}
		asked[cursor], params = true, []byte(`{"cursor":`+string(result.Get("nextCursor"))+`}`)
	}
	return nil, fmt.Errorf("tools/list has more than %d pages", maxPages)
}

// Reply is the answer to a call.
type Reply struct {
	Result []byte
	// Error is the message of a JSON-RPC error or an HTTP status, in place of a Result.
	Error string
	// Unfinished reports that the call needs input, or goes on as a task.
	Unfinished bool
	// AskedClient reports that the server asked for something, such as elicitation, and was refused.
	AskedClient bool
}

// Call calls a tool once. The schema says which arguments are repeated in headers.
func (s *Server) Call(ctx context.Context, tool string, inputSchema, arguments []byte) (Reply, error) {
	bindings, _ := xmcpheader.Validate(inputSchema) // lint reports the error
	var params rawjson.Builder
	params.String("name", tool)
	params.Raw("arguments", rawjson.Compact(arguments))
	s.asked = false
	result, err := s.request(ctx, "tools/call", params.Bytes(), bindings)
	if r, ok := errors.AsType[*refusal](err); ok {
		return Reply{Error: r.message, Unfinished: r.code == codeMissingCapability, AskedClient: s.asked}, nil
	}
	if errors.Is(err, ErrNoAnswer) {
		_ = s.notify(ctx, "notifications/cancelled", fmt.Sprintf(`{"requestId":%d}`, s.lastID)) // a courtesy
	}
	unfinished := cmp.Or(result.String("resultType"), string(envelope.Complete)) != string(envelope.Complete)
	return Reply{Result: result.Raw, Unfinished: unfinished, AskedClient: s.asked}, err
}

// refusal is a server's own no: a JSON-RPC error, or an HTTP status in the place of one.
type refusal struct{ method, code, message string }

func (r *refusal) Error() string {
	return fmt.Sprintf("the server refused %s: %.500s", r.method, r.message)
}

func (s *Server) request(ctx context.Context, method string, params []byte, bindings []xmcpheader.Binding) (rawjson.Object, error) {
	client := &envelope.ClientInfo{Name: clientName, Version: version.Version}
	built, err := envelope.Build(envelope.Input{Era: s.era, Method: method, Params: params, ClientInfo: client, ParamHeaders: bindings})
	if err != nil {
		return rawjson.Object{}, err
	}
	s.lastID++
	id := jsonrpc.ID(strconv.Itoa(s.lastID))
	limited, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()

	var reply jsonrpc.Message
	err = s.transport.send(limited, jsonrpc.Request(id, method, built.Params), built.Header, func(m jsonrpc.Message) bool {
		if m.Method() != "" && m.ID().Key() != "" {
			s.answer(limited, m)
		}
		// An error about a request that could not be read has no ID.
		ours := m.ID().Key() == id.Key() || m.ID().Retyped() == id.Key() || m.ID().Key() == "" && m.Has("error")
		if ours && m.IsResponse() {
			reply = jsonrpc.Parse(bytes.Clone(m.Raw))
		}
		return reply.Raw != nil
	})
	if r, ok := errors.AsType[*refusal](err); ok {
		r.method = method
	}
	switch failure := reply.Get("error"); {
	case err != nil && ctx.Err() != nil:
		return rawjson.Object{}, ctx.Err()
	case err != nil && limited.Err() != nil:
		return rawjson.Object{}, fmt.Errorf("%w to %s within %s%s", ErrNoAnswer, method, s.timeout, s.transport.clues())
	case rawjson.Present(failure):
		message := cmp.Or(reply.ErrorObject().String("message"), rawjson.Text(failure), "Unknown error")
		return rawjson.Object{}, &refusal{method, string(reply.ErrorObject().Get("code")), message}
	case err == nil && reply.Result().Raw == nil:
		return rawjson.Object{}, &refusal{method: method, message: "the result is not an object"}
	}
	return reply.Result(), err
}

// answer replies to a server's request, for which it may be waiting.
func (s *Server) answer(ctx context.Context, request jsonrpc.Message) {
	reply := jsonrpc.Response(request.ID(), []byte("{}"))
	if request.Method() != "ping" {
		s.asked = true
		reply = jsonrpc.ErrorResponse(request.ID(), jsonrpc.CodeMethodNotFound, clientName+" has no user to ask")
	}
	_ = s.transport.send(ctx, reply, s.header(), nil) // if it is lost, the open request fails
}

func (s *Server) notify(ctx context.Context, method, params string) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	return s.transport.send(ctx, fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":%s}`, method, params), s.header(), nil)
}

// header is that of a message which is not a request.
func (s *Server) header() http.Header {
	if s.era < envelope.Era20250618 {
		return nil
	}
	return http.Header{"Mcp-Protocol-Version": {string(s.era)}}
}

// eachMessage hands over a message, or those of a batch, until receive returns true.
func eachMessage(body []byte, receive func(jsonrpc.Message) bool) bool {
	items, isBatch := rawjson.ParseArray(body)
	if !isBatch {
		items = [][]byte{body}
	}
	return slices.ContainsFunc(items, func(item []byte) bool { return receive(jsonrpc.Parse(item)) })
}
