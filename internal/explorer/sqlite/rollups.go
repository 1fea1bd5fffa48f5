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

// rollup is the totals of an aggregation over some whole segments. Once kept, it never changes.
type rollup struct {
	key string
	// revisions has the revision of each segment, by its first seq. If one has changed or gone, the rollup is void.
	revisions map[int64]int64
	// made is the store's revision when it was made. A query that sees an older one may meet numbers less than its least.
	made   int64
	totals *totals
	// topSessions stand in for totals where there would be a group for every session.
	topSessions []storage.Group
}

func (r *rollup) has(h *header) bool { return r.revisions[h.firstSeq] != 0 }

// unsettledSegments are the newest. Rollups leave them out, since a loop or a failed task is likely to change them yet.
const unsettledSegments = 2

// newRollup returns a rollup that has no figures yet, of the settled segments that lie wholly in a counter's time range.
// It has no segment for a matcher that reads only a few.
func (v *view) newRollup(c *counter) *rollup {
	r := &rollup{revisions: map[int64]int64{}, made: v.state.revision}
	m, all := c.m, v.segments()
	if m.nothing || m.sessions != nil || m.seqs != nil || m.times != nil {
		return r
	}
	for _, h := range all[:max(len(all)-unsettledSegments, 0)] {
		if h.minTime < m.from || h.maxTime >= m.to {
			continue
		}
		if r.key == "" {
			r.key = c.rollupKey(h)
		}
		r.revisions[h.firstSeq] = h.revision
	}
	return r
}

// keptPartOf returns the rollup that is kept under r's key, if all of its segments are among r's, or else an empty one.
func (v *view) keptPartOf(r *rollup) *rollup {
	kept, ok := v.caches.rollups.get(r.key)
	if !ok || kept.made > r.made {
		return new(rollup)
	}
	for firstSeq, revision := range kept.revisions {
		if r.revisions[firstSeq] != revision {
			return new(rollup)
		}
	}
	return kept
}

// keep takes about how many bytes the rollup's figures need.
func (v *view) keep(r *rollup, size int) {
	const perSegment = 40
	size += rollupOverhead + len(r.key) + perSegment*len(r.revisions)
	if v.err == nil && size <= maxRollupBytes/4 {
		v.caches.rollups.put(r.key, r, size)
	}
}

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
