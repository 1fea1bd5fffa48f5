package findings

import (
	"slices"
	"time"
)

// Calls stall if one in twenty takes this long, and this many times as long as most. That needs no release to compare with.
const stallMS, stallFactor = 5000, 20

// onset is where a tool's calls turned slow.
type onset struct {
	slowdown
	// start is the first period of the stage. against is nil for calls that stall.
	start    int
	against  *Sample
	baseline Count
}

func onsets(periods []period) (found []onset) {
	stages, starts := stagesOf(periods)
	for i, step := range LatencySteps(stages) {
		d := stages[i].Durations
		if step.Trend == Worse {
			slow := slowdownOf(step.baseline.Durations, d, changeChance)
			found = append(found, onset{*slow, starts[i], &stages[step.Against], step.baseline.Durations.from(slow.limitMS)})
			continue
		}
		limit := max(stallMS, stallFactor*d.percentile(50))
		if len(found) == 0 && d.percentile(95) >= limit && d.from(limit).Hits >= LeastHits {
			found = append(found, onset{slowdown: slowdown{roundUp(limit / 2), 0.05}, start: starts[i]})
		}
	}
	return found
}

// EverSlow reports whether JudgeLatency would find anything. One cell for each stage is enough for it.
func EverSlow(versions Versions, successes []Cell) bool {
	return len(onsets(periodsOf(versions, successes, nil))) > 0
}

// JudgeLatency follows a tool's slow calls. The history's Calls are the successful ones, with their durations. The
// latest slowdown that still holds is the one that counts.
func JudgeLatency(h *History) (v Verdict, found bool) {
	periods := periodsOf(h.Versions, h.Calls, nil)
	for _, o := range onsets(periods) {
		next := v
		next.History = slices.Clone(v.History)
		if next.Fix != nil && next.Fix.At.After(periods[o.start].last) {
			// It was not yet fixed when it got slower still.
			next.Fix, next.History = nil, next.History[:len(next.History)-1]
		}
		if h.followSlow(&next, slices.Clone(periods), &o); !found || next.Fix == nil || v.Fix != nil {
			v, found = next, true
		}
	}
	return v, found
}

// followSlow differs from Judge, since a tool that is well has some slow calls too. It collects the periods that look
// unlike the present state, until they are enough to change it.
func (h *History) followSlow(v *Verdict, periods []period, o *onset) {
	const turnChance = 1e-5
	for i := range periods {
		p := &periods[i]
		if p.Count = p.durations.from(o.limitMS); p.Hits > 0 {
			p.firstHit, p.lastHit = p.first, p.last
		}
	}
	start, end := o.start, o.start
	for end+1 < len(periods) && periods[end+1].Stage == periods[start].Stage {
		end++
	}
	stage := sum(periods[start : end+1])
	usual := min(o.share, o.baseline.Rate()+(stage.Rate()-o.baseline.Rate())/4)
	for periods[start].Hits == 0 {
		start++
	}
	v.SlowMS, v.From = o.limitMS, time.Time{}
	if len(v.History) == 0 || v.Fix != nil {
		v.Begin(periods[start].first, periods[start].Stage)
	}
	if o.against != nil {
		v.blame(&Release{Stage: periods[start].Stage, Against: o.against.Stage}, periods[start].first)
	}

	end = start
	settled, unlike := periods[start].Count, start+1
	for i := start + 1; i < len(periods); i++ {
		p, first, pending := &periods[i], &periods[unlike], sum(periods[unlike:i+1])
		switch isSlow := pending.Rate() > usual; {
		case isSlow == (v.Fix == nil):
			if isSlow {
				end = i
			}
			settled, unlike = settled.plus(pending), i+1
		case isSlow && rose(settled, pending, turnChance):
			v.Begin(first.first, first.Stage)
			start, end, v.From = unlike, i, first.first
			settled, unlike = pending, i+1
		case !isSlow && pending.Calls >= leastCleanCalls:
			fix := &Fix{Reason: Stopped, Version: p.Version, At: p.last, Before: settled, After: pending}
			shown := Earlier(p.last, h.Now).Sub(periods[end].last) >= Day && chance(pending, settled) <= turnChance
			if p.Version != "" && p.rank > periods[end].rank {
				fix.Reason, shown = LaterVersion, shown || chance(pending, settled) <= changeChance
			}
			if shown {
				v.Close(fix)
				settled, unlike = pending, i+1
			}
		}
	}
	v.see(periods[start : end+1])
	v.cover(periods, start, end)
	if v.Fix == nil {
		if fix := h.withdrawn(periods, start, end, time.Time{}); fix != nil {
			v.Close(fix)
		}
	}
}
