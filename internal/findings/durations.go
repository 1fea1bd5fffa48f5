package findings

import (
	"math"
	"slices"
)

// Durations counts how long successful calls took, in ascending order.
type Durations []Bin

// Bin is a number of calls that took about so long.
type Bin struct {
	MS    float64
	Calls int64
}

func (d Durations) plus(e Durations) Durations {
	if len(e) == 0 {
		return d
	}
	sum := make(Durations, 0, len(d)+len(e))
	for len(d) > 0 && len(e) > 0 {
		switch {
		case d[0].MS < e[0].MS:
			sum, d = append(sum, d[0]), d[1:]
		case d[0].MS > e[0].MS:
			sum, e = append(sum, e[0]), e[1:]
		default:
			sum, d, e = append(sum, Bin{d[0].MS, d[0].Calls + e[0].Calls}), d[1:], e[1:]
		}
	}
	return slices.Concat(sum, d, e)
}

// from counts as hits the calls that took at least so long.
func (d Durations) from(ms float64) (c Count) {
	for _, b := range d {
		if c.Calls += b.Calls; b.MS >= ms {
			c.Hits += b.Calls
		}
	}
	return c
}

func (d Durations) calls() int64 { return d.from(0).Calls }

// percentile returns the least duration that p percent of all do not exceed.
func (d Durations) percentile(p int64) float64 {
	rank := (d.calls()*p + 99) / 100
	for _, b := range d {
		if rank -= b.Calls; rank <= 0 {
			return b.MS
		}
	}
	return 0
}

// roundUp gives a limit two digits, so that a sentence can state it exactly.
func roundUp(ms float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(ms))-1)
	return math.Ceil(ms/unit) * unit
}
