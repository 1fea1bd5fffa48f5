package sqlite

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer/search"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
)

func checkSubsets(t *testing.T, s *Store, records []*event.Record) {
	t.Helper()
	type where = map[storage.Dimension][]string
	first, second := records[0].SessionID, records[1].SessionID
	checkSelections(t, s, records, []storage.Selection{
		{Where: where{storage.ByUser: {"user-3"}}},
		{Where: where{storage.ByUser: {"user-3", "user-4"}}},
		{Where: where{storage.ByUser: {"user-3", ""}}},
		{Where: where{storage.ByUser: {"user-3", "user-4", "user-5", "user-6", "user-7"}}},
		{Where: where{storage.ByUser: {"user-4"}}, Search: search.Parse("parcel")},
		{Where: where{storage.ByUser: {"user-5", "user-6", "user-7", "user-8"}}, Looping: true},
		{Where: where{storage.ByUser: {"user-3"}}, From: records[0].Timestamp.Truncate(1000)},
		{Where: where{storage.BySession: {first}}},
		{Where: where{storage.BySession: {first, second}}},
		{Where: where{storage.BySession: {first, ""}}},
	})
	require.Positive(t, s.caches.subsets.values.Len())
}

// checkSelections asks twice for the rows and the figures of each, so that what the store keeps is made and then used.
func checkSelections(t *testing.T, s *Store, records []*event.Record, selections []storage.Selection) {
	t.Helper()
	reference := storetest.NewReference()
	require.NoError(t, reference.Write(t.Context(), entries(records)))
	for _, selection := range selections {
		a := storage.Aggregation{Selection: selection, By: []storage.Dimension{storage.ByTool, storage.ByOutcome}, Latency: true, Sessions: true, Users: true}
		q := storage.RowQuery{Selection: selection, Limit: 50}
		wantGroups, _ := reference.Aggregate(t.Context(), a)
		wantRows, _ := reference.Rows(t.Context(), q)
		for range 2 {
			s.caches.rollups.values.Purge()
			groups, err := s.Aggregate(t.Context(), a)
			require.NoError(t, err)
			require.ElementsMatch(t, wantGroups[0], groups[0], selection)
			rows, err := s.Rows(t.Context(), q)
			require.NoError(t, err)
			require.ElementsMatch(t, wantRows, rows, selection)
		}
	}
}

// Shuffled, later events make loops and fail tasks in segments that have subsets already.
func TestSubsetsFollowEveryChange(t *testing.T) {
	t.Parallel()
	records := storetest.Generate(3, 600)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	s := open(t, Options{segmentEvents: 40})
	for n := 150; n <= 600; n += 150 {
		write(t, s, records[n-150:n])
		checkSubsets(t, s, records[:n])
	}
}

func TestAUserWithTooManyRowsForASubset(t *testing.T) {
	t.Parallel()
	records := storetest.Generate(3, 2*maxSubsetRows)
	for _, r := range records {
		r.IdentifyActorGivenID = "user-3"
	}
	s := open(t, Options{segmentEvents: maxSubsetRows + 50})
	write(t, s, records)
	checkSubsets(t, s, records)
}
