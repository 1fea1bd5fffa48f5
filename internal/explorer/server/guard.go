package server

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/explorer/api"
	"github.com/otelcol-agentcat/collector/internal/hostguard"
)

// securityHeaders keep recorded text from running as script, and other sites from framing or embedding a reply.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; font-src 'self'; " +
		"img-src 'self' data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Resource-Policy": "same-origin",
	// With no-referrer, a browser would send "Origin: null" with our own forms.
	"Referrer-Policy":        "same-origin",
	"X-Content-Type-Options": "nosniff",
	"X-Frame-Options":        "DENY",
}

// guard keeps a web page of another origin from reading or erasing anything.
type guard struct {
	hosts    hostguard.Guard
	allowed  []string
	loopback bool
}

func newGuard(opts Options) guard {
	tcp, ok := opts.Listener.(*net.TCPAddr)
	return guard{hosts: hostguard.New(opts.Listener, opts.AllowedHosts, nil), allowed: opts.AllowedHosts, loopback: ok && tcp.IP.IsLoopback()}
}

func (g guard) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		switch {
		case !g.hosts.AllowsHost(r.Host):
			api.WriteError(w, http.StatusForbidden, "the explorer does not serve this Host: add it to allowed_hosts")
		case !g.allowsOrigin(r):
			api.WriteError(w, http.StatusForbidden,
				"the explorer does not serve a page of another Origin: behind a proxy, add the public name to allowed_hosts")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// allowsOrigin reports whether a request came from the explorer's own pages, from a link, or from no page at all.
func (g guard) allowsOrigin(r *http.Request) bool {
	// The MCP server takes POST, and changes nothing.
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead || r.URL.Path == "/mcp"
	switch site := r.Header.Get("Sec-Fetch-Site"); {
	case site == "same-origin":
		// A page cannot forge this header, and it holds whatever a proxy does to Host.
		return true
	case !reads && site != "" && site != "none":
		return false
	}
	return !slices.ContainsFunc(r.Header["Origin"], func(origin string) bool {
		// As on the gateway, a tool that runs on this machine may read. It gets no CORS header, so its page may not.
		local := reads && g.loopback && g.hosts.AllowsOrigin(origin)
		return !local && !g.isOwn(origin, r)
	})
}

// isOwn reports whether an origin is the explorer's. A browser sends no Sec-Fetch-Site over plain HTTP.
func (g guard) isOwn(origin string, r *http.Request) bool {
	u, err := url.Parse(origin)
	if err != nil || u.Host == "" {
		return false
	}
	// A form cannot set X-Forwarded-Host, and a script that does is stopped at its preflight.
	forwarded, _, _ := strings.Cut(r.Header.Get("X-Forwarded-Host"), ",")
	own := []string{r.Host, strings.TrimSpace(forwarded)}
	// Other programs share the names of loopback, and a wildcard names other sites.
	if !hostguard.IsLoopback(u.Hostname()) {
		own = append(own, g.allowed...)
	}
	return slices.ContainsFunc(own, func(host string) bool { return strings.EqualFold(host, u.Host) })
}
