package triage_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/testkit/traffic"
)

var errStore = errors.New("the store failed")

// faulty fails one read: that which brings left to zero.
type faulty struct {
	storage.Store
	left atomic.Int64
}

func (s *faulty) Aggregate(ctx context.Context, aggregations ...storage.Aggregation) ([][]storage.Group, error) {
	if s.left.Add(-1) == 0 {
		return nil, errStore
	}
	return s.Store.Aggregate(ctx, aggregations...)
}

func (s *faulty) Bodies(ctx context.Context, ids []string) (map[string][]byte, error) {
	if s.left.Add(-1) == 0 {
		return nil, errStore
	}
	return s.Store.Bodies(ctx, ids)
}

func (s *faulty) Definitions(ctx context.Context, server, tool string) ([]storage.Definition, error) {
	if s.left.Add(-1) == 0 {
		return nil, errStore
	}
	return s.Store.Definitions(ctx, server, tool)
}

func TestFailedReadIsNeitherShownNorCached(t *testing.T) {
	store, now := &faulty{Store: storetest.NewReference()}, time.Now()
	var entries []*storage.Entry
	for _, r := range traffic.History(now) {
		if r.ServerName == "orders" {
			entries = append(entries, storage.NewEntry(r))
		}
	}
	require.NoError(t, store.Write(t.Context(), entries))
	reader := query.Reader{Store: store, Timeout: time.Hour, Now: func() time.Time { return now }}
	breakages := func(q *triage.Queries) (map[string]*triage.Breakage, error) {
		list, err := q.FindingsWith(t.Context(), query.Filter{Tool: "search_orders"}, triage.AnyStatus, query.Page{})
		byID := map[string]*triage.Breakage{}
		for _, f := range list.Items {
			byID[f.ID] = f.Breakage
		}
		return byID, err
	}
	want, err := breakages(triage.New(reader, true, nil))
	require.NoError(t, err)
	require.Greater(t, len(want), 1, "a regression and a breaking change")

	for read := range -store.left.Load() {
		q := triage.New(reader, true, nil)
		store.left.Store(read + 1)
		_, err := breakages(q)
		require.ErrorIs(t, err, errStore, "read %d", read)
		got, err := breakages(q)
		require.NoError(t, err)
		require.Equal(t, want, got, "after read %d", read)
	}
}
