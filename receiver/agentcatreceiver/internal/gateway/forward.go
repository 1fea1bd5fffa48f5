package gateway

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"net/textproto"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

// tunnel forwards a request that may change the protocol, such as to WebSocket.
func (rl *relay) tunnel(ctx context.Context, client *body.Client) {
	proxy := httputil.ReverseProxy{
		Rewrite: func(pr *httputil.ProxyRequest) {
			dropHTTPUpgrade(pr.Out.Header)
			rl.rewrite(pr.Out)
		},
		Transport:      rl,
		ModifyResponse: rl.inspect,
		ErrorHandler:   func(w http.ResponseWriter, _ *http.Request, err error) { rl.failed(w, err) },
		BufferPool:     copyBuffers,
		ErrorLog:       rl.routes.proxyLog,
	}
	proxy.ServeHTTP(client, rl.in.WithContext(ctx))
}

// maxStatus is the last status that net/http writes. It panics at one out of range, and firstBurst's timer would not recover.
const maxStatus = 999

// forward does for any other request what tunnel would. ReverseProxy copies each request three times, and sends a
// stream's headers, each 4 KB of it and its end in writes of their own. TestForwardingMatchesReverseProxy holds the two together.
func (rl *relay) forward(ctx context.Context, client *body.Client) {
	interim := new(interimReplies)
	if rl.in.ProtoAtLeast(1, 1) {
		// HTTP/1.0 has no interim replies, so its client would take one for the last.
		interim.client = client
	}
	interim.trace.Got1xxResponse = interim.pass
	out := (&http.Request{Method: rl.in.Method, Header: outgoingHeader(rl.in.Header)}).WithContext(httptrace.WithClientTrace(ctx, &interim.trace))
	rl.rewrite(out)
	resp, err := rl.RoundTrip(out)
	interim.end()
	if err != nil {
		rl.failed(client, err)
		return
	}
	// Inspection puts another body in the place of this one.
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode < http.StatusOK || resp.StatusCode > maxStatus {
		err = fmt.Errorf("the server answered with status %d, which is no reply to this request", resp.StatusCode)
	} else {
		dropHopByHop(resp.Header)
		err = rl.inspect(resp)
	}
	if err != nil {
		rl.failed(client, err)
	} else if rl.respond(client, resp) != nil {
		// Only a broken connection tells the client that the reply is not whole. net/http expects this panic.
		panic(http.ErrAbortHandler)
	}
}

// outgoingHeader returns the caller's headers that are for the server. They share their values with in.
func outgoingHeader(in http.Header) http.Header {
	const added = 4
	out := make(http.Header, len(in)+added)
	for name, values := range in {
		out[name] = slices.Clip(values)
	}
	dropHopByHop(out)
	// setForwarded decides how much of these to believe.
	for _, name := range [...]string{"Forwarded", "X-Forwarded-For"} {
		delete(out, name)
	}
	if httpguts.HeaderValuesContainsToken(in["Te"], "trailers") {
		out["Te"] = []string{"trailers"}
	}
	if out["User-Agent"] == nil {
		// An empty one keeps Go from sending its own.
		out["User-Agent"] = []string{""}
	}
	return out
}

// dropHopByHop removes the headers that concern one connection: https://www.rfc-editor.org/rfc/rfc9110#section-7.6.1.
func dropHopByHop(h http.Header) {
	for _, list := range h["Connection"] {
		for name := range strings.SplitSeq(list, ",") {
			h.Del(textproto.TrimString(name))
		}
	}
	maps.DeleteFunc(h, func(name string, _ []string) bool {
		switch name {
		case "Connection", "Proxy-Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Te", "Trailer", "Transfer-Encoding", "Upgrade":
			return true
		}
		return false
	})
}

// interimReplies passes on 1xx responses, with which a server may keep a slow call alive.
type interimReplies struct {
	trace httptrace.ClientTrace
	// The transport calls pass on a goroutine of its own, which may outlast a cancelled request. end takes the client away.
	mu     sync.Mutex
	client http.ResponseWriter
}

func (r *interimReplies) pass(status int, header textproto.MIMEHeader) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.client != nil {
		h := r.client.Header()
		// Our own headers are for the last reply, above all "Connection: close".
		own := maps.Clone(h)
		clear(h)
		maps.Copy(h, header)
		r.client.WriteHeader(status)
		clear(h)
		maps.Copy(h, own)
	}
	return nil
}

func (r *interimReplies) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.client = nil
}

// addHeader keeps what dst has, such as the listener's response_headers.
func addHeader(dst, src http.Header) {
	for name, values := range src {
		if own := dst[name]; own != nil {
			values = slices.Concat(own, values)
		}
		dst[name] = values
	}
}

// dropHTTPUpgrade withdraws an offer to change to another version of HTTP, as Java's client makes with h2c. It concerns the
// client's connection only, and a server that took it would get all further requests through a tunnel, past our guards.
func dropHTTPUpgrade(h http.Header) {
	offered := h.Get("Upgrade")
	if offered == "" {
		return
	}
	h.Del("Http2-Settings")
	kept := slices.DeleteFunc(strings.Split(offered, ","), func(protocol string) bool {
		name, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(protocol)), "/")
		return strings.HasPrefix(name, "h2") || name == "http" || name == "tls"
	})
	if h.Set("Upgrade", strings.TrimSpace(strings.Join(kept, ","))); len(kept) == 0 {
		h.Del("Upgrade")
		h.Del("Connection")
	}
}
