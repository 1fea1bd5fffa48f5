// Package inline makes small HTTP/1.1 requests on the caller's goroutine. http.Transport hands each request to a writing
// goroutine and takes its response from a reading one, and waking those costs a call more time than tracking it does.
// The protocol is still net/http's, and any request that needs more than a plain connection is left to the Transport.
package inline

import (
	"bytes"
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"sync"

	"golang.org/x/net/http/httpguts"
)

// maxBody fits a socket's buffer. A larger body could block on a server that answers before it reads.
const maxBody = 16 << 10

// Transport sends the small POSTs for one host itself, with the settings of the http.Transport that gets all others.
type Transport struct {
	base *http.Transport
	// host is "" if base gets every request.
	host, address string
	idle          pool
}

// New returns a transport for the host of endpoint.
func New(base *http.Transport, endpoint *url.URL) *Transport {
	t := &Transport{base: base, address: net.JoinHostPort(endpoint.Hostname(), cmp.Or(endpoint.Port(), "80"))}
	t.idle.timeout, t.idle.limit = base.IdleConnTimeout, cmp.Or(base.MaxIdleConnsPerHost, http.DefaultMaxIdleConnsPerHost)
	if base.MaxIdleConns > 0 {
		t.idle.limit = min(t.idle.limit, base.MaxIdleConns)
	}
	// A limit on connections would not hold across two pools.
	pools := canProbe && !base.DisableKeepAlives && base.MaxConnsPerHost == 0
	// Only base knows proxies, and names that are not ASCII.
	if pools && base.DialContext != nil && httpguts.ValidHostHeader(endpoint.Host) && !proxied(base, endpoint) {
		t.host = endpoint.Host
	}
	return t
}

func proxied(base *http.Transport, endpoint *url.URL) bool {
	if base.Proxy == nil {
		return false
	}
	proxy, err := base.Proxy(&http.Request{URL: endpoint})
	return proxy != nil || err != nil
}

func (t *Transport) takes(req *http.Request) bool {
	plain := t.host != "" && req.URL.Host == t.host && req.URL.Scheme == "http" && !req.Close
	if !plain || req.Method != http.MethodPost || req.ContentLength <= 0 || req.ContentLength > maxBody {
		return false
	}
	for name, values := range req.Header {
		switch name {
		case "Connection", "Upgrade", "Expect", "Idempotency-Key", "X-Idempotency-Key":
			// base acts on these. A key lets it repeat the request on another connection.
			return false
		}
		for _, value := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return false
			}
		}
	}
	// Without it, base asks for gzip and unpacks that.
	return req.Header.Get("Accept-Encoding") != ""
}

var requests = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if !t.takes(req) {
		return t.base.RoundTrip(req)
	}
	c, err := t.send(req)
	if err != nil {
		return nil, causeOf(req.Context(), err)
	}
	return c.receive(req)
}

// send returns the connection on which the response comes.
func (t *Transport) send(req *http.Request) (*conn, error) {
	text := requests.Get().(*bytes.Buffer)
	defer func() {
		if text.Reset(); text.Cap() <= 4*maxBody {
			requests.Put(text)
		}
	}()
	ctx := req.Context()
	if err := cmp.Or(req.Write(text), ctx.Err()); err != nil {
		return nil, err
	}
	for {
		c := t.idle.take()
		reused := c != nil
		if !reused {
			socket, err := t.base.DialContext(ctx, "tcp", t.address)
			if err != nil {
				return nil, err
			}
			c = newConn(socket, t)
		}
		c.unwatch = context.AfterFunc(ctx, c.close)
		n, err := c.socket.Write(text.Bytes())
		if n > 0 {
			// A server that refuses a request may close before it has read it, and its answer tells more than our error.
			c.broken = err != nil
			return c, nil
		}
		// The server got nothing, so it is safe to try again.
		if c.release(false); !reused || ctx.Err() != nil {
			return nil, err
		}
	}
}

// CloseIdleConnections closes those of base too.
func (t *Transport) CloseIdleConnections() {
	t.idle.closeAll()
	t.base.CloseIdleConnections()
}

// causeOf prefers the reason why we closed a connection to the error that closing it gave.
func causeOf(ctx context.Context, err error) error { return cmp.Or(context.Cause(ctx), err) }
