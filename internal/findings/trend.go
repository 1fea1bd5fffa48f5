package findings

import "slices"

// Trend is the verdict on a difference.
type Trend string

// The trends.
const (
	Worse  Trend = "worse"
	Better Trend = "better"
	// Same means that the calls could have shown a change for the worse, and did not.
	Same Trend = "same"
	// Unknown means that the calls cannot tell.
	Unknown Trend = "unknown"
)

// A difference counts if it is both too large to be chance and large enough to matter.
const (
	// LeastHits is the fewest failures that show anything. The calls around them can be as few.
	LeastHits = 3
	// changeChance is low, since the test is made again with every call. simulation_test.go holds it to its purpose.
	changeChance = 0.001
	// doubtChance is where a rise is not yet shown, but no longer ruled out.
	doubtChance = 0.05
	// A rate must change by this share of all calls, and by half of itself.
	leastRateChange = 0.02
	// A percentile must change by this factor, and by this many milliseconds.
	leastSlowdown, leastSlowdownMS = 1.5, 20
	// usualBaseline is how many calls a version needs to be the one that a later version is shown against.
	usualBaseline = 20
)

// Sample is the calls of a tool in one stage. Its hits are failures.
type Sample struct {
	Stage
	Count
	Durations Durations
}

func (s Sample) plus(t Sample) Sample {
	return Sample{t.Stage, s.Count.plus(t.Count), s.Durations.plus(t.Durations)}
}

// Step is how a stage differs from those before it.
type Step struct {
	Trend Trend
	// Against is the index of the last earlier stage that has enough calls, or -1.
	Against int
	// baseline is all calls since the change before.
	baseline Sample
}

// measure is a way in which a tool can get worse.
type measure struct {
	size func(Sample) int64
	// rose reports whether after is worse than before, by enough to matter and by more than this chance.
	rose func(before, after Sample, limit float64) bool
	// spoiled returns the sample as it would be after a change that the test must be able to show.
	spoiled func(Sample) Sample
}

var failureRate = measure{
	size: func(s Sample) int64 { return s.Calls },
	rose: func(before, after Sample, limit float64) bool { return rose(before.Count, after.Count, limit) },
	spoiled: func(s Sample) Sample {
		s.Hits += (s.Calls - s.Hits + 1) / 2
		return s
	},
}

var latency = measure{
	size: func(s Sample) int64 { return s.Durations.calls() },
	rose: func(before, after Sample, limit float64) bool {
		return slowdownOf(before.Durations, after.Durations, limit) != nil
	},
	spoiled: func(s Sample) Sample {
		const forEver = 1e12
		s.Durations = Durations{{forEver, s.Durations.calls()}}
		return s
	},
}

// FailureSteps compares the failure rate of each stage, oldest first, with those before it.
func FailureSteps(stages []Sample) []Step { return failureRate.steps(stages) }

// LatencySteps does so for the durations of successful calls.
func LatencySteps(stages []Sample) []Step { return latency.steps(stages) }

// NewToolTrend judges the failures of a tool that has no earlier calls, against those of the whole version before.
func NewToolTrend(server, tool Count) Trend {
	before := Sample{Count: server}
	if trend := failureRate.trend(before, before, Sample{Count: tool}, changeChance); trend != Better {
		return trend
	}
	return Same
}

// WorseStages returns the stages in which the history's hits got more frequent.
func WorseStages(h *History) (worse []Stage) {
	stages, _ := stagesOf(periodsOf(h.Versions, h.Calls, h.Hits))
	for i, step := range FailureSteps(stages) {
		if step.Trend == Worse {
			worse = append(worse, stages[i].Stage)
		}
	}
	return worse
}

// steps sets each stage against all since the last change, so that a version with few calls hides nothing.
func (m measure) steps(stages []Sample) []Step {
	steps := make([]Step, len(stages))
	var baseline Sample
	var members []int
	for i, s := range stages {
		step := Step{Trend: Unknown, Against: m.against(stages, members), baseline: baseline}
		if step.Against >= 0 {
			// A longer baseline can afford a stricter test, which keeps false alarms from growing with the number of releases.
			strictness := float64(len(members)) * min(max(float64(m.size(baseline))/(2*usualBaseline), 1), 5)
			step.Trend = m.trend(baseline, stages[step.Against], s, changeChance/strictness)
		}
		if steps[i] = step; step.Trend == Worse || step.Trend == Better {
			baseline, members = Sample{}, nil
		}
		if m.size(s) > 0 {
			baseline, members = baseline.plus(s), append(members, i)
		}
	}
	return steps
}

func (m measure) against(stages []Sample, members []int) int {
	best := -1
	for _, i := range slices.Backward(members) {
		if m.size(stages[i]) >= usualBaseline {
			return i
		}
		if best < 0 || m.size(stages[i]) >= 2*m.size(stages[best]) {
			best = i
		}
	}
	return best
}

// trend claims no change that the figures of the stage that is shown beside it would belie.
func (m measure) trend(baseline, shown, s Sample, limit float64) Trend {
	switch {
	case m.rose(baseline, s, limit) && m.rose(shown, s, 1):
		return Worse
	case m.rose(s, baseline, limit) && m.rose(s, shown, 1):
		return Better
	case m.rose(baseline, m.spoiled(s), limit) && !m.rose(baseline, s, doubtChance):
		return Same
	}
	return Unknown
}

func rose(before, after Count, limit float64) bool {
	least := max(leastRateChange, min(before.Rate(), 1-before.Rate())/2)
	// A limit of 1 asks only whether the difference matters.
	return after.Rate()-before.Rate() >= least && (limit >= 1 || after.Hits >= LeastHits && chance(before, after) <= limit)
}

// slowdown says what is slow for a tool: to take at least limitMS, which more than the share of its calls now do.
type slowdown struct {
	limitMS, share float64
}

// slowdownOf looks at the 95th percentile, and then at the median. It returns nil if neither rose.
func slowdownOf(before, after Durations, limit float64) *slowdown {
	for _, p := range []int64{95, 50} {
		was := before.percentile(p)
		slow := roundUp(max(was*leastSlowdown, was+leastSlowdownMS))
		// The two percentiles share the false alarms.
		if after.percentile(p) >= slow && rose(before.from(slow), after.from(slow), halved(limit)) {
			return &slowdown{slow, float64(100-p) / 100}
		}
	}
	return nil
}

func halved(limit float64) float64 {
	if limit >= 1 {
		return limit
	}
	return limit / 2
}

// stagesOf sums periods by stage. It leaves out calls with no version among others, since they are no release's.
func stagesOf(periods []period) (stages []Sample, starts []int) {
	versioned := slices.ContainsFunc(periods, func(p period) bool { return p.Version != "" })
	for i, p := range periods {
		s := Sample{p.Stage, p.Count, p.durations}
		switch n := len(stages); {
		case versioned && p.Version == "":
		case n > 0 && stages[n-1].Stage == p.Stage:
			stages[n-1] = stages[n-1].plus(s)
		default:
			stages, starts = append(stages, s), append(starts, i)
		}
	}
	return stages, starts
}
