// Package listening tells one component where the others of this process listen, so that the explorer's first page
// can show the addresses to connect to. It is a global because the collector shows an exporter only its extensions, and
// neither the receivers nor the ports that they have bound. Nothing but that page depends on it.
package listening

import (
	"cmp"
	"slices"
	"sync"
)

// Kind says what listens at an address.
type Kind string

// The kinds of address.
const (
	// Events is the base URL that SDKs and agentcat-stdio post to.
	Events Kind = "events"
	// Gateway is the URL at which clients reach one MCP server.
	Gateway Kind = "gateway"
)

// Address is a URL that this process serves.
type Address struct {
	Kind Kind
	// URL has the port that was bound. Its host is the listener's, and so may be 0.0.0.0 or [::].
	URL string
	// Server names the MCP server behind a Gateway address, if it has a name.
	Server string
	// Upstream is where a Gateway address leads, without credentials.
	Upstream string
}

var (
	mu      sync.Mutex
	sources = map[*func() []Address]struct{}{}
)

// Register adds what addresses returns to All, until release is called. It is a function because a gateway's
// servers can change while it runs.
func Register(addresses func() []Address) (release func()) {
	mu.Lock()
	defer mu.Unlock()
	sources[&addresses] = struct{}{}
	return func() {
		mu.Lock()
		defer mu.Unlock()
		delete(sources, &addresses)
	}
}

// All returns the addresses of this process, by kind and URL.
func All() []Address {
	mu.Lock()
	defer mu.Unlock()
	var all []Address
	for addresses := range sources {
		all = append(all, (*addresses)()...)
	}
	slices.SortFunc(all, func(a, b Address) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.URL, b.URL)) })
	return all
}
