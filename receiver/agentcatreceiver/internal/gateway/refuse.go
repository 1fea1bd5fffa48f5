package gateway

import (
	"net/http"

	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

// Unauthorized is the error handler for confighttp, whose own 401 has no challenge. It lets through
// what a client must read before it has a token, and the preflights that cannot carry one.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/authorization/authorization-server-discovery.
func (g *Gateway) Unauthorized(w http.ResponseWriter, r *http.Request, message string, status int) {
	rl := g.newRelay(r)
	switch {
	case status != http.StatusUnauthorized:
		rl.refuse(w, body.Refuse(status, "bad_request", message))
	case isPreflight(r) || isWellKnown(r.URL.Path) && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		// Some servers speak MCP on every path.
		r.Body = http.MaxBytesReader(w, r.Body, 0)
		r.Header.Del(sessionHeader)
		r.Header.Del("Upgrade")
		g.ServeHTTP(w, r)
	default:
		w.Header().Set(challengeHeader, "Bearer "+writeAuthParam("resource_metadata", rl.origin.String()+metadataPath(r.URL.EscapedPath())))
		rl.refuse(w, body.Refuse(status, "unauthorized", "The gateway did not accept the request's credentials"))
	}
}

func (rl *relay) refuse(w http.ResponseWriter, r *body.Refusal) {
	rl.gateway.countRefusal(r.Reason)
	rl.answer(w, r.Status, jsonrpc.InternalError(r.Message))
}

// answer sends a reply of the gateway's own. It has no CORS headers from the server,
// and without ours a page would see a network error in place of the status and the challenge.
func (rl *relay) answer(w http.ResponseWriter, status int, reply []byte) {
	h := w.Header()
	h.Add("Vary", "Origin")
	if page := rl.in.Header.Get("Origin"); page != "" && rl.routes.guard.AllowsOrigin(page) && h.Get("Access-Control-Allow-Origin") == "" {
		h.Set("Access-Control-Allow-Origin", page)
		h.Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After")
		if rl.routes.guard.namesOrigins {
			h.Set("Access-Control-Allow-Credentials", "true")
		}
	}
	body.WriteJSON(w, status, reply)
}
