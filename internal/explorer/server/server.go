// Package server puts the explorer's pages, JSON routes and MCP server behind one guard.
package server

import (
	"net"
	"net/http"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/api"
	"github.com/otelcol-agentcat/collector/internal/explorer/mcp"
	"github.com/otelcol-agentcat/collector/internal/explorer/pages"
	"github.com/otelcol-agentcat/collector/internal/listening"
)

// Options say whom to serve.
type Options struct {
	// Listener is the address that requests arrive at.
	Listener net.Addr
	// AllowedHosts are the Host headers that are served, as on the gateway.
	AllowedHosts []string
	// Addresses are those that the first page tells a newcomer to connect to.
	Addresses *listening.Directory
}

// New returns the handler of all of the explorer's paths.
func New(q *explorer.Queries, opts Options) http.Handler {
	routes, agents, people := api.New(q), mcp.New(q), pages.New(q, opts.Addresses)
	// Not a ServeMux, whose redirects would lose the path prefix of a reverse proxy.
	return newGuard(opts).protect(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.HasPrefix(path, "/api/"):
			routes.ServeHTTP(w, r)
		case path == "/mcp":
			agents.ServeHTTP(w, r)
		default:
			people.ServeHTTP(w, r)
		}
	}))
}
