package sqlite

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
)

func TestPrepareMakesTheRollupsOfUnfilteredPages(t *testing.T) {
	t.Parallel()
	s := open(t, Options{segmentEvents: 20})
	write(t, s, storetest.Generate(3, 600))
	ctx, q := t.Context(), explorer.New(s, explorer.Options{})
	require.NoError(t, q.Prepare(ctx))
	prepared := s.caches.rollups.values.Keys()
	require.NotEmpty(t, prepared)

	all, page := query.Filter{}, query.Page{}
	_, findings := q.Findings(ctx, all, page)
	_, series := q.Series(ctx, all)
	_, tools := q.Tools(ctx, all, page)
	_, failures := q.Errors(ctx, all, page)
	_, users := q.Users(ctx, all, page)
	require.NoError(t, errors.Join(findings, series, tools, failures, users))
	require.ElementsMatch(t, prepared, s.caches.rollups.values.Keys())
}
