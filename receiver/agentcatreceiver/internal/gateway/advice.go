package gateway

import (
	"cmp"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

// These mistakes break nothing that a client or the collector would report, so the log names each one once.

// requestMethods are those that clients send, in any revision of MCP.
var requestMethods = []string{
	"tools/call", "tools/list", "resources/read", "resources/list", "resources/templates/list", "resources/subscribe", "resources/unsubscribe",
	"prompts/get", "prompts/list", "completion/complete", "logging/setLevel", "initialize", "ping", "server/discover", "subscriptions/listen",
	"tasks/get", "tasks/result", "tasks/list", "tasks/update", "tasks/cancel",
}

// CheckProjectID warns of an ID that AgentCat cannot have issued.
func CheckProjectID(logger *zap.Logger, id string) {
	if id != "" && !strings.HasPrefix(id, "proj_") {
		logger.Warn("project_id does not start with proj_, and AgentCat silently discards the events of a project that it does not know: "+
			"copy the ID from AgentCat",
			zap.String("project_id", id))
	}
}

func (s *server) checkEntry(set *Settings) {
	logger := s.link.Load().logger
	if id := s.entry.Tracking.ProjectID; id != set.ProjectID {
		CheckProjectID(logger, id)
	}
	for _, method := range s.entry.Tracking.Methods {
		if method != "*" && !slices.Contains(requestMethods, method) {
			nearest := slices.MinFunc(requestMethods, func(a, b string) int {
				return cmp.Compare(levenshtein.ComputeDistance(method, a), levenshtein.ComputeDistance(method, b))
			})
			logger.Warn("methods has one that MCP does not define, and that records nothing unless it is your server's own: correct it",
				zap.String("method", method), zap.String("nearest", nearest))
		}
	}
}

// CheckExposure warns of a listener at which a web page can point a name of its own.
func (c *Config) CheckExposure(logger *zap.Logger, listener net.Addr) {
	if tcp, ok := listener.(*net.TCPAddr); ok && !tcp.IP.IsLoopback() && len(c.AllowedHosts) == 0 {
		logger.Warn("The gateway serves any Host: set allowed_hosts to your public name",
			zap.String("endpoint", c.ServerConfig.NetAddr.Endpoint))
	}
}

// maxLoggedPath bounds what a client can put into the log.
const maxLoggedPath = 200

func (rl *relay) warnOfNoRoute() {
	// Browsers and clients ask for these on their own.
	if path := rl.in.URL.Path; path == "/favicon.ico" || isWellKnown(path) {
		return
	}
	rl.routes.noRoute.Do(func() {
		known := make([]string, len(rl.routes.servers))
		for i, s := range rl.routes.servers {
			known[i] = s.host + cmp.Or(s.path, "/")
		}
		rl.routes.logger.Warn("A request matches no server, and got 404: point the client at one of these routes, or correct a server's path and host",
			zap.String("asked", runes.Cut(rl.origin.name()+rl.in.URL.EscapedPath(), maxLoggedPath)), zap.Strings("routes", known))
	})
}

// checkNotFound takes a response and what was read of it. MCP itself has 404 for an expired session, and with a JSON-RPC error.
func (rl *relay) checkNotFound(resp *http.Response, reply []byte) {
	if resp.StatusCode == http.StatusNotFound && rl.exchange != nil && !rl.exchange.Unparsed &&
		rl.caller.Session == "" && rawjson.Get(reply, "jsonrpc") == nil {
		rl.server.warnOnce("The MCP server answers an MCP request with 404: "+
			"correct the path in upstream::endpoint or in the client's URL, which often ends in /mcp",
			zap.String("asked", runes.Cut(rl.target.EscapedPath(), maxLoggedPath)))
	}
}
