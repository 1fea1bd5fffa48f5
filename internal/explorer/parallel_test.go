package explorer_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
)

// distant is a store whose rows and totals each take a second to come.
type distant struct {
	storage.Store
	mu                   sync.Mutex
	calls, waiting, most int
	// failing is the number of the call that fails, or 0.
	failing int
}

var errDistant = errors.New("the store failed")

func (s *distant) wait() error {
	s.mu.Lock()
	s.calls, s.waiting, s.most = s.calls+1, s.waiting+1, max(s.most, s.waiting+1)
	fails := s.calls == s.failing
	s.mu.Unlock()
	time.Sleep(time.Second)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting--; fails {
		return errDistant
	}
	return nil
}

func (s *distant) Rows(ctx context.Context, q storage.RowQuery) ([]storage.Row, error) {
	if err := s.wait(); err != nil {
		return nil, err
	}
	return s.Store.Rows(ctx, q)
}

func (s *distant) Aggregate(ctx context.Context, aggregations ...storage.Aggregation) ([][]storage.Group, error) {
	if err := s.wait(); err != nil {
		return nil, err
	}
	return s.Store.Aggregate(ctx, aggregations...)
}

func TestFindingsAskForAFewThingsAtOnce(t *testing.T) {
	store := storetest.NewReference()
	storetest.Deliver(t, store, storetest.Generate(1, 600))
	synctest.Test(t, func(t *testing.T) {
		findings := func(s *distant) error {
			_, err := explorer.New(s, explorer.Options{Timeout: time.Hour}).Findings(t.Context(), query.Filter{}, query.Page{})
			return err
		}
		s, began := &distant{Store: store}, time.Now()
		require.NoError(t, findings(s))
		assert.Less(t, time.Since(began), time.Duration(s.calls)*time.Second/2)
		assert.Equal(t, 4, s.most)

		for _, failing := range []int{1, 2, 3, 4, 5, s.calls / 2, s.calls} {
			assert.ErrorIs(t, findings(&distant{Store: store, failing: failing}), errDistant, "call %d", failing)
		}
	})
}
