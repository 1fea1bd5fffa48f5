package sqlite

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer/search"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
)

func TestRunsOfHitsAreThoseOfAPlainLoop(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		var h hits
		for i, percent := 0, []int{1, 50, 99, 100}[rng.IntN(4)]; i < 256; i++ {
			if rng.IntN(100) < percent {
				h.offsets.add(uint32(i))
			}
		}
		lo, hi := rng.IntN(200), 150+rng.IntN(200)
		var want, got []int
		for i := lo; i < hi; i++ {
			if h.offsets.has(uint32(i)) {
				want = append(want, i)
			}
		}
		eachRun(lo, hi, func(i int) bool { return h.offsets.has(uint32(i)) }, func(start, end int) {
			for i := start; i < end; i++ {
				got = append(got, i)
			}
		})
		require.Equal(t, want, got)
	}
}

// Later events and removals move the rows of segments whose hits are kept.
func TestHitsFollowEveryChange(t *testing.T) {
	t.Parallel()
	records := storetest.Generate(3, 600)
	cut := records[200].Timestamp
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	s, prod := open(t, Options{}), map[string]string{"env": "prod"}
	check := func(held []*event.Record) {
		checkSelections(t, s, held, []storage.Selection{
			{Tags: prod},
			{Search: search.Parse("parcel")},
			{Search: search.Parse("parcel"), Tags: prod},
			{Search: search.Parse("absent")},
			{Tags: prod, IDs: []string{held[0].ID, held[1].ID, held[2].ID}},
			{Tags: prod, Latency: &storage.BucketRange{To: storage.LatencyBucket(50)}},
		})
		require.Positive(t, s.caches.postings.values.Len())
	}
	for n := 200; n <= 600; n += 200 {
		write(t, s, records[n-200:n])
		check(records[:n])
	}
	require.NoError(t, s.expire(t.Context(), cut))
	check(slices.DeleteFunc(records[:600], func(r *event.Record) bool { return r.Timestamp.Before(cut) }))
}
