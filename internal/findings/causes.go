package findings

const (
	// An error group stands alone if it has one in so many of the failures that larger groups leave.
	aloneShare = 8
	// The other groups are one finding if they have this many failures, or this share of the calls on their days.
	manyAssorted, assortedRate = 10, 0.05
)

// StandAlone takes the sizes of a tool's error groups, greatest first, and returns how many of them are findings of
// their own. The rest are too small, or so many that their messages must differ in something other than the cause.
func StandAlone(sizes []int64) int {
	var left int64
	for _, size := range sizes {
		left += size
	}
	for i, size := range sizes {
		if size < LeastHits || size*aloneShare < left {
			return i
		}
		left -= size
	}
	return len(sizes)
}

// FailsOften reports whether the hits of so many groups, of which none stands alone, are a finding together.
func FailsOften(h *History, groups int) bool {
	var c Count
	for _, p := range periodsOf(h.Versions, h.Calls, h.Hits) {
		if p.Hits > 0 {
			c = c.plus(p.Count)
		}
	}
	// With fewer groups, one of them is about to stand alone, and would be told of a second time.
	return groups >= LeastHits && (c.Hits >= manyAssorted || c.Rate() >= assortedRate)
}
