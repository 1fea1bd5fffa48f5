package explorer

import (
	"context"
	"errors"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
)

// maxPreparedUsers bounds the memory that ranking users takes when nobody has asked for it.
const maxPreparedUsers = 20_000

// Prepare asks what the unfiltered pages ask, one query at a time, so that a store which keeps rollups has them
// before the first reader comes. The list of sessions needs none.
func (q *Queries) Prepare(ctx context.Context) error {
	all, one := query.Filter{}, query.Page{Limit: 1}
	overview, err := q.Overview(ctx, all)
	if err != nil {
		return err
	}
	err = errors.Join(
		errorOf(q.Choices(ctx, all)), errorOf(q.Series(ctx, all)), errorOf(q.Findings(ctx, all, query.Page{})), errorOf(q.Tools(ctx, all, one)),
		errorOf(q.Errors(ctx, query.Filter{Outcome: query.AnyFailure}, one)), errorOf(q.Errors(ctx, all, one)), errorOf(q.Missing(ctx, all, one)),
		errorOf(q.Releases(ctx, all, one)), errorOf(q.Clients(ctx, all, one)), errorOf(q.Redactions(ctx, all, one)),
	)
	if err == nil && overview.Users <= maxPreparedUsers {
		_, err = q.Users(ctx, all, query.Page{})
	}
	return err
}

func errorOf[T any](_ T, err error) error { return err }
