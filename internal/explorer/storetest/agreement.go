package storetest

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/search"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// CheckHolds checks that a store answers as one would that was given just these records, which Generate made.
func CheckHolds(t *testing.T, store storage.Store, records []*event.Record) {
	t.Helper()
	AwaitMigration(t, store)
	reference := NewReference()
	write(t, reference, records)
	checkStore(t, store, reference, 40)
}

// checkStore asks a store and the reference the same random questions.
func checkStore(t *testing.T, store storage.Store, reference *Reference, questions int) {
	ctx, rng := t.Context(), rand.New(rand.NewPCG(4, 5))
	all := answer(reference.Rows(ctx, storage.RowQuery{Limit: 1 << 20}))(t)
	require.Equal(t, all, answer(store.Rows(ctx, storage.RowQuery{Limit: len(all) + 1}))(t))
	some := append(ids(all[:min(len(all), 300)]), "evt_absent")
	require.Equal(t, answer(reference.Bodies(ctx, some))(t), answer(store.Bodies(ctx, some))(t))
	want, got := answer(reference.Health(ctx))(t), answer(store.Health(ctx))(t)
	want.Store, want.Location, want.Bytes, want.MaxBytes = got.Store, got.Location, got.Bytes, got.MaxBytes
	assert.Equal(t, want, got)

	for range questions {
		q := storage.RowQuery{Selection: randomSelection(rng, all), OldestFirst: rng.IntN(2) == 0, Limit: pick(rng, []int{1, 7, 200})}
		if rng.IntN(2) == 0 {
			q.After = new(all[rng.IntN(len(all))].Position())
		}
		require.Equal(t, ids(answer(reference.Rows(ctx, q))(t)), ids(answer(store.Rows(ctx, q))(t)), "%+v", q)

		aggregations := []storage.Aggregation{randomAggregation(rng, q.Selection), randomAggregation(rng, randomSelection(rng, all))}
		if a := &aggregations[0]; a.Step == 0 && rng.IntN(2) == 0 {
			if groups := answer(reference.Aggregate(ctx, *a))(t)[0]; len(groups) > 0 {
				a.After = new(groups[rng.IntN(len(groups))].Rank(a.Order))
			}
		}
		want := answer(reference.Aggregate(ctx, aggregations...))(t)
		// Twice, since a store may remember.
		for range 2 {
			for i, got := range answer(store.Aggregate(ctx, aggregations...))(t) {
				require.Equal(t, normal(want[i]), normal(got), "%+v", aggregations[i])
			}
		}
	}
}

// normal makes empty lists nil.
func normal(groups []storage.Group) (same []storage.Group) {
	for _, g := range groups {
		if len(g.Latency) == 0 {
			g.Latency = nil
		}
		same = append(same, g)
	}
	return same
}

func randomSelection(rng *rand.Rand, all []storage.Row) storage.Selection {
	s := storage.Selection{Where: map[storage.Dimension][]string{}}
	row := func() *storage.Row { return &all[rng.IntN(len(all))] }
	for range rng.IntN(4) {
		switch d := storage.Dimension(rng.IntN(int(storage.Dimensions))); rng.IntN(16) {
		case 0, 1:
			s.From = row().Time
		case 2, 3:
			s.To = row().Time
		case 4:
			s.Tags = map[string]string{"env": pick(rng, []string{"prod", "test", "absent"})}
		case 5:
			s.Search = search.Parse(pick(rng, []string{"parcel", "looking refund", "page", "配送", "absent"}))
		case 12:
			s.Mask, _, _ = strings.Cut(cmp.Or(row().Redactions, row().Redactions, "absent"), "\n")
		case 6:
			s.Large = true
		case 7:
			s.Looping = true
		case 8:
			s.IDs = []string{row().ID, row().ID, "evt_absent"}
		case 9:
			s.CallIDs = []string{"call_absent"}
			for range 50 {
				s.CallIDs = append(s.CallIDs, cmp.Or(row().CallID, "call_absent"))
			}
		case 10:
			s.Times = []time.Time{row().Time, row().Time}
		case 11:
			s.Latency = &storage.BucketRange{From: storage.LatencyBucket(10), To: storage.LatencyBucket(200)}
		default:
			s.Where[d] = []string{row().Key()[d], row().Key()[d], "absent"}[:pick(rng, []int{0, 1, 1, 1, 2, 2, 3})]
		}
	}
	return s
}

func randomAggregation(rng *rand.Rand, s storage.Selection) storage.Aggregation {
	a := storage.Aggregation{
		Selection: s, Latency: rng.IntN(2) == 0, Sessions: rng.IntN(2) == 0, Users: rng.IntN(2) == 0,
		Order: storage.Order(rng.IntN(4)), Limit: pick(rng, []int{0, 0, 1, 5}),
	}
	for _, d := range rng.Perm(int(storage.Dimensions))[:rng.IntN(4)] {
		a.By = append(a.By, storage.Dimension(d))
	}
	switch rng.IntN(4) {
	case 0:
		a.Step = pick(rng, []time.Duration{time.Minute, 6 * time.Hour, 7 * 24 * time.Hour})
	case 1:
		a.By, a.Limit = []storage.Dimension{storage.BySession}, 1+rng.IntN(4)
	}
	return a
}

// filters are those that every figure is checked under.
var filters = []query.Filter{
	{},
	{From: Start.Add(17*time.Hour + 123*time.Millisecond), To: Start.Add(55*time.Hour + time.Nanosecond)},
	{From: Start.Add(40 * time.Hour), Server: "orders"},
	{Tool: "search", Client: "cursor"},
	{Client: query.None, ServerVersion: "1.1"},
	{User: "user-3"},
	{Session: "ses_7"},
	{Outcome: "error", To: Start.Add(30 * time.Hour)},
	{Outcome: "ok", Tags: map[string]string{"env": "prod"}},
	{Query: "PARCEL"},
	{Query: "配送", Server: "wiki"},
	{Server: "absent"},
}

// CheckSameAnswers checks that two stores, which hold what Generate made, give the same answer to every query.
func CheckSameAnswers(t *testing.T, want, got storage.Store) {
	ctx, page := t.Context(), query.Page{Limit: 12}
	for _, f := range filters {
		for name, ask := range map[string]func(*explorer.Queries) (any, error){
			"choices":  func(q *explorer.Queries) (any, error) { return q.Choices(ctx, f) },
			"overview": func(q *explorer.Queries) (any, error) { return q.Overview(ctx, f) },
			"series":   func(q *explorer.Queries) (any, error) { return q.Series(ctx, f) },
			"findings": func(q *explorer.Queries) (any, error) { return q.Findings(ctx, f, page) },
			"tools":    func(q *explorer.Queries) (any, error) { return q.Tools(ctx, f, page) },
			"tool": func(q *explorer.Queries) (any, error) {
				return q.Tool(ctx, f, storage.ToolName{Server: "orders", Tool: "search"})
			},
			"sessions":   func(q *explorer.Queries) (any, error) { return q.Sessions(ctx, f, page) },
			"events":     func(q *explorer.Queries) (any, error) { return q.Events(ctx, f, page) },
			"errors":     func(q *explorer.Queries) (any, error) { return q.Errors(ctx, f, page) },
			"missing":    func(q *explorer.Queries) (any, error) { return q.Missing(ctx, f, page) },
			"clients":    func(q *explorer.Queries) (any, error) { return q.Clients(ctx, f, page) },
			"users":      func(q *explorer.Queries) (any, error) { return q.Users(ctx, f, page) },
			"releases":   func(q *explorer.Queries) (any, error) { return q.Releases(ctx, f, page) },
			"redactions": func(q *explorer.Queries) (any, error) { return q.Redactions(ctx, f, page) },
		} {
			text := func(store storage.Store) string {
				return string(answer(json.MarshalIndent(answer(ask(queries(store)))(t), "", " "))(t))
			}
			require.Equal(t, text(want), text(got), "%s?%s", name, f.Values().Encode())
		}
	}
}

// pagesOf checks that small pages join up to the list that one large page has.
func pagesOf[T any](t *testing.T, name string, p query.Page, list func(query.Page) (query.List[T], error)) {
	t.Helper()
	p.Limit = query.MaxLimit
	whole := answer(list(p))(t)
	require.Empty(t, whole.NextCursor, name)
	require.Greater(t, len(whole.Items), 2, name)
	var joined []T
	p.Limit = (len(whole.Items) + 2) / 3
	for item, err := range query.All(p, list) {
		require.NoError(t, err)
		joined = append(joined, *item)
	}
	assert.Equal(t, whole.Items, joined, name)

	p.Limit = len(whole.Items)
	assert.Empty(t, answer(list(p))(t).NextCursor, "%s: a full last page has no cursor", name)
	p.Cursor = "nonsense"
	_, err := list(p)
	assert.ErrorContains(t, err, "cursor", name)
}

func checkPaging(t *testing.T, q *explorer.Queries) {
	ctx, errors := t.Context(), query.Filter{Outcome: "error"}
	type page = query.Page
	for _, reverse := range []bool{false, true} {
		pagesOf(t, "rows", page{Reverse: reverse}, func(p page) (query.List[storage.Row], error) { return q.Rows(ctx, errors, p) })
		pagesOf(t, "tools", page{Sort: "errors", Reverse: reverse}, func(p page) (query.List[explorer.Tool], error) { return q.Tools(ctx, everything, p) })
	}
	for _, sort := range []string{"started_at", "last_seen", "calls", "errors"} {
		pagesOf(t, "sessions by "+sort, page{Sort: sort}, func(p page) (query.List[explorer.Session], error) { return q.Sessions(ctx, everything, p) })
	}
	pagesOf(t, "users", page{}, func(p page) (query.List[explorer.User], error) { return q.Users(ctx, everything, p) })
	pagesOf(t, "reports", page{}, func(p page) (query.List[explorer.ToolRequest], error) {
		missing, err := q.Missing(ctx, everything, p)
		return missing.List, err
	})
}
