package triage

import (
	"cmp"
	"context"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/retries"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// describe gives a finding its figures and examples, and then its sentences.
func (q *Queries) describe(ctx context.Context, f *Finding, detailed bool) error {
	if f.evidence != nil {
		if err := q.addFigures(ctx, f, detailed); err != nil {
			return err
		}
	}
	f.EventIDs = []string{}
	for i := range f.Examples {
		f.EventIDs = append(f.EventIDs, f.Examples[i].ID)
	}
	if f.Tool != "" && f.Tool != storage.ReportTool && f.Kind != UnusedTool {
		f.Worked = new(query.Filter{Outcome: string(storage.OutcomeOK)}.ForTool(f.ToolName))
	}
	f.Sentence, f.Advice = wordings[f.identity.Subject](f)
	f.Summary = f.Sentence.String()
	return nil
}

func (q *Queries) addFigures(ctx context.Context, f *Finding, detailed bool) error {
	aggregations := []storage.Aggregation{{Selection: *f.evidence, Sessions: true}}
	if f.among != nil {
		aggregations = append(aggregations, storage.CountsBy(*f.among))
	}
	if f.Comparison != nil {
		for _, calls := range f.compared {
			aggregations = append(aggregations, storage.FiguresBy(calls), latencyBy(calls))
		}
	}
	groups, err := q.Store.Aggregate(ctx, aggregations...)
	if err != nil {
		return err
	}
	own := storage.Only(groups[0])
	f.Calls, f.Sessions, f.LastSeen = own.Events, own.Sessions, cmp.Or(own.Last, f.LastSeen)
	if groups = groups[1:]; f.among != nil {
		f.ToolCalls, groups = max(storage.Only(groups[0]).Events, f.Calls), groups[1:]
	}
	if f.Comparison != nil {
		f.Comparison.Before = side{*storage.Only(groups[0]), *storage.Only(groups[1])}.figures()
		f.Comparison.After = side{*storage.Only(groups[2]), *storage.Only(groups[3])}.figures()
	}
	if f.Kind == LargeResult {
		f.Tokens, f.MaxTokens = own.Figures().MeanOutputTokens(), own.MaxOutputTokens
	}
	switch events := f.evidence.Between(own.First, own.Last); {
	case own.Events == 0:
	case detailed && f.isFailure():
		f.Examples, f.Recovery, err = retries.RecoveryOf(ctx, q.Reader, f.ToolName, events)
	default:
		f.Examples, err = q.Examples(ctx, events)
	}
	return err
}
