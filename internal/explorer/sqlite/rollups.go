package sqlite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

const (
	// maxRollupBytes bounds the memory of all rollups, and a quarter of it that of one.
	maxRollupBytes = 16 << 20
	// rollupOverhead is about what a rollup takes that has no groups.
	rollupOverhead = 1 << 10
)

// rollup is the totals of an aggregation over some whole segments. It never changes.
type rollup struct {
	// revisions has the revision of each segment, by its first seq. If one has changed or gone, the rollup is void.
	revisions map[int64]int64
	// made is the store's revision when it was made. A query that sees an older one may meet numbers less than its least.
	made   int64
	totals *totals
	// topSessions stand in for totals where there would be a group for every session.
	topSessions []storage.Group
	size        int
}

// rollups keeps the rollups that were used last.
type rollups struct{ cache *cache[string, *rollup] }

func newRollups() *rollups { return &rollups{newCache[string, *rollup](maxRollupBytes)} }

// get returns the rollup of a key, if all of its segments are among these.
func (r *rollups) get(key string, revision int64, segments []*header) *rollup {
	found, ok := r.cache.get(key)
	if !ok || found.made > revision {
		return nil
	}
	valid := 0
	for _, h := range segments {
		if found.revisions[h.firstSeq] == h.revision {
			valid++
		}
	}
	if valid < len(found.revisions) {
		return nil
	}
	return found
}

// putTotals keeps a copy of the totals of these segments.
func (r *rollups) putTotals(key string, revision int64, segments []*header, t *totals) {
	if t.size() <= maxRollupBytes/2 {
		t = t.clone()
		r.put(key, segments, &rollup{made: revision, totals: t, size: t.size()})
	}
}

func (r *rollups) put(key string, segments []*header, kept *rollup) {
	const perSegment = 40
	if kept.size += rollupOverhead + len(key) + perSegment*len(segments); kept.size > maxRollupBytes/4 {
		return
	}
	kept.revisions = make(map[int64]int64, len(segments))
	for _, h := range segments {
		kept.revisions[h.firstSeq] = h.revision
	}
	r.cache.put(key, kept, kept.size)
}

func (r *rollups) clear() { r.cache.clear() }

// rollupKey is equal for counters that get equal totals from equal segments. It has the first segment too, so that
// a period and the one before it do not displace each other.
func (c *counter) rollupKey(first *header) string {
	var key strings.Builder
	a, m := c.a, c.m
	fmt.Fprintf(&key, "%d %v %d %t %t %t %d %q", first.firstSeq, slices.Sorted(slices.Values(a.By)),
		a.Step, a.Latency, a.Sessions, a.Users, m.flags, m.terms)
	for _, condition := range m.names {
		fmt.Fprint(&key, " name", condition.dimension, condition.allowed.sorted)
	}
	if m.search != nil {
		fmt.Fprintf(&key, " search %q", m.search)
	}
	if m.users != nil {
		fmt.Fprint(&key, " users", m.users.sorted)
	}
	if m.latency != nil {
		fmt.Fprint(&key, " latency", *m.latency)
	}
	return key.String()
}

// unsettledSegments are the newest. Rollups leave them out, since a loop or a failed task is likely to change them yet.
const unsettledSegments = 2

// settles reports whether one of the segments belongs in a rollup. None does for a matcher that reads only a few.
func (m *matcher) settles(segments []*header, i int) bool {
	return i < len(segments)-unsettledSegments && m.covers(segments[i]) && m.sessions == nil && m.seqs == nil && m.times == nil
}
