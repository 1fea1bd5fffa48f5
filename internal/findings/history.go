package findings

import (
	"slices"
	"time"
)

// History is the calls of one tool, and those among them that show one problem.
type History struct {
	Versions    Versions
	Calls, Hits []Cell
	// Least is the fewest hits that make it a finding. Fewer cannot be fixed, and so cannot come back.
	Least int64
	// Suspects are the stages in which the tool as a whole fails more.
	Suspects []Stage
	// Between counts a version's calls from one time up to, and without, another. It is asked only for parts of a
	// cell, and only where the answer depends on them.
	Between func(version string, from, to time.Time) int64
	Now     time.Time
}

// episode is a run of periods in which the problem was not fixed.
type episode struct {
	// start and end are its first and its last period with a hit.
	start, end int
	// Count has its calls up to the end of that last period.
	Count
	lastHit time.Time
	// stages counts the stages that it has lasted through.
	stages int
	// midway is set if it began within a stage that had been good.
	midway bool
}

// Judge follows a problem through the versions, oldest first. It needs at least one hit.
func Judge(h *History) Verdict { return h.judge(periodsOf(h.Versions, h.Calls, h.Hits)) }

func (h *History) judge(periods []period) (v Verdict) {
	v.see(periods)
	var e episode
	var hits int64
	for i, p := range periods {
		if p.Hits == 0 {
			continue
		}
		if hits >= max(h.Least, 1) {
			if fix := h.fix(periods, &e, i); fix != nil {
				h.explain(&v, periods, &e)
				v.Close(fix)
			}
		}
		if hits == 0 || v.Fix != nil {
			// The good calls that showed the fix are no part of its return.
			sameStage := v.Fix != nil && (periods[e.end].Stage == p.Stage || v.Fix.Version == p.Version && !p.Redefined)
			e = h.begin(periods, i, sameStage)
			v.Begin(p.firstHit, p.Stage)
		} else {
			e.extend(periods, i)
		}
		hits += p.Hits
	}
	if hits == 0 {
		return v
	}
	if e.midway {
		v.From = v.Began
	}
	start := h.explain(&v, periods, &e)
	v.cover(periods, start, e.end)

	fix := h.fix(periods, &e, len(periods))
	if fix == nil && start > e.start {
		// Without the release that made it worse, it is what it was before.
		if fix = h.withdrawn(periods, start, e.end, time.Time{}); fix != nil {
			if before := h.judge(periods[:start]); before.Fix == nil && sum(periods[:start]).Hits >= h.Least {
				return before
			}
		}
	}
	if fix != nil {
		v.Close(fix)
		h.reopenIfRolledBack(&v, periods, &e)
	}
	return v
}

func sum(periods []period) (c Count) {
	for i := range periods {
		c = c.plus(periods[i].Count)
	}
	return c
}

// begin starts an episode. The good calls of its stage before the first hit belong to it, unless they are too many for chance.
func (h *History) begin(periods []period, i int, midway bool) episode {
	const leadChance = 1e-5
	p, first := &periods[i], i
	for first > 0 && periods[first-1].Stage == p.Stage && periods[first-1].Hits == 0 {
		first--
	}
	lead := sum(periods[first:i])
	if p.firstHit.Sub(periods[first].first) >= Day {
		// Its first day may have only its first few calls.
		next := periods[i:min(i+2, len(periods))]
		midway = midway || chance(lead, p.Count) <= leadChance || next[len(next)-1].Stage == p.Stage && chance(lead, sum(next)) <= leadChance
	}
	e := episode{start: i, end: i, Count: p.Count, lastHit: p.lastHit, stages: 1, midway: midway}
	if midway {
		e.Calls -= h.exactly(p, time.Time{}, p.firstHit)
	} else {
		e.Calls += lead.Calls
	}
	return e
}

func (e *episode) extend(periods []period, i int) {
	for j := e.end + 1; j <= i; j++ {
		// Good calls with no version may be those of the release that fixes it.
		if p := &periods[j]; p.Version != "" || p.Hits > 0 || periods[e.end].Version == "" {
			e.Count = e.plus(p.Count)
		}
		if periods[j].Version != "" && periods[j].rank > periods[j-1].rank {
			e.stages++
		}
	}
	e.end, e.lastHit = i, Later(e.lastHit, periods[i].lastHit)
}

// explain looks for the release that brought the episode's present rate, and returns the period where that rate begins.
func (h *History) explain(v *Verdict, periods []period, e *episode) (start int) {
	stages, starts := stagesOf(periods)
	steps := FailureSteps(stages)
	var blamed *Release
	var baseline Count
	start, isFirst := e.start, true
	for i, s := range stages {
		if s.Hits == 0 || starts[i] > e.end || starts[i] <= e.start && s.Stage != periods[e.start].Stage {
			continue
		}
		step, appears := steps[i], isFirst && i > 0 && stages[i-1].Hits == 0
		switch {
		case e.midway && starts[i] <= e.start:
		case step.Trend == Worse || appears && step.Against >= 0 && (!v.Returned.IsZero() || slices.Contains(h.Suspects, s.Stage)):
			against := stages[step.Against]
			if step.Trend != Worse && against.Hits > 0 {
				against = stages[i-1]
			}
			blamed = &Release{Stage: s.Stage, Against: against.Stage}
			baseline, start = step.baseline.Count, max(starts[i], e.start)
		case step.Trend == Better && !isFirst && (blamed == nil || !rose(baseline, s.Count, changeChance)):
			blamed, start = nil, starts[i]
		}
		isFirst = false
	}
	if blamed != nil {
		v.blame(blamed, periods[start].first)
	}
	return start
}

// reopenIfRolledBack takes back a fix whose versions have not served for days, while an older one went on failing.
// A weekend without their calls is not enough.
func (h *History) reopenIfRolledBack(v *Verdict, periods []period, e *episode) {
	if v.Fix.Reason != LaterVersion {
		return
	}
	var served time.Time
	for _, p := range periods[e.end+1:] {
		served = Later(served, h.Versions.get(p.Version).last)
	}
	if e.lastHit.Sub(served) >= 3*Day {
		v.Begin(served, periods[e.end].Stage)
		v.From = served
	}
}

// JudgeUntilItWorks follows a problem that one success ends, such as a name that no tool had. Each stage needs only one
// cell of successes.
func JudgeUntilItWorks(versions Versions, hits, successes []Cell) (v Verdict) {
	periods := periodsOf(versions, nil, hits)
	v.see(periods)
	v.Begin(periods[0].firstHit, periods[0].Stage)
	successes = slices.SortedFunc(slices.Values(successes), func(a, b Cell) int { return a.First.Compare(b.First) })
	for _, works := range successes {
		if works.Last.Before(v.Began) {
			continue
		}
		if v.Fix == nil {
			v.Close(&Fix{Reason: Works, Version: works.Version, At: Later(works.First, v.Began)})
		}
		if v.seenSince(works.Last, works.Version, versions) {
			v.comeBack(works.Last, works.Version, versions)
		}
	}
	return v
}
