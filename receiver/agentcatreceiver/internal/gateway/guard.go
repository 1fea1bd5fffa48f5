package gateway

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/hostguard"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

// guard decides whom to serve and whom to believe. It is needed because rewriting Host
// disarms the server's own defence against DNS rebinding.
// See https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#security-warning.
type guard struct {
	hostguard.Guard
	// named are the servers' own host names.
	named []string
	// namesHosts and namesOrigins report that each allowed one is listed by name.
	namesHosts, namesOrigins bool
	listsOrigins             bool
	proxies                  []netip.Prefix
}

func newGuard(cfg *Config, servers []Server, listener net.Addr) guard {
	g := guard{
		Guard:        hostguard.New(listener, cfg.AllowedHosts, cfg.AllowedOrigins),
		namesHosts:   len(cfg.AllowedHosts) > 0 && !slices.Contains(cfg.AllowedHosts, "*"),
		listsOrigins: len(cfg.AllowedOrigins) > 0,
		namesOrigins: len(cfg.AllowedOrigins) > 0 && !slices.Contains(cfg.AllowedOrigins, "*"),
	}
	for i := range servers {
		if host := servers[i].Host; host != "" {
			g.named = append(g.named, strings.ToLower(host))
		}
	}
	for _, proxy := range cfg.TrustedProxies {
		prefix, _ := parseProxy(proxy) // validated
		g.proxies = append(g.proxies, prefix)
	}
	return g
}

func (g *guard) check(r *http.Request) *body.Refusal {
	switch {
	case !g.AllowsHost(r.Host, g.named...):
		return body.Refuse(http.StatusForbidden, "host", "The gateway does not serve this Host: add it to allowed_hosts")
	case slices.ContainsFunc(r.Header["Origin"], func(origin string) bool { return !g.servesPage(origin, r) }):
		return body.Refuse(http.StatusForbidden, "origin", "The gateway does not serve this Origin: add it to allowed_origins")
	case escapesPrefix(r.URL.Path):
		return body.Refuse(http.StatusBadRequest, "path", "The path must not have .. segments")
	}
	return nil
}

// servesPage takes an Origin. With none listed, the servers' own pages are served too, such as OAuth's consent form.
// That holds only for a host that the configuration names, since a page can point a name of its own at the gateway.
func (g *guard) servesPage(page string, r *http.Request) bool {
	if g.AllowsOrigin(page) {
		return true
	}
	u, err := url.Parse(page)
	if err != nil || g.listsOrigins {
		return false
	}
	own := g.originOf(r)
	return sameHost(u.Host, own.host) && (g.namesHosts || slices.Contains(g.named, own.name()))
}

// escapesPrefix reports whether some server would read the decoded path as leading upwards.
func escapesPrefix(path string) bool {
	for segment := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == '\\' || r == ';' }) {
		if segment == ".." {
			return true
		}
	}
	return false
}

func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != ""
}

// origin is a request as the client made it, before any trusted proxy.
type origin struct {
	scheme, host string
	// client is the caller's address, and peer that of the connection. Both are "" on a Unix socket.
	client, peer string
	trusted      bool
}

func (o *origin) String() string { return o.scheme + "://" + o.host }

// name returns the host as servers are matched against it.
func (o *origin) name() string { return hostguard.HostName(o.host) }

func (g *guard) originOf(r *http.Request) origin {
	o := origin{scheme: "http", host: r.Host}
	if r.TLS != nil {
		o.scheme = "https"
	}
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return o
	}
	client := peer.Addr().Unmap().WithZone("")
	o.peer = client.String()
	o.client = o.peer
	if o.trusted = g.trusts(client); !o.trusted {
		return o
	}
	first := func(name string) string {
		value, _, _ := strings.Cut(r.Header.Get(name), ",")
		return strings.TrimSpace(value)
	}
	o.scheme, o.host = cmp.Or(first("X-Forwarded-Proto"), o.scheme), cmp.Or(first("X-Forwarded-Host"), o.host)
	// Whatever stands before the last address that is not a trusted proxy is the caller's own claim.
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header["X-Forwarded-For"], ","), ",")) {
		addr, err := netip.ParseAddr(hostOnly(strings.TrimSpace(hop)))
		if err != nil || !g.trusts(client) {
			break
		}
		client = addr.Unmap().WithZone("")
	}
	o.client = client.String()
	return o
}

// hostOnly removes the port that some proxies add.
func hostOnly(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return address
}

func (g *guard) trusts(addr netip.Addr) bool {
	return slices.ContainsFunc(g.proxies, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// setForwarded tells the upstream where the request came from.
func (o *origin) setForwarded(out, in http.Header) {
	hops := o.peer
	if o.trusted {
		hops = strings.Join(append(slices.Clone(in["X-Forwarded-For"]), o.peer), ", ")
		if forwarded := in["Forwarded"]; forwarded != nil {
			out["Forwarded"] = forwarded
		}
	} else {
		for name := range out {
			if strings.HasPrefix(name, "X-Forwarded-") || name == "Forwarded" {
				delete(out, name)
			}
		}
	}
	if hops != "" {
		out["X-Forwarded-For"] = []string{hops}
	}
	out["X-Forwarded-Host"], out["X-Forwarded-Proto"] = []string{o.host}, []string{o.scheme}
}
