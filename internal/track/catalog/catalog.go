// Package catalog remembers which tools each caller was shown, and fetches a listing when a call needs one.
//
// Callers of one server may be shown different tools, so each [Scope] has its own view (view.go):
// https://modelcontextprotocol.io/specification/2026-07-28/server/utilities/caching#choosing-a-cache-scope.
// Views share equal pages (page.go). What one caller was shown never stands in for another, whose tool may declare
// an argument that has the name of one of ours.
package catalog

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/internal/track/pause"
)

const (
	// The catalog holds at most so many views, and so many bytes of pages in all of them.
	maxViews = 8192
	maxSize  = 32 << 20

	// RefreshInterval is how long a listing without a ttlMs counts as fresh.
	RefreshInterval = time.Minute
	// MaxNameLength bounds the names that are remembered.
	MaxNameLength = 1024
)

// State is how much the catalog knows about a name.
type State int

// The states of a name.
const (
	Unknown State = iota
	Listed
	// Absent means that a whole listing did not have the name.
	Absent
)

// Scope names the callers who are shown the same tools.
type Scope struct {
	Key uint64
	// Session is the transport's, if there is one.
	Session string
	// SeesAllListings reports that the caller can get no listing past us, so that what we know of it never grows stale.
	SeesAllListings bool
}

// Catalog remembers which tools each scope was shown.
type Catalog struct {
	// ownTools are those that we answer ourselves, whose absence from a listing is normal.
	ownTools     []string
	inBackground Runner

	mu    sync.Mutex
	views *simplelru.LRU[uint64, *view]
	pool  pagePool
}

// New returns an empty catalog. No call waits for a listing only because one of ownTools is absent.
func New(inBackground Runner, ownTools ...string) *Catalog {
	c := &Catalog{ownTools: ownTools, inBackground: inBackground, pool: pagePool{byDigest: map[uint64]*sharedPage{}}}
	c.views, _ = simplelru.NewLRU(maxViews, func(_ uint64, v *view) { // fails only for a size below 1
		c.pool.swap(v.pages, nil)
		v.evicted = true
	})
	return c
}

// Lookup returns what is known about a tool. If it has no fresh listing with that tool and is
// given a fetcher, it waits for a listing, and lets meanwhile, if set, work in that time.
func (c *Catalog) Lookup(ctx context.Context, s Scope, name string, fetch Fetcher, meanwhile Meanwhile) (inject.Tool, State) {
	c.mu.Lock()
	defer c.mu.Unlock()
	v := c.view(s)
	tool, state := v.find(name)
	// Any other absent tool may be new, and known to the client from another replica.
	known := state == Listed || state == Absent && slices.Contains(c.ownTools, name)
	fresh := s.SeesAllListings || time.Now().Before(v.staleAt)
	if fetch == nil || len(name) > MaxNameLength || known && fresh || !known && v.missedLately(name) {
		return tool, state
	}
	c.refresh(ctx, v, fetch)
	if v.fetching == nil {
		return tool, state
	}
	if known {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, v.fetchedAt.Add(RefreshWait))
		defer cancel()
	}
	c.waitUnlocked(ctx, v.fetching, meanwhile)
	tool, state = v.find(name)
	if state == Absent && !known {
		v.noteMiss(name)
	}
	return tool, state
}

func (c *Catalog) view(s Scope) *view {
	v, ok := c.views.Get(s.Key)
	if !ok {
		v = &view{session: hash(s.Session), misses: map[uint64]pause.Pause{}}
		c.views.Add(s.Key, v)
	}
	return v
}

func hash(text string) uint64 { return maphash.String(seed, text) }

// Learn takes a page that a client asked for. The cursor is "" on the first page, and next is "" on the last.
func (c *Catalog) Learn(s Scope, cursor, next string, page Page) {
	p := newSharedPage(page.Tools)
	c.mu.Lock()
	defer c.mu.Unlock()
	v := c.view(s)
	if staleAt := time.Now().Add(page.freshFor()); cursor == "" || len(v.pages) == 0 || staleAt.Before(v.staleAt) {
		v.staleAt = staleAt
	}
	if cursor == "" {
		v.run = 0
	}
	continues := cursor == "" || v.run > 0 && v.cursor == hash(cursor)
	c.setPages(v, v.with(c.pool.share(p), continues))
	if continues {
		v.cursor = hash(next)
	}
	if continues && next == "" && v.run > 0 {
		c.setWhole(v, v.pages[len(v.pages)-v.run:])
	}
	c.evict()
}

// SawPagesBefore reports whether the pages before cursor were all seen.
func (c *Catalog) SawPagesBefore(s Scope, cursor string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	v, ok := c.views.Peek(s.Key)
	return ok && v.run > 0 && v.cursor == hash(cursor)
}

func (c *Catalog) setPages(v *view, pages []*sharedPage) {
	// A view that was evicted during its listing serves only the calls that wait for it, so the pool does not hold its pages.
	if !v.evicted {
		c.pool.swap(v.pages, pages)
	}
	v.pages = pages
}

// setWhole gives a view the pages of a whole listing.
func (c *Catalog) setWhole(v *view, pages []*sharedPage) {
	c.setPages(v, slices.Clone(pages))
	v.complete, v.run = true, 0
}

// evict keeps the catalog within its size.
func (c *Catalog) evict() {
	for c.pool.size > maxSize {
		c.views.RemoveOldest()
	}
}

// Changed takes the server's word that its tools changed: those of the scope's session, or without
// one everybody's. The scope that was told is refreshed at once, the others at their next call.
// See https://modelcontextprotocol.io/specification/2026-07-28/server/tools#list-changed-notification.
func (c *Catalog) Changed(s Scope, fetch Fetcher) (refreshing bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	told, session := c.view(s), hash(s.Session)
	for _, v := range c.views.Values() {
		if s.Session == "" || v.session == session {
			v.staleAt = time.Time{}
			clear(v.misses)
		}
	}
	if fetch != nil && len(told.pages) > 0 && time.Since(told.fetchedAt) >= minPause {
		c.refresh(context.Background(), told, fetch)
	}
	return told.fetching != nil
}
