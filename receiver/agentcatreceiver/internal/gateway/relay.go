package gateway

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

const (
	sessionHeader = "Mcp-Session-Id"

	// How long a call waits for its reply on a stream that the client may resume, and on an HTTP+SSE stream.
	// See https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#resumability-and-redelivery.
	resumeTimeout = 5 * time.Minute
	streamTimeout = time.Hour
)

// course is a caller's way to a server. The tracker's own requests take it too.
// It holds no body, since a copy of it lives on in open calls.
type course struct {
	routes *routes
	header http.Header
	origin origin
	server *server
	target *url.URL
	// endpoint is set for a POST whose reply comes on an HTTP+SSE stream.
	endpoint *endpoint
}

// relay is one HTTP request on its way through.
type relay struct {
	course
	gateway *Gateway
	in      *http.Request

	caller *callers.Caller
	body   rawjson.Pieces
	// edited reports that body differs from what the client sent, and has no Content-Encoding.
	edited        bool
	offersUpgrade bool
	// exchange is set for a POST.
	exchange *track.Exchange
	// upstreamContext ends with the client's, and also at upstream::timeout and by cancel.
	upstreamContext context.Context
	cancel          context.CancelCauseFunc

	// What came back, as far as it decides the end of calls that got no reply.
	status int
	// uninspected is set once a reply has passed whole that we could not read.
	uninspected bool
	resumable   bool
	reservation
}

func (rl *relay) serve(w http.ResponseWriter) {
	client := &body.Client{ResponseWriter: w, WasCut: rl.wasCut}
	defer client.Done()
	held := body.Share{Budget: &rl.routes.requests.Budget, Client: client}
	defer held.Resize(0)
	// Also a body that we will not look at is read first: a server that answers
	// while the body is still being forwarded would have its reply cut.
	request, refused := rl.routes.requests.Read(rl.in, &held)
	if refused != nil {
		rl.refuse(w, refused)
		return
	}
	rl.caller, rl.body = rl.newCaller(rl.target, rl.session()), rawjson.Pieces{request}
	if rl.in.Method == http.MethodPost && !rl.begin(w, request, &held) {
		return
	}
	rl.reservation = rl.routes.newReservation(client)
	// A broken stream ends with a panic that net/http expects.
	defer rl.end()

	ctx := rl.in.Context()
	if timeout := rl.server.client().Timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, errTimeout)
		defer cancel()
	}
	rl.upstreamContext, rl.cancel = context.WithCancelCause(ctx)
	defer rl.cancel(nil)
	rl.forward(client)
}

func (rl *relay) wasCut() {
	count(rl.gateway.Metrics.Load().ReceiverAgentcatStalledClients)
	rl.server.sampled().Warn("Cut off a client that had stopped reading a large reply, since others need the memory: " +
		"raise max_inspect_memory if slow clients are usual")
}

func (rl *relay) session() string {
	if rl.endpoint != nil {
		return rl.endpoint.session
	}
	return rl.in.Header.Get(sessionHeader)
}

// begin hands a POST to the tracker, and reports whether it goes on to the server.
func (rl *relay) begin(w http.ResponseWriter, sent []byte, held *body.Share) bool {
	request, refused := rl.routes.requests.Decode(rl.in.Header.Get("Content-Encoding"), sent, held)
	if refused != nil {
		rl.refuse(w, refused)
		return false
	}
	x := rl.server.tracker.Request(rl.in.Context(), rl.caller, request)
	if x.Refusal != nil {
		rl.gateway.countRefusal("header_mismatch")
		x.Fail(outcome.HTTPFailure(http.StatusBadRequest))
		rl.answer(w, http.StatusBadRequest, x.Refusal)
		return false
	}
	// Other posts, such as the forms of OAuth, are not meant to be JSON-RPC.
	if x.Unparsed && strings.Contains(rl.in.Header.Get("Content-Type"), "json") {
		rl.gateway.countUninspected("unparsed_request")
	}
	if rl.edited = !x.Forward.Is(request); rl.edited {
		rl.body = x.Forward
	}
	rl.exchange, x.Forward = x, nil
	return true
}

// isMCP tells an MCP client's request from, say, a browser's for the pages of OAuth.
func (rl *relay) isMCP() bool {
	if rl.exchange != nil {
		return !rl.exchange.Unparsed || rl.acceptsStream()
	}
	return rl.acceptsStream() || rl.caller.Session != "" || isPreflight(rl.in)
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

// end settles the calls that the response did not answer.
func (rl *relay) end() {
	rl.release()
	x, accepted := rl.exchange, rl.status/100 == 2
	switch {
	case x == nil:
		// See https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#session-management.
		if rl.in.Method == http.MethodDelete && accepted && rl.caller.Session != "" {
			rl.server.tracker.EndSession(rl.caller.Session, outcome.Cancelled)
		}
	case keepsMethod(rl.status):
		// The client will post the call again.
		x.Discard()
	case rl.status >= http.StatusMultipleChoices:
		x.Fail(outcome.HTTPFailure(rl.status))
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
