package storetest

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/explorer"
)

// slowSearch takes four seconds over each search.
type slowSearch struct{ explorer.Store }

func (s slowSearch) Rows(ctx context.Context, q explorer.RowQuery) ([]explorer.Row, error) {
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

		q, f := explorer.New(slowSearch{store}, explorer.Options{}), explorer.Filter{Query: "espres"}
		first := answer(q.Rows(t.Context(), f, explorer.Page{}))(t)
		assert.Equal(t, []string{newer.ID}, ids(first.Items))
		assert.Equal(t, newer.Timestamp.Add(-time.Minute), first.SearchedTo)
		rest := answer(q.Rows(t.Context(), f, explorer.Page{Cursor: first.NextCursor}))(t)
		assert.Equal(t, []string{older.ID}, ids(rest.Items))
		assert.Empty(t, rest.NextCursor)
	})
}
