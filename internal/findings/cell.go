package findings

import (
	"cmp"
	"slices"
	"time"
)

// Day is the span of time by which calls are counted.
const Day = 24 * time.Hour

// Stage is what a tool's calls are compared by: a version, or the part of it since the tool's definition changed.
// Calls that state no version have an empty one.
type Stage struct {
	Version   string
	Redefined bool
}

// Cell counts some calls of one stage, on one day.
type Cell struct {
	Stage
	// First and Last are when its first and its last call began.
	First, Last time.Time
	Calls       int64
	// Hurt counts its sessions, and each call that has none. Only ranking reads it.
	Hurt int64
	// Durations are set where latency is judged.
	Durations Durations
}

// Total counts the calls of cells.
func Total(cells []Cell) (calls int64) {
	for i := range cells {
		calls += cells[i].Calls
	}
	return calls
}

// period is a cell of all calls, joined with the cells of its hits.
type period struct {
	Stage
	Count
	// rank is the place of its version. Calls with no version have that of the version that they follow.
	rank                           int
	first, last, firstHit, lastHit time.Time
	durations                      Durations
}

// periodsOf returns the periods in the order of their stages, and within a stage in that of time.
func periodsOf(versions Versions, calls, hits []Cell) []period {
	type key struct {
		Stage
		day int64
	}
	keyOf := func(c *Cell) key { return key{c.Stage, c.First.Unix() / int64(Day/time.Second)} }
	periods, at := make([]period, 0, len(calls)), make(map[key]int, len(calls))
	of := func(c *Cell) *period {
		i, ok := at[keyOf(c)]
		if !ok {
			i, at[keyOf(c)] = len(periods), len(periods)
			periods = append(periods, period{Stage: c.Stage, first: c.First, last: c.Last})
		}
		p := &periods[i]
		p.first, p.last = Earlier(p.first, c.First), Later(p.last, c.Last)
		return p
	}
	for i := range calls {
		p := of(&calls[i])
		p.Calls += calls[i].Calls
		p.durations = p.durations.plus(calls[i].Durations)
	}
	for i := range hits {
		p := of(&hits[i])
		p.Hits += hits[i].Calls
		p.firstHit, p.lastHit = Earlier(p.firstHit, hits[i].First), Later(p.lastHit, hits[i].Last)
		// The two kinds of cell may have been counted a moment apart.
		p.Calls = max(p.Calls, p.Hits)
	}
	for i := range periods {
		periods[i].place(versions)
	}
	slices.SortFunc(periods, func(a, b period) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return cmp.Or(cmp.Compare(a.part(), b.part()), a.first.Compare(b.first), cmp.Compare(a.Hits, b.Hits))
	})
	return periods
}

func (p *period) place(versions Versions) {
	if p.Version == "" {
		p.rank = versions.rankAt(cmp.Or(p.lastHit, p.last))
		return
	}
	p.rank = versions.rank(p.Version)
	// A call that is dated before its version's release has a wrong clock.
	if released := versions.Released(p.Version); p.last.Before(released) {
		p.first, p.last = released, released
		if p.Hits > 0 {
			p.firstHit, p.lastHit = released, released
		}
	}
}

// part orders the stages of one rank.
func (p *period) part() int {
	switch {
	case p.Version == "" && p.Redefined:
		return 3
	case p.Version == "":
		return 2
	case p.Redefined:
		return 1
	}
	return 0
}

// Earlier returns the earlier of two times, and passes over the zero time.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
