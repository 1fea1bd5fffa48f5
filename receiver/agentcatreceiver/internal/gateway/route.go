package gateway

import (
	"net/http"
	"net/url"
	"strings"

	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/track"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

const wellKnown = "/.well-known/"

func isWellKnown(path string) bool { return strings.HasPrefix(path, wellKnown) }

// server is one upstream. Its paths are escaped, and have no last slash.
type server struct {
	host, path   string
	upstream     *url.URL
	upstreamPath string
	preserveHost bool
	client       *http.Client
	tracker      *track.Tracker
	logger       *zap.Logger
}

// route finds the server, and the URL to ask it for.
func (rl *relay) route() *body.Refusal {
	if found, refused := rl.routeToEndpoint(); found || refused != nil {
		return refused
	}
	g, host, path := rl.gateway, hostName(rl.origin.host), rl.in.URL.EscapedPath()
	if isWellKnown(path) {
		// OAuth metadata is about the path that follows its name, and servers publish it under their public URL.
		_, subject, _ := strings.Cut(path[len(wellKnown):], "/")
		if rl.server = g.match(host, "/"+subject); rl.server == nil {
			rl.server = g.first(host)
		}
	} else if rl.server = g.match(host, path); rl.server != nil {
		path = rl.server.toUpstream(path)
	}
	if rl.server == nil {
		return body.Refuse(http.StatusNotFound, "no_route", "The gateway has no MCP server on this host and path")
	}
	rl.target = rl.server.url(path, rl.in.URL.RawQuery)
	return nil
}

// match returns the server with the longest prefix of path. Between equal ones, a named host wins.
func (g *Gateway) match(host, path string) *server {
	var best *server
	for _, s := range g.servers {
		if s.serves(host) && under(path, s.path) && (best == nil || len(s.path) > len(best.path) || len(s.path) == len(best.path) && s.host != "") {
			best = s
		}
	}
	return best
}

// first returns the first server of a host, preferring one that names it.
func (g *Gateway) first(host string) *server {
	var best *server
	for _, s := range g.servers {
		if s.serves(host) && (best == nil || best.host == "" && s.host != "") {
			best = s
		}
	}
	return best
}

func (s *server) serves(host string) bool { return s.host == "" || s.host == host }

func under(path, prefix string) bool {
	rest, ok := strings.CutPrefix(path, prefix)
	return ok && (rest == "" || rest[0] == '/')
}

func (s *server) toUpstream(path string) string {
	rest := path[len(s.path):]
	if rest == "" || rest == "/" && s.path == "" {
		// The endpoint itself is spelled as configured, with its last slash or without.
		return s.upstream.EscapedPath()
	}
	return s.upstreamPath + rest
}

// url returns the upstream's URL for an escaped path and a query. A query in the configuration is kept.
func (s *server) url(path, query string) *url.URL {
	u := &url.URL{Scheme: s.upstream.Scheme, Host: s.upstream.Host, RawPath: path, RawQuery: s.upstream.RawQuery}
	u.Path, _ = url.PathUnescape(path) // it was parsed before
	if u.RawQuery != "" && query != "" {
		u.RawQuery += "&"
	}
	u.RawQuery += query
	return u
}

// toPublic returns the path on which this client reaches an escaped path of the upstream, if there is one.
func (rl *relay) toPublic(path string) (string, bool) {
	s := rl.server
	if !under(path, s.upstreamPath) {
		return "", false
	}
	public := s.path + path[len(s.upstreamPath):]
	return public, public != "" && !strings.HasPrefix(public, "//") && rl.gateway.match(hostName(rl.origin.host), public) == s && s.toUpstream(public) == path
}

// keepRedirectInside rewrites a redirect to the upstream's own address, which the client would follow around us.
func (rl *relay) keepRedirectInside(resp *http.Response) {
	if resp.StatusCode/100 != 3 {
		return
	}
	location, err := resp.Location()
	if err != nil || location.Host != rl.target.Host {
		return
	}
	if public, ok := rl.toPublic(location.EscapedPath()); ok {
		resp.Header.Set("Location", public+(&url.URL{RawQuery: location.RawQuery, Fragment: location.Fragment}).String())
	}
}
