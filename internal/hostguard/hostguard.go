// Package hostguard decides which Host and Origin headers a listener serves. Without it, any web page could reach
// a listener on a laptop by pointing its own name at 127.0.0.1 (DNS rebinding).
package hostguard

import (
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Guard holds the rules of one listener.
type Guard struct {
	loopback bool
	hosts    []string
	origins  []string
}

// New returns the guard of a listener. With no allowed origins, it serves only pages on loopback. With no allowed
// hosts, a listener on loopback serves only loopback names, and any other listener serves all.
func New(listener net.Addr, allowedHosts, allowedOrigins []string) Guard {
	tcp, ok := listener.(*net.TCPAddr)
	g := Guard{loopback: ok && tcp.IP.IsLoopback()}
	// A list from an environment variable is split at its commas, and keeps the blanks after them.
	for _, host := range allowedHosts {
		g.hosts = append(g.hosts, strings.ToLower(strings.TrimSpace(host)))
	}
	for _, origin := range allowedOrigins {
		g.origins = append(g.origins, strings.ToLower(strings.TrimRight(strings.TrimSpace(origin), "/")))
	}
	return g
}

// AllowsHost reports whether a Host header is served. Where no hosts are listed, so are the lower-case names in own.
func (g Guard) AllowsHost(hostPort string, own ...string) bool {
	hostPort = strings.ToLower(hostPort)
	name := HostName(hostPort)
	if len(g.hosts) == 0 {
		return !g.loopback || IsLoopback(name) || slices.Contains(own, name)
	}
	return slices.ContainsFunc(g.hosts, func(allowed string) bool {
		suffix, wildcard := strings.CutPrefix(allowed, "*")
		return allowed == hostPort || strings.Trim(allowed, "[]") == name || wildcard && strings.HasSuffix(name, suffix)
	})
}

// AllowsOrigin reports whether an Origin header is served.
func (g Guard) AllowsOrigin(origin string) bool {
	origin = strings.ToLower(origin)
	if len(g.origins) > 0 {
		return slices.Contains(g.origins, origin) || slices.Contains(g.origins, "*")
	}
	u, err := url.Parse(origin)
	return err == nil && IsLoopback(u.Hostname())
}

// HostName returns the name in a Host header: in lower case, without its port, brackets or final dot.
func HostName(hostPort string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostPort}).Hostname()), ".")
}

// IsLoopback reports whether a host name or an address can only mean this machine.
func IsLoopback(name string) bool {
	if name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return true
	}
	addr, err := netip.ParseAddr(name)
	return err == nil && addr.IsLoopback()
}
