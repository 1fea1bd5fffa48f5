package gateway

import (
	"cmp"
	"log"
	"net/http"
	"slices"
	"strings"
	"sync"

	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

// routes says who is served, by which server and within which limits. It is swapped whole, so that a request sees one configuration.
type routes struct {
	servers     []*server
	guard       guard
	credentials *credentials

	maxInspectSize int
	requests       *body.Requests
	replies        *body.Budget
	logger         *zap.Logger
	proxyLog       *log.Logger
	noRoute        *sync.Once
}

// route finds the server, and the URL to ask it for.
func (rl *relay) route() *body.Refusal {
	if found, refused := rl.routeToEndpoint(); found || refused != nil {
		return refused
	}
	host, path := rl.origin.name(), rl.in.URL.EscapedPath()
	if isWellKnown(path) {
		if rl.server = rl.routes.match(host, readDocument(path).subject); rl.server == nil {
			rl.server = rl.routes.first(host)
		}
	} else if rl.server = rl.routes.match(host, path); rl.server != nil {
		path = rl.server.toUpstream(path)
	}
	if rl.server == nil {
		rl.warnOfNoRoute()
		return body.Refuse(http.StatusNotFound, "no_route", "The gateway has no MCP server on this host and path")
	}
	if slices.ContainsFunc(rl.in.Header["Via"], func(hops string) bool { return strings.Contains(hops, rl.server.via) }) {
		rl.server.warnOnce(loopMessage)
		return body.Refuse(http.StatusLoopDetected, "loop", loopMessage)
	}
	rl.target = rl.server.url(path, rl.query())
	return nil
}

const loopMessage = "The request has come back to the gateway in a loop, as its Via header shows: point upstream::endpoint at the MCP server"

// query returns the part of the request's query that is for the server.
func (rl *relay) query() string {
	if rl.server.forwardsCredentials(rl.routes.credentials) {
		return rl.in.URL.RawQuery
	}
	return rl.routes.credentials.removeFromQuery(rl.in.URL.RawQuery)
}

// match returns the server with the longest prefix of path. Between equal ones, a named host wins.
func (r *routes) match(host, path string) *server {
	var best *server
	for _, s := range r.servers {
		if s.serves(host) && under(path, s.path) &&
			(best == nil || len(s.path) > len(best.path) || len(s.path) == len(best.path) && s.host != "") {
			best = s
		}
	}
	return best
}

// first returns the first server of a host, preferring one that names it.
func (r *routes) first(host string) *server {
	var best *server
	for _, s := range r.servers {
		if s.serves(host) && (best == nil || best.host == "" && s.host != "") {
			best = s
		}
	}
	return best
}

func under(path, prefix string) bool {
	rest, ok := strings.CutPrefix(path, prefix)
	return ok && (rest == "" || rest[0] == '/')
}

// toPublic returns the path on which this client reaches an escaped path of the upstream, if there is one.
func (c *course) toPublic(path string) (string, bool) {
	s := c.server
	if !under(path, s.upstreamPath) {
		return "", false
	}
	public := cmp.Or(s.path+path[len(s.upstreamPath):], "/")
	return public, !strings.HasPrefix(public, "//") && c.routes.match(c.origin.name(), public) == s && s.toUpstream(public) == path
}
