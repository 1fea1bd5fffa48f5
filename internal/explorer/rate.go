package explorer

import (
	"context"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// FindingRate is how often a finding happened, from its tool's first call up to now.
type FindingRate struct {
	// Series has all calls of the tool, or of the server for a finding that has none.
	Series
	// Hits has the finding's own calls at each point.
	Hits []int64
}

// Rate returns the course of a finding. It has no points for one that is not made of calls.
func (q *Queries) Rate(ctx context.Context, f *triage.Finding) (FindingRate, error) {
	return query.Ask(ctx, q.Reader, query.Filter{}, func(ctx context.Context) (rate FindingRate, err error) {
		ever := f.Ever
		if ever == nil {
			return rate, nil
		}
		calls := query.Filter{Server: f.Server, Tool: f.Tool}
		if f.Tool == storage.ReportTool {
			calls.Tool = ""
		}
		groups, err := q.Store.Aggregate(ctx, storage.CountsBy(calls.Calls()), storage.CountsBy(*ever))
		if err != nil {
			return rate, err
		}
		// A few good days before it are enough to show the rise.
		began := storage.Only(groups[1]).First
		calls.From, calls.To = began.Add(-7*findings.Day), q.Now().UTC()
		if earliest := storage.Only(groups[0]).First; earliest.IsZero() || earliest.After(began) {
			calls.From = began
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
		if groups, err = q.Store.Aggregate(ctx, storage.Aggregation{Selection: *ever, Step: step}); err != nil {
			return rate, err
		}
		for _, p := range points(groups[0], rate.Points[0].Start, step, len(rate.Points)) {
			rate.Hits = append(rate.Hits, p.Calls)
		}
		return rate, nil
	})
}
