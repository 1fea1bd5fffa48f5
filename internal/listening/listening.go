// Package listening lets receivers tell the explorer where they listen, so that its first page can show the addresses.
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

// Exporter is an exporter that wants to be told the addresses.
type Exporter interface{ Directory() *Directory }

// Directory has the addresses of a collector. The zero Directory is empty.
type Directory struct {
	sources sync.Map
}

// Add adds what addresses returns, until remove is called. It is a function because a gateway's servers can change while it runs.
func (d *Directory) Add(addresses func() []Address) (remove func()) {
	d.sources.Store(&addresses, addresses)
	return func() { d.sources.Delete(&addresses) }
}

// All returns the addresses by kind and URL.
func (d *Directory) All() (all []Address) {
	for _, addresses := range d.sources.Range {
		all = append(all, addresses.(func() []Address)()...)
	}
	slices.SortFunc(all, func(a, b Address) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.URL, b.URL)) })
	return all
}
