package explorer

import (
	"cmp"
	"context"
	"time"

	"github.com/otelcol-agentcat/collector/internal/findings"
)

func sessionsBy(s Selection, by ...Dimension) Aggregation {
	a := countsBy(s, by...)
	a.Sessions = true
	return a
}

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
	if f.Tool != "" && f.Tool != ReportTool && f.Kind != UnusedTool {
		f.Worked = new(Filter{Outcome: string(OutcomeOK)}.forTool(f.ToolName))
	}
	f.sentence, f.Advice = wordings[f.identity.Subject](f)
	f.Summary = f.sentence.String()
	return nil
}

func (q *Queries) addFigures(ctx context.Context, f *Finding, detailed bool) error {
	aggregations := []Aggregation{sessionsBy(*f.evidence)}
	if f.among != nil {
		aggregations = append(aggregations, countsBy(*f.among))
	}
	if f.Comparison != nil {
		for _, side := range f.compared {
			aggregations = append(aggregations, figuresBy(side), latencyBy(side))
		}
	}
	groups, err := q.store.Aggregate(ctx, aggregations...)
	if err != nil {
		return err
	}
	own := only(groups[0])
	f.Calls, f.Sessions, f.LastSeen = own.Events, own.Sessions, cmp.Or(own.Last, f.LastSeen)
	if groups = groups[1:]; f.among != nil {
		f.ToolCalls, groups = max(only(groups[0]).Events, f.Calls), groups[1:]
	}
	if f.Comparison != nil {
		f.Comparison.Before, f.Comparison.After = sideOf(only(groups[0]), only(groups[1])), sideOf(only(groups[2]), only(groups[3]))
	}
	if f.Kind == LargeResult {
		f.Tokens, f.MaxTokens = own.figures().MeanOutputTokens(), own.MaxOutputTokens
	}
	switch events := f.evidence.between(own.First, own.Last); {
	case own.Events == 0:
	case detailed && f.isFailure():
		f.Examples, f.Recovery, err = q.recovery(ctx, f.ToolName, events)
	default:
		f.Examples, err = q.examples(ctx, events)
	}
	return err
}

// FindingRate is how often a finding happened, from its tool's first call up to now.
type FindingRate struct {
	// Series has all calls of the tool, or of the server for a finding that has none.
	Series
	// Hits has the finding's own calls at each point.
	Hits []int64
}

// Rate returns the course of a finding. It has no points for one that is not made of calls.
func (q *Queries) Rate(ctx context.Context, f *Finding) (FindingRate, error) {
	return ask(ctx, q, Filter{}, func(ctx context.Context) (rate FindingRate, err error) {
		if f.ever == nil {
			return rate, nil
		}
		calls := Filter{Server: f.Server, Tool: f.Tool}
		if f.Tool == ReportTool {
			calls.Tool = ""
		}
		groups, err := q.store.Aggregate(ctx, countsBy(calls.calls()), countsBy(*f.ever))
		if err != nil {
			return rate, err
		}
		// A few good days before it are enough to show the rise.
		first := only(groups[1]).First
		calls.From, calls.To = first.Add(-7*findings.Day), q.opts.Now().UTC()
		if earliest := only(groups[0]).First; earliest.IsZero() || earliest.After(first) {
			calls.From = first
		} else if earliest.After(calls.From) {
			calls.From = earliest
		}
		if !calls.To.After(f.LastSeen) {
			calls.To = f.LastSeen.Add(time.Microsecond)
		}
		if rate.Series, err = q.Series(ctx, calls); err != nil || len(rate.Points) == 0 {
			return rate, err
		}
		step := time.Duration(rate.StepSeconds) * time.Second
		if groups, err = q.store.Aggregate(ctx, Aggregation{Selection: *f.ever, Step: step}); err != nil {
			return rate, err
		}
		for _, p := range points(groups[0], rate.Points[0].Start, step, len(rate.Points)) {
			rate.Hits = append(rate.Hits, p.Calls)
		}
		return rate, nil
	})
}
