package gateway

import (
	"bytes"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

// forward sends the request to the server, and its reply to the client.
func (rl *relay) forward(w http.ResponseWriter) {
	// The proxy would send the listener's own headers with an interim reply, and then clear them.
	var own http.Header
	if len(w.Header()) > 0 {
		own = w.Header().Clone()
		clear(w.Header())
	}
	restore := func() {
		maps.Copy(w.Header(), own)
		if own["Content-Type"] == nil {
			// Without the key, net/http would guess a type that the server did not name.
			w.Header()["Content-Type"] = nil
		}
	}
	proxy := httputil.ReverseProxy{
		Rewrite:   rl.rewrite,
		Transport: rl,
		ModifyResponse: func(resp *http.Response) error {
			restore()
			return rl.inspect(resp)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			restore()
			rl.failed(w, err)
		},
		BufferPool: copyBuffers,
		ErrorLog:   rl.routes.proxyLog,
	}
	proxy.ServeHTTP(w, rl.in.WithContext(rl.upstreamContext))
}

// rewrite makes a copy of the caller's request into the server's.
func (rl *relay) rewrite(proxied *httputil.ProxyRequest) {
	out := proxied.Out
	dropHTTPUpgrade(out.Header)
	rl.offersUpgrade = out.Header["Upgrade"] != nil
	rl.address(out, rl.target, rl.body)
	if rl.edited {
		out.Header.Del("Content-Encoding")
		dropDigests(out.Header)
	}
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
	if !rl.in.ProtoAtLeast(1, 1) {
		// An HTTP/1.0 client would take an interim reply for the last, so leave out the trace that passes them on.
		out = out.WithContext(rl.upstreamContext)
	}
	if isWellKnown(rl.in.URL.EscapedPath()) {
		return rl.discover(out)
	}
	resp, answered, err := rl.follow(out, rl.isMCP())
	if err == nil {
		rl.target = answered
	}
	return resp, err
}

// address points a copy of the caller's request at the upstream.
func (c *course) address(out *http.Request, target *url.URL, content rawjson.Pieces) {
	out.URL, out.Host = target, ""
	if c.server.entry.PreserveHost {
		out.Host = c.origin.host
	}
	c.origin.setForwarded(out.Header, c.header)
	if !c.server.forwardsCredentials(c.routes.credentials) {
		c.routes.credentials.removeFrom(out)
	}
	out.Header["Via"] = append(slices.Clip(c.header["Via"]), c.server.via)
	delete(out.Header, "Expect")
	out.ContentLength, out.TransferEncoding, out.Body, out.GetBody = int64(content.Len()), nil, nil, nil
	if out.ContentLength > 0 {
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(readerOf(content)), nil }
		out.Body, _ = out.GetBody()
	}
}

func readerOf(content rawjson.Pieces) io.Reader {
	if content.Len() <= body.Small {
		// net/http knows this very type to be in memory, and sends it with the headers in one write.
		return bytes.NewReader(content.Bytes())
	}
	return new(net.Buffers(slices.Clone(content)))
}

// replaceMCPHeaders replaces the headers that repeat the body.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#request-metadata.
func replaceMCPHeaders(h, mcpHeaders http.Header) {
	maps.DeleteFunc(h, func(name string, _ []string) bool {
		return name == "Mcp-Method" || name == "Mcp-Name" || strings.HasPrefix(name, "Mcp-Param-")
	})
	maps.Copy(h, mcpHeaders)
}

// dropDigests removes the fields that vouch for a body's bytes, which an edit makes false.
func dropDigests(h http.Header) {
	for _, name := range [...]string{"Content-Digest", "Repr-Digest", "Digest", "Content-Md5", "Etag"} {
		delete(h, name)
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
	h.Set("Upgrade", strings.TrimSpace(strings.Join(kept, ",")))
	if len(kept) == 0 {
		h.Del("Upgrade")
		h.Del("Connection")
	}
}

// copyBufferSize is held for as long as a stream is open.
const copyBufferSize = 16 << 10

// bufferPool saves 14% of the whole collector's CPU for short results, against a new buffer for each reply.
type bufferPool struct{ pool sync.Pool }

var copyBuffers = &bufferPool{sync.Pool{New: func() any { return new([copyBufferSize]byte) }}}

func (p *bufferPool) Get() []byte  { return p.pool.Get().(*[copyBufferSize]byte)[:] }
func (p *bufferPool) Put(b []byte) { p.pool.Put((*[copyBufferSize]byte)(b)) }
