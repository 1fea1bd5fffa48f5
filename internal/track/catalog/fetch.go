package catalog

import (
	"context"
	"time"

	"github.com/otelcol-agentcat/collector/internal/track/pause"
)

const (
	// FetchTimeout bounds a listing of our own, and so the wait of a call.
	FetchTimeout = 5 * time.Second
	// RefreshWait is how long a call waits for a new listing when an older one has its tool.
	RefreshWait = time.Second
	// MaxPause is the longest pause after failed listings. The first is minPause.
	MaxPause = time.Minute
	minPause = time.Second
	// MaxMisses is the number of unlisted names after which a view makes no listing for missPause.
	MaxMisses = 64
	missPause = 10 * time.Second
)

// Fetcher lists all of the server's tools. With an error it returns the pages that it got.
type Fetcher func(context.Context) ([]Page, error)

// Runner starts work on a goroutine of its own, with a context that ends at the shutdown. It reports false after that.
type Runner func(work func(closing context.Context)) bool

// Meanwhile does other work for a call that waits for a listing. It must return once listed is closed.
// Nothing else ends it, so it is only for a caller that sees all listings, and so never waits for a mere refresh.
type Meanwhile func(listed <-chan struct{})

// noteMiss keeps a name that a fresh listing lacks from costing another one at each call.
func (v *view) noteMiss(name string) {
	if len(v.misses) >= MaxMisses {
		clear(v.misses)
		v.failures = pause.Pause{}
		v.failures.Start(missPause, missPause)
	}
	miss := v.misses[hash(name)]
	if miss.Over() {
		miss.Start(minPause, MaxPause)
		v.misses[hash(name)] = miss
	}
}

func (v *view) missedLately(name string) bool {
	miss := v.misses[hash(name)]
	return !miss.Over()
}

// waitUnlocked lets go of the lock until done is closed. It takes the lock again even after a panic.
func (c *Catalog) waitUnlocked(ctx context.Context, done <-chan struct{}, meanwhile Meanwhile) {
	c.mu.Unlock()
	defer c.mu.Lock()
	if meanwhile != nil {
		meanwhile(done)
	}
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// refresh starts a listing, unless one is under way or the view has to pause.
func (c *Catalog) refresh(ctx context.Context, v *view, fetch Fetcher) {
	if v.fetching != nil || !v.failures.Over() {
		return
	}
	started := c.inBackground(func(closing context.Context) {
		// Others may wait for this listing too, so it outlives the caller who started it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), FetchTimeout)
		defer cancel()
		defer context.AfterFunc(closing, cancel)()
		fetched, err := fetch(ctx)
		pages, freshFor := make([]*sharedPage, len(fetched)), RefreshInterval
		for i, page := range fetched {
			pages[i] = newSharedPage(page.Tools)
			if i == 0 || page.freshFor() < freshFor {
				freshFor = page.freshFor()
			}
		}

		c.mu.Lock()
		defer c.mu.Unlock()
		for i, p := range pages {
			pages[i] = c.pool.share(p)
		}
		if err == nil {
			v.failures, v.staleAt = pause.Pause{}, time.Now().Add(freshFor)
			c.setWhole(v, pages)
		} else {
			v.failures.Start(minPause, MaxPause)
			for _, p := range pages {
				c.setPages(v, v.with(p, false))
			}
		}
		c.evict()
		close(v.fetching)
		v.fetching = nil
	})
	if started {
		v.fetching, v.fetchedAt = make(chan struct{}), time.Now()
	}
}
