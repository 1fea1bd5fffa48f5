package sqlite

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer/search"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
)

// The limits cut through ties, and some are more than the sessions that have an error.
func TestLeadingSessionsAreThoseOfAFullCount(t *testing.T) {
	t.Parallel()
	rng, records := rand.New(rand.NewPCG(1, 1)), storetest.Generate(5, 800)
	s, reference := open(t, Options{segmentEvents: 40}), storetest.NewReference()
	storetest.Deliver(t, s, records)
	storetest.Deliver(t, reference, records)
	type where = map[storage.Dimension][]string
	selections := []storage.Selection{
		{},
		{Search: search.Parse("parcel")},
		{From: records[300].Timestamp},
		{Where: where{storage.ByUser: {"user-3"}}},
		{Where: where{storage.ByOutcome: {string(storage.OutcomeOK)}}},
		{Where: where{storage.ByServer: {"wiki"}}},
	}
	for range 100 {
		a := storage.Aggregation{
			Selection: selections[rng.IntN(len(selections))], By: []storage.Dimension{storage.BySession},
			Order: []storage.Order{storage.OrderEvents, storage.OrderErrors}[rng.IntN(2)], Limit: 1 + rng.IntN(1+rng.IntN(120)),
		}
		want, _ := reference.Aggregate(t.Context(), a)
		got, err := s.Aggregate(t.Context(), a)
		require.NoError(t, err)
		require.Equal(t, want, got, a)
	}
}
