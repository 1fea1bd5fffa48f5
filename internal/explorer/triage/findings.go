package triage

import (
	"cmp"
	"context"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// AnyStatus asks for findings whatever their status.
const AnyStatus findings.Status = "all"

// A source gives the findings of some kinds that the survey's filter shows, open or not.
type source func(*survey) []Finding

var allSources = []source{
	(*survey).failingTools,
	(*survey).slowTools,
	(*survey).wastefulTools,
	(*survey).toolRequests,
	(*survey).startFailures,
	(*survey).unusedTools,
	(*survey).definitionFaults,
}

// Board is the findings as a person or an agent reads them: a server's unused tools are one entry.
type Board struct {
	query.List[Finding]
	// Counts has the number of entries with each status.
	Counts map[findings.Status]int
	// FixedLately are the last few that the calls showed to be fixed. Only the first page of open findings has them.
	FixedLately []Finding
}

const fixedLately = 3

var (
	statusOrder = []findings.Status{findings.Open, findings.Fixed, findings.Resolved, findings.Ignored}
	// kindOrder breaks ties: what fails comes before what only costs.
	kindOrder = []FindingKind{
		Regression, BreakingChange, BadDefinition, FailingTool, HiddenFailure, MissingTool, SlowCalls, Loop, LargeResult, UnusedTool,
	}
	// tiers put a server that does not start before all else. It has no sessions to be ranked by, since it prevents them.
	tiers        = map[FindingKind]int{FailedStart: -1, UnusedTool: 1}
	findingSorts = query.Sorts[Finding]{"sessions": compareFindings}
)

// compareFindings ranks open findings by whom they hurt lately, and the others by when they were closed.
func compareFindings(a, b *Finding) int {
	byStatus := cmp.Compare(slices.Index(statusOrder, a.Status), slices.Index(statusOrder, b.Status))
	if byStatus == 0 && a.Status != findings.Open {
		byStatus = b.changed().Compare(a.changed())
	}
	return cmp.Or(
		byStatus, cmp.Compare(tiers[a.Kind], tiers[b.Kind]), cmp.Compare(b.hurt, a.hurt),
		cmp.Compare(slices.Index(kindOrder, a.Kind), slices.Index(kindOrder, b.Kind)),
		cmp.Compare(b.Tokens, a.Tokens), a.Compare(b.ToolName), cmp.Compare(a.Message, b.Message), cmp.Compare(a.ID, b.ID),
	)
}

// Findings returns the open findings: the servers that do not start, and then the rest by whom they hurt lately.
func (q *Queries) Findings(ctx context.Context, f query.Filter, p query.Page) (query.List[Finding], error) {
	return q.FindingsWith(ctx, f, findings.Open, p)
}

// FindingsWith returns the findings of one status, or of AnyStatus. The empty status is open.
func (q *Queries) FindingsWith(ctx context.Context, f query.Filter, status findings.Status, p query.Page) (query.List[Finding], error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (query.List[Finding], error) {
		all, _, err := q.judged(ctx, f, allSources...)
		if err != nil {
			return query.List[Finding]{}, err
		}
		return q.findingPage(ctx, slices.DeleteFunc(all, func(f Finding) bool { return f.Unused != nil }), status, p)
	})
}

// Board is FindingsWith for the first page and for agents.
func (q *Queries) Board(ctx context.Context, f query.Filter, status findings.Status, p query.Page) (Board, error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (Board, error) {
		all, _, err := q.judged(ctx, f, allSources...)
		if err != nil {
			return Board{}, err
		}
		if f.Tool == "" {
			all = withoutRealisedBreaks(withoutFolded(all))
		}
		b := Board{Counts: map[findings.Status]int{}}
		for i := range all {
			b.Counts[all[i].Status]++
		}
		if b.List, err = q.findingPage(ctx, all, status, p); err != nil || cmp.Or(status, findings.Open) != findings.Open || p.Cursor != "" {
			return b, err
		}
		fixed, err := q.findingPage(ctx, all, findings.Fixed, query.Page{Limit: fixedLately})
		b.FixedLately = fixed.Items
		return b, err
	})
}

// Finding returns one finding, whatever its status, or ErrNotFound.
func (q *Queries) Finding(ctx context.Context, id string) (Finding, error) {
	return query.Ask(ctx, q.Reader, query.Filter{}, func(ctx context.Context) (Finding, error) {
		finding, _, err := q.find(ctx, id)
		if err != nil {
			return Finding{}, err
		}
		err = q.describe(ctx, finding, true)
		return *finding, err
	})
}

func (q *Queries) find(ctx context.Context, id string) (*Finding, *survey, error) {
	all, s, err := q.judged(ctx, query.Filter{}, allSources...)
	i := slices.IndexFunc(all, func(f Finding) bool { return f.ID == id })
	if err != nil || i < 0 {
		return nil, nil, cmp.Or(err, query.ErrNotFound)
	}
	return &all[i], s, nil
}

// judged returns the findings of some sources that a filter shows, each with its state, and without figures or sentences.
func (q *Queries) judged(ctx context.Context, f query.Filter, sources ...source) ([]Finding, *survey, error) {
	s := &survey{Queries: q, filter: f, scope: query.Filter{Server: f.Server, Tool: f.Tool}, now: q.Now()}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	defer s.cancel(nil)
	if err := s.read(); err != nil {
		return nil, nil, err
	}
	all := findInParallel(s, sources, func(find source) []Finding { return find(s) })
	for i := range all {
		if all[i].Status == "" {
			s.settle(&all[i])
		}
	}
	return all, s, context.Cause(s.ctx)
}

func (q *Queries) findingPage(ctx context.Context, all []Finding, status findings.Status, p query.Page) (query.List[Finding], error) {
	status = cmp.Or(status, findings.Open)
	if status != AnyStatus && !slices.Contains(statusOrder, status) {
		return query.List[Finding]{}, &query.ParameterError{Parameter: "status", Reason: "must be one of open, fixed, resolved, ignored, all"}
	}
	all = slices.DeleteFunc(slices.Clone(all), func(f Finding) bool { return status != AnyStatus && f.Status != status })
	list, err := query.SortedPage(all, p, "sessions", findingSorts)
	if err != nil {
		return list, err
	}
	parts := make([]func(context.Context) error, len(list.Items))
	for i := range list.Items {
		finding := &list.Items[i]
		parts[i] = func(ctx context.Context) error {
			return q.describe(ctx, finding, i < query.DetailedGroups && finding.Status == findings.Open)
		}
	}
	return list, query.InParallel(ctx, parts...)
}
