package explorer

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

type slowStore struct{ storage.Store }

func (slowStore) Aggregate(ctx context.Context, _ ...storage.Aggregation) ([][]storage.Group, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestQueryHasATimeLimit(t *testing.T) {
	_, err := New(slowStore{}, Options{Timeout: time.Millisecond}).Overview(t.Context(), query.Filter{})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.ErrorContains(t, err, "try a shorter time range")
}
