package catalog

import (
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/internal/track/pause"
)

// maxViewPages bounds the pages of a view.
const maxViewPages = 1000

// view is the tools of one scope. Names that callers choose are kept as hashes, whose size is fixed.
type view struct {
	session uint64
	// pages are searched from the last to the first.
	pages []*sharedPage
	// complete reports that every page of a listing was seen.
	complete bool
	// While a client pages through a listing, that is the last run of the pages, and cursor leads to the next.
	run     int
	cursor  uint64
	evicted bool

	staleAt, fetchedAt time.Time
	// fetching is closed when the fetch under way ends.
	fetching chan struct{}
	failures pause.Pause
	misses   map[uint64]pause.Pause
}

func (v *view) find(name string) (inject.Tool, State) {
	for _, p := range slices.Backward(v.pages) {
		if tool, ok := p.tools[name]; ok {
			return tool, Listed
		}
	}
	if v.complete {
		return inject.Tool{}, Absent
	}
	return inject.Tool{}, Unknown
}

// with returns the view's pages and p, which continues the run or else goes before it.
func (v *view) with(p *sharedPage, continues bool) []*sharedPage {
	split := len(v.pages) - v.run
	older := slices.DeleteFunc(slices.Clone(v.pages[:split]), func(other *sharedPage) bool { return other == p })
	pages := slices.Concat(older, []*sharedPage{p}, v.pages[split:])
	if continues {
		pages = slices.Concat(older, v.pages[split:], []*sharedPage{p})
		v.run++
	}
	if len(pages) > maxViewPages {
		pages, v.complete = pages[1:], false
	}
	if v.run > len(pages) {
		v.run = 0
	}
	return pages
}
