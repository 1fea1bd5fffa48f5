package findings

import (
	"math"
	"time"
)

// halfLifeDays is after how many days a hurt session counts half.
const halfLifeDays = 2

// Hurt says how many a problem has hurt lately, for ranking. Age is counted in whole days before the newest call, so
// that the order does not change while nothing arrives.
func Hurt(hits []Cell, newest time.Time) (hurt float64) {
	for _, c := range hits {
		days := max(newest.Sub(c.Last)/Day, 0)
		hurt += float64(c.Hurt) * math.Exp2(-float64(days)/halfLifeDays)
	}
	return hurt
}
