package storetest

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// slowSearch takes four seconds over each search.
type slowSearch struct{ storage.Store }

func (s slowSearch) Rows(ctx context.Context, q storage.RowQuery) ([]storage.Row, error) {
	if q.Search != nil {
		select {
		case <-time.After(4 * time.Second):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return s.Store.Rows(ctx, q)
}

func TestASearchThatIsCutShortGivesWhatItFound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, store := newScript("shop"), NewReference()
		older := s.call("brew", `{}`).because("espresso")
		s.now = s.now.Add(time.Hour)
		newer := s.call("brew", `{}`).because("espresso")
		write(t, store, s.records)

		q, f := explorer.New(slowSearch{store}, explorer.Options{}), query.Filter{Query: "espres"}
		first := answer(q.Rows(t.Context(), f, query.Page{}))(t)
		assert.Equal(t, []string{newer.ID}, ids(first.Items))
		assert.Equal(t, newer.Timestamp.Add(-time.Minute), first.SearchedTo)
		rest := answer(q.Rows(t.Context(), f, query.Page{Cursor: first.NextCursor}))(t)
		assert.Equal(t, []string{older.ID}, ids(rest.Items))
		assert.Empty(t, rest.NextCursor)
	})
}
