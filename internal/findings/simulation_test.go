package findings

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var months = flag.Int("months", 60, "how many months of steady traffic to simulate in each setting")

// steadyTool fails at one rate, and takes its durations from one distribution, whatever its version.
type steadyTool struct {
	callsPerDay, daysPerRelease int
	rate                        float64
}

// misleads plays a month, and judges it after each failure and just before it, or on a busy tool four times a day.
// It returns the first false alarm, or "".
func (s steadyTool) misleads(rng *rand.Rand) string {
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	gap := Day / time.Duration(s.callsPerDay)
	index := func(t time.Time) int64 { return int64((t.Sub(start) + gap - 1) / gap) }
	h := &History{Least: LeastHits, Between: func(_ string, from, to time.Time) int64 { return index(to) - index(from) }}
	nextHit := func(after int) int { return after + 1 + int(math.Log(1-rng.Float64())/math.Log(1-s.rate)) }
	hit := nextHit(-1)
	var fix *Fix
	alarm := func() string {
		if Total(h.Hits) < LeastHits {
			return ""
		}
		v := Judge(h)
		switch {
		case fix != nil && v.Fix == nil:
			return "open again after " + string(fix.Reason)
		case !v.Returned.IsZero():
			return "returned"
		case v.Release != nil:
			return "fails more"
		}
		fix = v.Fix
		return ""
	}

	const looks = 4
	batch := max(1, s.callsPerDay/looks/100*100)
	var timed []Cell
	for day := range 30 {
		stage, midnight := Stage{Version: fmt.Sprint("1.", day/s.daysPerRelease)}, start.Add(time.Duration(day)*Day)
		h.Calls = append(h.Calls, Cell{Stage: stage, First: midnight, Last: midnight, Calls: 1})
		today := &h.Calls[day]
		if day%s.daysPerRelease == 0 {
			h.Versions, timed = OrderVersions(slices.Clone(h.Calls)), append(timed, Cell{Stage: stage, First: midnight, Last: midnight})
		}
		for done := batch; done <= s.callsPerDay; done += batch {
			end := day*s.callsPerDay + done
			today.Calls, today.Last = int64(done), start.Add(time.Duration(end-1)*gap)
			h.Now, h.Versions.get(stage.Version).last = today.Last, today.Last
			look := batch > 1 || hit <= end
			for ; hit < end; hit = nextHit(hit) {
				at := start.Add(time.Duration(hit) * gap)
				if n := len(h.Hits); n == 0 || h.Hits[n-1].First.Before(midnight) {
					h.Hits = append(h.Hits, Cell{Stage: stage, First: at})
				}
				h.Hits[len(h.Hits)-1].Calls++
				h.Hits[len(h.Hits)-1].Last = at
			}
			if !look {
				continue
			}
			if raised := alarm(); raised != "" {
				return raised
			}
		}
		// Latency is looked at once a day.
		current := &timed[len(timed)-1]
		current.Durations = current.Durations.plus(durationsOf(rng, s.callsPerDay))
		if EverSlow(h.Versions, timed) {
			return "slower"
		}
	}
	return ""
}

// durationsOf draws from a log-normal distribution around 100 ms, whose 95th percentile is five times its median. A
// busy day is a sample of 1,000 calls that count several times, which only makes it noisier.
func durationsOf(rng *rand.Rand, calls int) (d Durations) {
	const step, middle = 0.2, 25
	var bins [2*middle + 1]int64
	drawn := min(calls, 1000)
	for range drawn {
		bins[min(max(int(math.Round(rng.NormFloat64()/step))+middle, 0), 2*middle)] += int64(calls / drawn)
	}
	for i, n := range bins {
		if n > 0 {
			d = append(d, Bin{100 * math.Exp(step*float64(i-middle)), n})
		}
	}
	return d
}

// A steady tool raises a false regression, or flaps between fixed and open, in under 1 of 100 months.
func TestSteadyToolsRaiseNoAlarm(t *testing.T) {
	for name, tools := range map[string][]steadyTool{
		"30 calls a day":     {{30, 7, 0.01}, {30, 7, 0.05}, {30, 7, 0.25}, {30, 1, 0.05}, {30, 30, 0.05}},
		"30,000 calls a day": {{30_000, 7, 0.00001}, {30_000, 7, 0.0001}, {30_000, 7, 0.02}, {30_000, 1, 0.001}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			misled := 0
			for i, s := range tools {
				rng, alarms := rand.New(rand.NewPCG(29, uint64(i))), map[string]int{}
				for range *months {
					if alarm := s.misleads(rng); alarm != "" {
						alarms[alarm]++
						misled++
					}
				}
				t.Logf("%+v in %d months: %v", s, *months, alarms)
			}
			assert.Less(t, misled*100, *months*len(tools))
		})
	}
}
