package catalog

import (
	"hash/maphash"
	"reflect"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/track/inject"
)

// entrySize is about what a tool takes in a map, besides its name and bindings.
const entrySize = 112

var seed = maphash.MakeSeed()

// Tools are a server's tools by name.
type Tools map[string]inject.Tool

// Page is one result of tools/list. Its Tools must not change once the catalog has them.
type Page struct {
	Tools Tools
	// TTL is the result's ttlMs, or 0.
	TTL time.Duration
}

// freshFor returns how long the page may be used without asking again. SDKs send a TTL of 0 by default, which
// would mean a listing for each call: https://modelcontextprotocol.io/specification/2026-07-28/server/utilities/caching.
func (p Page) freshFor() time.Duration {
	if p.TTL <= 0 {
		return RefreshInterval
	}
	return max(p.TTL, minPause)
}

// sharedPage is held once for all the views that were shown the same tools.
type sharedPage struct {
	tools  Tools
	digest uint64
	size   int
	// holders counts its places in views.
	holders int
}

// newSharedPage reads every tool, so call it without the lock.
func newSharedPage(tools Tools) *sharedPage {
	p := &sharedPage{tools: tools}
	for name, tool := range tools {
		p.digest += maphash.String(seed, name) // a sum does not depend on the order of the map
		p.digest += uint64(tool.Declared)<<8 + uint64(tool.Added)
		p.size += entrySize + len(name)
		for _, b := range tool.Bindings {
			p.size += entrySize + len(b.Header()) + len(strings.Join(b.Path(), ""))
		}
	}
	return p
}

// pagePool holds the pages of all views, and counts each once.
type pagePool struct {
	byDigest map[uint64]*sharedPage
	size     int
}

// share returns the page that is equal to p and held already, or else p.
func (pool *pagePool) share(p *sharedPage) *sharedPage {
	if held := pool.byDigest[p.digest]; held != nil && reflect.DeepEqual(held.tools, p.tools) {
		return held
	}
	return p
}

// swap lets go of some pages, and holds others.
func (pool *pagePool) swap(old, pages []*sharedPage) {
	const pointerSize = 8
	pool.size += pointerSize * (len(pages) - len(old))
	for _, p := range pages {
		if p.holders++; p.holders == 1 {
			pool.byDigest[p.digest] = p
			pool.size += p.size
		}
	}
	for _, p := range old {
		if p.holders--; p.holders > 0 {
			continue
		}
		if pool.size -= p.size; pool.byDigest[p.digest] == p {
			delete(pool.byDigest, p.digest)
		}
	}
}
