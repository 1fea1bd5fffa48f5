package gateway

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"

	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

// endpointParam names, in a URL of the stream's own path, an endpoint that lies outside the server's prefix.
const endpointParam = "agentcat_endpoint="

// endpoint is where a client of the HTTP+SSE transport posts. It lives as long as its stream.
// See https://modelcontextprotocol.io/specification/2024-11-05/basic/transports#http-with-sse.
type endpoint struct {
	// key is the host name, path and query that the client posts to.
	key    string
	server *server
	target *url.URL
	// streamPath is the public path of the stream.
	streamPath string
	// session stands for the stream.
	session string
}

// announce takes the URL of an endpoint event, and returns one that brings the client's posts through us.
func (s *stream) announce(data []byte) []byte {
	named, err := url.Parse(strings.TrimSpace(string(data)))
	if err != nil {
		return data
	}
	// Whatever host the server names, it is reached at the configured one.
	internal := s.target.ResolveReference(named)
	server, host := s.server, s.origin.name()
	path, query := internal.EscapedPath(), server.query.hideIn((&url.URL{RawQuery: internal.RawQuery}).String())

	public, inside := s.toPublic(path)
	if len(server.path) > len(server.upstreamPath) && under(path, server.path) || !inside && s.routes.match(host, path) == server {
		// The server knows its public path already.
		public, path, inside = path, server.toUpstream(path), true
	}
	e := &endpoint{server: server, target: server.url(path, internal.RawQuery), streamPath: s.in.URL.EscapedPath(), session: rand.Text()}
	if public += query; !inside {
		public = s.in.URL.EscapedPath() + "?" + endpointParam + rand.Text()
	}
	e.key = host + public

	if old := s.announced.Swap(e); old != nil {
		s.closeEndpoint(old)
	}
	s.gateway.endpoints.Store(e.key, e)
	s.caller = s.newCaller(e.target, e.session)

	// What already leads here stays as it is.
	asked := &url.URL{Scheme: s.origin.scheme, Host: s.origin.host, Path: s.in.URL.Path, RawPath: s.in.URL.RawPath}
	if seen := asked.ResolveReference(named); seen.Scheme == asked.Scheme && seen.Host == asked.Host && seen.RequestURI() == public {
		return data
	}
	return []byte(public)
}

func (rl *relay) closeEndpoint(e *endpoint) {
	rl.gateway.endpoints.CompareAndDelete(e.key, e)
	e.server.tracker.EndSession(e.session, rl.whyEnded())
}

// routeToEndpoint routes a request for the endpoint of a stream that is open here.
func (rl *relay) routeToEndpoint() (found bool, refused *body.Refusal) {
	if value, ok := rl.gateway.endpoints.Load(rl.origin.name() + rl.in.URL.RequestURI()); ok {
		rl.endpoint = value.(*endpoint)
		rl.server, rl.target = rl.endpoint.server, rl.endpoint.target
		return true, nil
	}
	if strings.HasPrefix(rl.in.URL.RawQuery, endpointParam) {
		return false, body.Refuse(http.StatusNotFound, "no_stream",
			"The HTTP+SSE stream of this endpoint is closed, or open on another replica of the gateway")
	}
	return false, nil
}
