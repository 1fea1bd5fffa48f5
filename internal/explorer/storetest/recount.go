package storetest

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// This file counts from the records themselves, and uses nothing that the explorer derives from them.

func passes(f query.Filter, r *event.Record) bool {
	is := func(wanted, value string) bool { return wanted == "" || wanted == cmp.Or(value, query.None) }
	return r.EventType != event.TypeServerInfo && !r.Timestamp.Before(f.From) && (f.To.IsZero() || r.Timestamp.Before(f.To)) &&
		is(f.Server, r.ServerName) && is(f.ServerVersion, r.ServerVersion) && is(f.Tool, r.ResourceName) && is(f.Client, r.ClientName) &&
		is(f.User, r.IdentifyActorGivenID) && is(f.Session, r.SessionID) && is(f.Tags["env"], r.Tags["env"]) &&
		(f.Outcome == "" || r.Failed() == (f.Outcome == "error")) && strings.Contains(r.UserIntent, strings.ToLower(f.Query))
}

func isCall(r *event.Record) bool {
	return r.EventType == agentcat.EventTypeToolCall && r.ResourceName != "get_more_tools"
}

func where(records []*event.Record, keep func(*event.Record) bool) []*event.Record {
	return slices.DeleteFunc(slices.Clone(records), func(r *event.Record) bool { return !keep(r) })
}

// split groups records by a key, and leaves out those whose key is empty.
func split(records []*event.Record, key func(*event.Record) string) map[string][]*event.Record {
	groups := map[string][]*event.Record{}
	for _, r := range records {
		groups[key(r)] = append(groups[key(r)], r)
	}
	delete(groups, "")
	return groups
}

func sessionOf(r *event.Record) string { return r.SessionID }
func userOf(r *event.Record) string    { return r.IdentifyActorGivenID }

// recounter checks figures under one filter.
type recounter struct {
	t *testing.T
	f query.Filter
	// failedTasks has the call IDs of the tasks that failed.
	failedTasks map[string][]*event.Record
}

func (c recounter) check(what string, calls []*event.Record, got storage.Figures) {
	c.t.Helper()
	what += " under " + c.f.Values().Encode()
	want := storage.Figures{Calls: int64(len(calls)), Sessions: int64(len(split(calls, sessionOf))), Users: int64(len(split(calls, userOf)))}
	var durations []float64
	for _, r := range calls {
		failures := want.Failures()
		switch {
		case r.Failed():
			want.Errors++
		case bytes.Contains(r.Response, []byte("quota exceeded")):
			want.HiddenFailures++
		case c.failedTasks[r.CallID] != nil:
			want.FailedTasks++
		}
		// A release's percentiles are those of its successful calls.
		if r.Duration != nil && (want.Failures() == failures || !strings.HasPrefix(what, "release")) {
			durations = append(durations, float64(*r.Duration)/float64(time.Millisecond))
		}
		// Only the call of an unknown tool has no counts, and its texts come to these.
		output := int64(*cmp.Or(r.OutputTokens, new(int32(6))))
		want.InputTokens += int64(*cmp.Or(r.InputTokens, new(int32(1))))
		want.OutputTokens, want.MaxOutputTokens = want.OutputTokens+output, max(want.MaxOutputTokens, output)
		want.FirstSeen, want.LastSeen = earlier(cmp.Or(want.FirstSeen, r.Timestamp), r.Timestamp), later(want.LastSeen, r.Timestamp)
	}
	slices.Sort(durations)
	for share, percentile := range map[float64]float64{0.5: got.P50MS, 0.95: got.P95MS, 0.99: got.P99MS} {
		if len(durations) == 0 {
			assert.Zero(c.t, percentile, what)
		} else {
			assert.InEpsilon(c.t, durations[int(math.Ceil(share*float64(len(durations))-1e-9))-1], percentile, 0.05, what)
		}
	}
	want.P50MS, want.P95MS, want.P99MS = got.P50MS, got.P95MS, got.P99MS
	if strings.HasPrefix(what, "point") {
		want.Users = 0
	}
	assert.Equal(c.t, want, got, what)
}

// checkList checks that a list has just the groups that key makes of the calls, each with its figures.
func checkList[T any](c recounter, what string, calls []*event.Record, key func(*event.Record) string, items []T, read func(T) (string, storage.Figures)) {
	c.t.Helper()
	groups := split(calls, key)
	for _, item := range items {
		name, figures := read(item)
		c.check(what+" "+name, groups[name], figures)
		delete(groups, name)
	}
	require.Empty(c.t, slices.Sorted(maps.Keys(groups)), "%s that are not listed under %s", what, c.f.Values().Encode())
}

func checkFigures(t *testing.T, q *explorer.Queries, records []*event.Record) {
	ctx := t.Context()
	failed := where(records, func(r *event.Record) bool { return r.Tags[event.TagTask] == event.TaskFailed })
	for _, f := range filters {
		c := recounter{t, f, split(failed, func(r *event.Record) string { return r.CallID })}
		events := where(records, func(r *event.Record) bool { return passes(f, r) })
		calls := where(events, isCall)

		overview := answer(q.Overview(ctx, f))(t)
		c.check("overview", calls, overview.Figures)
		if before := f; !f.From.IsZero() {
			before.From, before.To = f.From.Add(-cmp.Or(f.To, Now).Sub(f.From)), f.From
			c.check("the period before", where(records, func(r *event.Record) bool { return passes(before, r) && isCall(r) }), *overview.Previous)
		}
		series := answer(q.Series(ctx, f))(t)
		step := time.Duration(series.StepSeconds) * time.Second
		checkList(c, "point", calls, func(r *event.Record) string { return r.Timestamp.Truncate(step).String() },
			series.Points, func(p explorer.Point) (string, storage.Figures) { return p.Start.String(), p.Figures })
		checkList(c, "tool", calls, func(r *event.Record) string { return r.ServerName + "/" + r.ResourceName },
			answer(q.Tools(ctx, f, wholeList))(t).Items, func(t explorer.Tool) (string, storage.Figures) { return t.Server + "/" + t.Tool, t.Figures })
		checkList(c, "session", calls, sessionOf,
			answer(q.Sessions(ctx, f, wholeList))(t).Items, func(s explorer.Session) (string, storage.Figures) { return s.ID, s.Figures })
		users := answer(q.Users(ctx, f, wholeList))(t).Items
		assert.Len(t, users, len(split(events, userOf)), "also those who called no tool")
		callers := slices.DeleteFunc(users, func(u explorer.User) bool { return u.Calls == 0 })
		checkList(c, "user", calls, userOf, callers, func(u explorer.User) (string, storage.Figures) {
			assert.Equal(t, "Name of "+u.ID, u.Name)
			return u.ID, u.Figures
		})
		checkList(c, "release", calls, func(r *event.Record) string { return r.ServerName + "@" + r.ServerVersion },
			answer(q.Releases(ctx, f, wholeList))(t).Items, func(r triage.Release) (string, storage.Figures) { return r.Server + "@" + r.Version, r.Figures })
		checkList(c, "client", calls, func(r *event.Record) string { return "=" + r.ClientName },
			answer(q.Clients(ctx, f, wholeList))(t).Items, func(client explorer.Client) (string, storage.Figures) {
				checkList(c, "client version", where(calls, func(r *event.Record) bool { return r.ClientName == client.Client }),
					func(r *event.Record) string { return r.ClientVersion },
					client.Versions, func(v explorer.ClientVersion) (string, storage.Figures) { return v.Version, v.Figures })
				return "=" + client.Client, client.Figures
			})
		c.checkErrors(q, calls)
		c.checkEvents(q, events)
	}
}

var number = regexp.MustCompile(`\d+`)

func (c recounter) checkErrors(q *explorer.Queries, calls []*event.Record) {
	t := c.t
	want := split(calls, func(r *event.Record) string {
		if !r.Failed() {
			return ""
		}
		return r.ServerName + "/" + r.ResourceName + ": " + number.ReplaceAllString(r.ErrorData().Message, "<n>")
	})
	for _, g := range answer(q.Errors(t.Context(), c.f, wholeList))(t).Items {
		if name := g.Server + "/" + g.Tool + ": " + g.Message; g.Outcome == storage.OutcomeError {
			assert.Equal(t, []int{len(want[name]), len(split(want[name], sessionOf)), len(split(want[name], userOf))},
				[]int{int(g.Count), int(g.Sessions), int(g.Users)}, name)
			delete(want, name)
		}
	}
	assert.Empty(t, want)
}

func (c recounter) checkEvents(q *explorer.Queries, events []*event.Record) {
	t, ctx := c.t, c.t.Context()
	slices.SortFunc(events, func(a, b *event.Record) int { return cmp.Or(b.Timestamp.Compare(a.Timestamp), cmp.Compare(b.ID, a.ID)) })
	if c.f.Session != "" {
		slices.Reverse(events)
	}
	n := 0
	for e, err := range q.Export(ctx, c.f) {
		require.NoError(t, err)
		if c.f.User != "" && n == len(events) {
			require.Empty(t, e.User, "a user's export ends with their events that name nobody, which checkWhoseEvents lists")
			continue
		}
		require.Less(t, n, len(events))
		require.Equal(t, string(answer(events[n].MarshalJSON())(t)), string(answer(e.MarshalJSON())(t)))
		n++
	}
	assert.Equal(t, len(events), n)

	reports := where(events, func(r *event.Record) bool { return r.ResourceName == "get_more_tools" })
	assert.EqualValues(t, len(reports), answer(q.Missing(ctx, c.f, query.Page{Limit: 1}))(t).Reports)

	want, got := map[string]int64{}, map[string]int64{}
	for _, r := range events {
		for _, redaction := range slices.Concat(r.Redactions, r.Credentials) {
			want[r.ServerName+"/"+r.ResourceName+": "+redaction]++
		}
	}
	for i, r := range answer(q.Redactions(ctx, c.f, wholeList))(t).Items {
		if got[r.Server+"/"+r.Tool+": "+r.Kind+" at "+r.Path] = r.Count; i == 0 {
			assert.Len(t, answer(q.Rows(ctx, r.Events, wholeList))(t).Items, int(r.Count))
		}
		for _, c := range r.Credentials {
			got[r.Server+"/"+r.Tool+": "+c.Name+" at "+r.Path] = c.Count
		}
	}
	assert.Equal(t, want, got)
}
