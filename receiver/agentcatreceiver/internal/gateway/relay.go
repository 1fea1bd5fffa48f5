package gateway

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/track"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/cork"
)

const (
	sessionHeader = "Mcp-Session-Id"

	// How long a call waits for its reply on a stream that the client may resume, and on an HTTP+SSE stream.
	// See https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#resumability-and-redelivery.
	resumeTimeout = 5 * time.Minute
	streamTimeout = time.Hour
)

// relay is one HTTP request on its way through.
type relay struct {
	gateway *Gateway
	routes  *routes
	in      *http.Request
	origin  origin
	server  *server
	target  *url.URL
	// endpoint is set for a POST whose reply comes on an HTTP+SSE stream.
	endpoint *endpoint

	caller *track.Caller
	body   body.Pieces
	// exchange is set for a POST.
	exchange *track.Exchange
	// cancel is set for a request that we may have to end.
	cancel context.CancelFunc

	// What came back, as far as it decides the end of calls that got no reply.
	status int
	// uninspected is set once a reply has passed whole that we could not read.
	uninspected bool
	resumable   bool
	// clientLeft is set when a write failed. net/http does not see a corked one fail, so the request's context may not tell.
	clientLeft bool
	reservation
}

func (rl *relay) serve(w http.ResponseWriter) {
	client := &body.Client{ResponseWriter: w, Conn: cork.Of(rl.in), WasCut: rl.wasCut}
	defer client.Done()
	held := rl.routes.requests.Share()
	held.Client = client
	defer held.Resize(0)
	// Also a body that we will not look at is read first: a server that answers
	// while the body is still being forwarded would have its reply cut.
	request, refused := rl.routes.requests.Read(rl.in, &held)
	if refused != nil {
		rl.refuse(w, refused)
		return
	}
	rl.caller, rl.body = rl.newCaller(rl.target, rl.session()), body.Pieces{request}
	if rl.in.Method == http.MethodPost && !rl.begin(w, request) {
		return
	}
	rl.reservation = rl.routes.newReservation(client)
	// A broken stream ends with a panic that net/http expects.
	defer rl.end()

	ctx := rl.in.Context()
	if timeout := rl.server.client().Timeout; timeout > 0 || rl.endless() {
		ctx, rl.cancel = context.WithCancel(ctx)
		defer rl.cancel()
		if timeout > 0 {
			defer time.AfterFunc(timeout, rl.cancel).Stop()
		}
	}
	if h := w.Header(); h["Content-Type"] == nil {
		// Without the key, net/http would guess a type that the server did not name.
		h["Content-Type"] = nil
	}
	if rl.in.Header["Upgrade"] != nil {
		rl.tunnel(ctx, client)
	} else {
		rl.forward(ctx, client)
	}
}

// endless reports whether the response may be a stream that has no end of its own.
func (rl *relay) endless() bool { return rl.exchange == nil || rl.exchange.Listens }

func (rl *relay) wasCut() {
	rl.gateway.observer.Cut()
	rl.server.sampled().Warn("Cut off a client that had stopped reading a large reply, since others need the memory: raise max_inspect_memory if slow clients are usual")
}

func (rl *relay) session() string {
	if rl.endpoint != nil {
		return rl.endpoint.session
	}
	return rl.in.Header.Get(sessionHeader)
}

// begin hands a POST to the tracker, and reports whether it goes on to the server.
func (rl *relay) begin(w http.ResponseWriter, request []byte) bool {
	x := rl.server.tracker.Request(rl.in.Context(), rl.caller, request)
	if x.Refusal != nil {
		rl.gateway.observer.Refused("header_mismatch")
		x.Fail(track.HTTPFailure(http.StatusBadRequest))
		rl.answer(w, http.StatusBadRequest, x.Refusal)
		return false
	}
	// Other posts, such as the forms of OAuth, are not meant to be JSON-RPC.
	if x.Unparsed && strings.Contains(rl.in.Header.Get("Content-Type"), "json") {
		rl.gateway.observer.Uninspected("unparsed_request")
	}
	rl.exchange, rl.body, x.Forward = x, body.Reuse(request, x.Forward), nil
	return true
}

// rewrite makes a copy of the caller's request into the server's.
func (rl *relay) rewrite(out *http.Request) {
	rl.address(out, rl.target, rl.body)
	if rl.exchange != nil && rl.exchange.Header != nil {
		replaceMCPHeaders(out.Header, rl.exchange.Header)
	}
	// We have to read these replies. And without the header, Go would ask for gzip on its own.
	if rl.wantsReply() || out.Header["Accept-Encoding"] == nil {
		out.Header["Accept-Encoding"] = []string{"identity"}
	}
}

// RoundTrip implements http.RoundTripper for the proxy.
func (rl *relay) RoundTrip(out *http.Request) (*http.Response, error) {
	if isWellKnown(rl.in.URL.EscapedPath()) {
		return rl.discover(out)
	}
	resp, answered, err := rl.follow(out, rl.isMCP())
	if err == nil {
		rl.target = answered
	}
	return resp, err
}

// isMCP tells an MCP client's request from, say, a browser's for the pages of OAuth.
func (rl *relay) isMCP() bool {
	if rl.exchange != nil {
		return !rl.exchange.Unparsed || rl.acceptsStream()
	}
	return rl.acceptsStream() || rl.caller.Session != "" || isPreflight(rl.in)
}

// address points a copy of the caller's request at the upstream.
func (rl *relay) address(out *http.Request, target *url.URL, content body.Pieces) {
	out.URL, out.Host = target, ""
	if rl.server.entry.PreserveHost {
		out.Host = rl.origin.host
	}
	rl.origin.setForwarded(out.Header, rl.in.Header)
	delete(out.Header, "Expect")
	out.ContentLength, out.TransferEncoding, out.Body, out.GetBody = int64(content.Len()), nil, nil, nil
	if out.ContentLength > 0 {
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(content.Reader()), nil }
		out.Body, _ = out.GetBody()
	}
}

// replaceMCPHeaders replaces the headers that repeat the body.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#request-metadata.
func replaceMCPHeaders(h, mcpHeaders http.Header) {
	maps.DeleteFunc(h, func(name string, _ []string) bool {
		return name == "Mcp-Method" || name == "Mcp-Name" || strings.HasPrefix(name, "Mcp-Param-")
	})
	maps.Copy(h, mcpHeaders)
}

func (rl *relay) wantsReply() bool {
	if rl.exchange != nil {
		return rl.exchange.Inspects()
	}
	return rl.in.Method == http.MethodGet && rl.acceptsStream()
}

func (rl *relay) acceptsStream() bool {
	return strings.Contains(strings.Join(rl.in.Header["Accept"], ","), eventStream)
}

// failed answers when the upstream did not.
func (rl *relay) failed(w http.ResponseWriter, err error) {
	rl.status = 0
	if rl.in.Context().Err() != nil {
		return
	}
	rl.gateway.observer.UpstreamFailed()
	rl.server.sampled().Warn("Cannot reach the MCP server: start it, or correct upstream::endpoint", zap.Error(err))
	reply := jsonrpc.InternalError(track.Unreachable.Message)
	if rl.exchange != nil {
		rl.exchange.Fail(track.Unreachable)
		reply = rl.exchange.ErrorReply(track.Unreachable)
	}
	rl.answer(w, http.StatusBadGateway, reply)
}

// end settles the calls that the response did not answer.
func (rl *relay) end() {
	rl.release()
	x, accepted := rl.exchange, rl.status/100 == 2
	switch {
	case x == nil:
		// See https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#session-management.
		if rl.in.Method == http.MethodDelete && accepted && rl.caller.Session != "" {
			rl.server.tracker.EndSession(rl.caller.Session, track.Cancelled)
		}
	case rl.status >= http.StatusBadRequest:
		x.Fail(track.HTTPFailure(rl.status))
	case rl.status/100 == 3:
		// The client will post the call again.
		x.Discard()
	case rl.endpoint != nil && accepted:
		x.Detach(streamTimeout)
	case rl.uninspected:
		x.Uninspected()
	case rl.resumable && rl.caller.Session != "":
		x.Detach(resumeTimeout)
	default:
		x.Fail(rl.whyEnded())
	}
}
