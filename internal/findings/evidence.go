package findings

import (
	"math"
	"time"
)

const (
	// leastCleanCalls is the fewest calls without a problem that can show that it stopped.
	leastCleanCalls = 5
	// A later version has fixed a problem if its calls are this unlikely at the old rate, and if the exact test, which
	// allows for that rate being uncertain, agrees. Releases after the first must do better.
	oldRateChance = 0.002
	// That test is lenient only with a problem that was frequent and brief, such as one in four of 20 calls. One that
	// is rare or has lasted gets many chances to look fixed by luck.
	lenientChance, strictChance, briefRate = 0.025, 0.0001, 0.25 / 20
	// stoppedChance is shared among all gaps between the hits of one episode.
	stoppedChance   = 0.004
	withdrawnChance = 0.001
)

// counter counts a period's calls from one time up to another, in a span that has no hit. The zero time is an open end.
type counter func(p *period, from, to time.Time) int64

// within answers for a period that lies wholly inside or outside the span.
func (p *period) within(from, to time.Time) (calls int64, known bool) {
	switch {
	case p.last.Before(from) || !to.IsZero() && !p.first.Before(to):
		return 0, true
	case !p.first.Before(from) && (to.IsZero() || p.last.Before(to)):
		return p.Calls, true
	}
	return 0, false
}

func atLeast(p *period, from, to time.Time) int64 {
	calls, _ := p.within(from, to)
	return calls
}

func atMost(p *period, from, to time.Time) int64 {
	if calls, known := p.within(from, to); known {
		return calls
	}
	return p.Calls - p.Hits
}

func (h *History) exactly(p *period, from, to time.Time) int64 {
	if calls, known := p.within(from, to); known {
		return calls
	}
	return min(h.Between(p.Version, Later(from, p.first), Earlier(to, justAfter(p.last))), p.Calls-p.Hits)
}

// justAfter returns the next time that a store can tell apart.
func justAfter(t time.Time) time.Time { return t.Add(time.Microsecond) }

// fix looks for evidence that an episode ended before the first hit of the period next, which may be past the last.
func (h *History) fix(periods []period, e *episode, next int) *Fix {
	for _, evidence := range []func([]period, *episode, int, counter) *Fix{h.laterVersion, h.stopped} {
		// Most questions are settled by whole periods.
		if evidence(periods, e, next, atMost) == nil {
			continue
		}
		for _, count := range []counter{atLeast, h.exactly} {
			if fix := evidence(periods, e, next, count); fix != nil {
				return fix
			}
		}
	}
	switch {
	case next == len(periods):
		return h.withdrawn(periods, e.start, e.end, time.Time{})
	case periods[next].Version != "" && periods[next].rank > periods[e.end].rank:
		return h.withdrawn(periods, e.start, e.end, h.Versions.Released(periods[next].Version))
	}
	return nil
}

// laterVersion counts the calls of versions that are newer than all that had the problem.
func (h *History) laterVersion(periods []period, e *episode, next int, count counter) *Fix {
	last := &periods[e.end]
	fix := Fix{Reason: LaterVersion, Before: e.Count}
	for i := e.end + 1; i <= min(next, len(periods)-1); i++ {
		p := &periods[i]
		// Hits with no version may be those of any version that served at the time.
		isLater := p.rank > last.rank && (periods[e.start].Version != "" || h.Versions.Released(p.Version).After(periods[e.start].firstHit))
		switch {
		case p.Version == last.Version && i < next && fix.After.Calls == 0:
			fix.Before.Calls += p.Calls
		case p.Version != "" && isLater:
			if fix.After.Calls += count(p, time.Time{}, p.firstHit); fix.Version == "" {
				fix.Version = p.Version
			}
			if fix.At.IsZero() && e.fixedBy(fix.Before, fix.After) {
				fix.At = Earlier(p.last, p.firstHit)
			}
		}
	}
	return fix.ifShown()
}

func (e *episode) fixedBy(before, after Count) bool {
	releases := float64(e.stages)
	atOldRate := math.Pow(1-before.Rate(), float64(after.Calls))
	limit := max(strictChance, lenientChance*math.Pow(min(1, before.Rate()/float64(before.Calls)/briefRate), 2))
	return after.Calls >= leastCleanCalls && atOldRate <= oldRateChance/(releases*releases) && chance(after, before) <= limit
}

func (f Fix) ifShown() *Fix {
	if f.At.IsZero() {
		return nil
	}
	return &f
}

// stopped counts the calls since the last hit, once they span a day.
func (h *History) stopped(periods []period, e *episode, next int, count counter) *Fix {
	var until time.Time
	if next < len(periods) {
		if until = periods[next].firstHit; until.Sub(e.lastHit) < Day {
			return nil
		}
	}
	hits := float64(max(e.Hits, LeastHits))
	limit := stoppedChance / (hits * (hits - 1))
	fix := Fix{Reason: Stopped, Before: e.Count}
	for i := e.end; i <= min(next, len(periods)-1); i++ {
		p := &periods[i]
		calls := count(p, justAfter(e.lastHit), until)
		if fix.After.Calls += calls; i == e.end {
			fix.Before.Calls = max(fix.Before.Calls-calls, fix.Before.Hits)
		}
		// A clock that is ahead does not make a day pass.
		reached := Earlier(Earlier(p.last, until), h.Now)
		if fix.At.IsZero() && reached.Sub(e.lastHit) >= Day && fix.After.Calls >= leastCleanCalls && chance(fix.After, fix.Before) <= limit {
			fix.At, fix.Version = reached, p.Version
		}
	}
	return fix.ifShown()
}

// withdrawn looks whether the versions of the periods from start to end gave way to older ones, before until.
func (h *History) withdrawn(periods []period, start, end int, until time.Time) *Fix {
	for start < end && periods[start].Version == "" {
		start++
	}
	if periods[start].Version == "" {
		return nil
	}
	released, gone := h.Versions.Released(periods[start].Version), time.Time{}
	fix := Fix{Reason: Withdrawn}
	for _, p := range periods[start : end+1] {
		gone = Later(Later(gone, p.lastHit), h.Versions.get(p.Version).last)
		fix.Before = fix.Before.plus(p.Count)
	}
	var older []*period
	for i := range periods[:start] {
		if p := &periods[i]; p.Version != "" && p.rank < periods[start].rank && !p.last.Before(released) {
			older = append(older, p)
		}
	}
	var beside int64
	for _, p := range older {
		if calls := h.exactly(p, justAfter(gone), until); calls > 0 {
			fix.After.Calls += calls
			fix.Version, fix.At = p.Version, Later(fix.At, Earlier(p.last, until))
		}
	}
	if fix.After.Calls < leastCleanCalls {
		return nil
	}
	for _, p := range older {
		beside += h.exactly(p, released, justAfter(gone))
	}
	// Versions that serve side by side take turns, a session at a time.
	mayBeTurn := beside > fix.Before.Calls/10 && fix.At.Sub(gone) < Day
	itsShare := Count{fix.Before.Calls, fix.Before.Calls + beside}
	if mayBeTurn || chance(fix.After, itsShare) > withdrawnChance {
		return nil
	}
	return &fix
}
