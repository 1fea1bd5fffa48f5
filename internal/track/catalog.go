package track

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/otelcol-agentcat/collector/internal/runes"
)

const (
	// The catalog holds at most so many views, and so many tools in all of them.
	maxViews = 8192
	maxTools = 250_000
	// After maxMisses unlisted names, a view makes no listing for missPause.
	maxMisses = 64
	missPause = 10 * time.Second

	refreshInterval = time.Minute
	fetchTimeout    = 5 * time.Second
	minBackoff      = time.Second
	maxBackoff      = time.Minute
)

// toolState is how much the catalog knows about a name.
type toolState int

const (
	toolUnknown toolState = iota
	toolListed
	// toolAbsent means that a whole listing did not have the name.
	toolAbsent
)

// fetcher lists all of the server's tools. With an error it returns those that it got.
type fetcher func(context.Context) (map[string]tool, error)

// catalog remembers which tools each scope was shown. It only saves work: what it lacks, it fetches.
type catalog struct {
	mu    sync.Mutex
	views *simplelru.LRU[uint64, *view]
	size  int

	closed  context.Context
	cancel  context.CancelFunc
	fetches sync.WaitGroup
}

// view is the tools of one scope.
type view struct {
	session string
	tools   map[string]tool
	// complete reports that every page of a listing was seen.
	complete bool
	// While a client pages through a listing, cursor is the page that comes next and paged the tools so far.
	cursor string
	paged  map[string]tool
	// weight is what the view adds to the catalog's size.
	weight int

	staleAt, fetchedAt time.Time
	// fetching is closed when the fetch under way ends.
	fetching chan struct{}
	failures backoff
	misses   map[string]backoff
}

type backoff struct {
	until time.Time
	delay time.Duration
}

func (b backoff) next() backoff {
	delay := min(max(2*b.delay, minBackoff), maxBackoff)
	return backoff{time.Now().Add(delay), delay}
}

func (b backoff) over() bool { return !time.Now().Before(b.until) }

func newCatalog() *catalog {
	c := new(catalog)
	c.closed, c.cancel = context.WithCancel(context.Background())
	c.views, _ = simplelru.NewLRU(maxViews, func(_ uint64, v *view) { c.size -= v.weight }) // fails only for a size below 1
	return c
}

func (c *catalog) close() {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.fetches.Wait()
}

// lookup returns what is known about a tool. With a fetcher it refreshes a stale view in the
// background, and for a tool that it does not know it calls waiting, if set, and waits for a listing.
func (c *catalog) lookup(ctx context.Context, s scope, name string, fetch fetcher, waiting func()) (tool, toolState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	v, found, state := c.find(s, name)
	if fetch == nil || len(name) > maxNameLength {
		return found, state
	}
	// Any other absent tool may be new, and known to the client from another replica.
	if state == toolListed || state == toolAbsent && name == missingToolName {
		if !time.Now().Before(v.staleAt) {
			c.fetch(ctx, s, v, fetch)
		}
		return found, state
	}

	v = c.view(s.account, s.session)
	if !v.misses[name].over() || !c.fetch(ctx, s, v, fetch) {
		return found, state
	}
	done := v.fetching
	c.mu.Unlock()
	if waiting != nil {
		waiting()
	}
	select {
	case <-done:
	case <-ctx.Done():
	}
	c.mu.Lock()

	if _, found, state = c.find(s, name); state == toolAbsent && v.misses[name].over() {
		if len(v.misses) >= maxMisses {
			clear(v.misses)
			v.failures.until = time.Now().Add(missPause)
		}
		v.misses[name] = v.misses[name].next()
	}
	return found, state
}

// find returns the view that knows most about name.
func (c *catalog) find(s scope, name string) (best *view, found tool, state toolState) {
	for _, key := range [...]uint64{s.exact, s.account} {
		v, ok := c.views.Get(key)
		if !ok {
			continue
		}
		if found, ok = v.tools[name]; ok {
			return v, found, toolListed
		}
		if v.complete && best == nil {
			best, state = v, toolAbsent
		}
	}
	return best, tool{}, state
}

func (c *catalog) view(key uint64, session string) *view {
	v, ok := c.views.Get(key)
	if !ok {
		v = &view{session: session, tools: map[string]tool{}, misses: map[string]backoff{}}
		c.views.Add(key, v)
	}
	return v
}

// fetch starts a listing for v unless it is backing off, and reports whether one is under way.
func (c *catalog) fetch(ctx context.Context, s scope, v *view, fetch fetcher) bool {
	if v.fetching != nil {
		return true
	}
	if !v.failures.over() || c.closed.Err() != nil {
		return false
	}
	v.fetching, v.fetchedAt, v.staleAt = make(chan struct{}), time.Now(), time.Now().Add(refreshInterval)
	c.fetches.Go(func() {
		// Others may wait for this listing too, so it outlives the caller who started it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
		defer cancel()
		defer context.AfterFunc(c.closed, cancel)()
		tools, err := fetch(ctx)

		c.mu.Lock()
		defer c.mu.Unlock()
		if err == nil {
			v.failures = backoff{}
			c.update(s, func(v *view) { v.replace(tools) })
		} else {
			v.failures = v.failures.next()
			c.update(s, func(v *view) { maps.Copy(v.tools, tools) })
		}
		close(v.fetching)
		v.fetching = nil
	})
	return true
}

// learn takes a page that a client asked for with cursor.
func (c *catalog) learn(s scope, cursor, next string, tools map[string]tool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.update(s, func(v *view) {
		maps.Copy(v.tools, tools)
		v.staleAt = time.Now().Add(refreshInterval)
		if cursor == "" {
			v.paged = map[string]tool{}
		} else if cursor != v.cursor {
			return
		}
		maps.Copy(v.paged, tools)
		if v.cursor = runes.Cut(next, maxNameLength); next == "" {
			v.replace(v.paged)
			v.paged = nil
		}
	})
}

// follows reports whether the pages before cursor were all seen.
func (c *catalog) follows(s scope, cursor string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	v, ok := c.views.Peek(s.account)
	return ok && v.cursor == cursor
}

func (v *view) replace(tools map[string]tool) {
	v.tools, v.complete, v.staleAt = maps.Clone(tools), true, time.Now().Add(refreshInterval)
}

// update changes both views of a scope, and keeps the catalog within its size.
func (c *catalog) update(s scope, change func(*view)) {
	keys := []uint64{s.account, s.exact}
	if s.exact == s.account {
		keys = keys[:1]
	}
	for _, key := range keys {
		v := c.view(key, s.session)
		change(v)
		weight := len(v.tools) + len(v.paged)
		c.size, v.weight = c.size+weight-v.weight, weight
	}
	for c.size > maxTools {
		c.views.RemoveOldest()
	}
}

// changed takes the server's word that its tools changed: those of the scope's session, or without
// one everybody's. The scope that was told is refreshed at once, the others at their next call.
func (c *catalog) changed(s scope, fetch fetcher) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, v := range c.views.Values() {
		if s.session == "" || v.session == s.session {
			v.staleAt = time.Time{}
			clear(v.misses)
		}
	}
	if v, ok := c.views.Peek(s.account); ok && fetch != nil && time.Since(v.fetchedAt) >= minBackoff {
		c.fetch(context.Background(), s, v, fetch)
	}
}
