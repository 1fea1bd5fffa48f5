package findings

import "math"

// Count is a number of calls, and how many of them showed the problem.
type Count struct {
	Hits  int64 `json:"hits"`
	Calls int64 `json:"calls"`
}

// Rate is the share of hits, from 0 to 1.
func (c Count) Rate() float64 { return float64(c.Hits) / float64(max(c.Calls, 1)) }

func (c Count) plus(d Count) Count { return Count{c.Hits + d.Hits, c.Calls + d.Calls} }

// chance is Fisher's exact test, one-sided: how likely high would have so many of the hits, or more, if both counts
// had one rate. It is 1 unless high has the higher rate.
func chance(low, high Count) float64 {
	if low.Calls == 0 || high.Rate() <= low.Rate() {
		return 1
	}
	all := low.plus(high)
	term := math.Exp(logChoose(high.Calls, high.Hits) + logChoose(low.Calls, low.Hits) - logChoose(all.Calls, all.Hits))
	sum := term
	// Each step moves one hit from low to high. The terms only shrink, so the sum ends once they no longer count.
	for l, h := low.Hits, high.Hits; l > 0 && h < high.Calls && term > sum*1e-12; l, h = l-1, h+1 {
		term *= float64(l) * float64(high.Calls-h) / (float64(h+1) * float64(low.Calls-l+1))
		sum += term
	}
	return min(sum, 1)
}

func logChoose(n, k int64) float64 { return logFactorial(n) - logFactorial(k) - logFactorial(n-k) }

func logFactorial(n int64) float64 {
	value, _ := math.Lgamma(float64(n + 1))
	return value
}
