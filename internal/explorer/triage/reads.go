package triage

import (
	"context"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// A survey's read that fails gives nothing, and cancels the survey's context with its error. So what is made of the reads
// may be shown or cached only while that context is not done.

func (s *survey) failOn(err error) {
	if err != nil {
		s.cancel(err)
	}
}

func (s *survey) aggregate(aggregations ...storage.Aggregation) [][]storage.Group {
	groups, err := s.Store.Aggregate(s.ctx, aggregations...)
	if err != nil {
		s.cancel(err)
		return make([][]storage.Group, len(aggregations))
	}
	return groups
}

func (s *survey) total(events storage.Selection) *storage.Group {
	return storage.Only(s.aggregate(storage.CountsBy(events))[0])
}

func (s *survey) rows(q storage.RowQuery) []storage.Row {
	rows, err := s.Store.Rows(s.ctx, q)
	s.failOn(err)
	return rows
}

func (s *survey) events(rows []storage.Row) []storage.Event {
	events, err := s.Whole(s.ctx, rows)
	s.failOn(err)
	return events
}

// findInParallel returns the findings of all items, in their order.
func findInParallel[T any](s *survey, items []T, find func(T) []Finding) []Finding {
	found := make([][]Finding, len(items))
	parts := make([]func(context.Context) error, len(items))
	for i, item := range items {
		parts[i] = func(context.Context) error { found[i] = find(item); return nil }
	}
	s.failOn(query.InParallel(s.ctx, parts...))
	return slices.Concat(found...)
}
