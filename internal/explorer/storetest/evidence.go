package storetest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// checkEvidence checks that answers claim no more than the calls show, and leave nothing out without a word.
func checkEvidence(t *testing.T, open Opener) {
	for name, check := range map[string]func(*testing.T, storage.Store){
		"rates": checkRates, "sessions": checkSessions, "users": checkUsers, "unused": checkUnused, "listed": checkListed,
		"own arguments": checkOwnArguments, "reports": checkReports,
	} {
		runParallel(t, name, func(t *testing.T) { check(t, open(t)) })
	}
}

// inPagesOfOne returns a list's items by following its cursors.
func inPagesOfOne[T any](
	t *testing.T, p query.Page, list func(query.Page) (query.List[T], error), text func(*T) string,
) (all []string) {
	t.Helper()
	p.Limit = 1
	for item, err := range query.All(p, list) {
		require.NoError(t, err)
		all = append(all, text(item))
	}
	return all
}

func checkRates(t *testing.T, store storage.Store) {
	s, q, ctx := newScript("orders"), queries(store), t.Context()
	s.calls(3, "find", func(_ int, r record) { r.fails("timed out").takes(5000) })
	s.now = s.now.Add(time.Hour)
	s.calls(7, "find", nil)
	Deliver(t, store, s.records)

	for _, f := range []query.Filter{{}, {Query: "timed out"}, {MinMS: 1000}} {
		group := answer(q.Errors(ctx, f, wholeList))(t).Items[0]
		assert.Equal(t, []int64{3, 10}, []int64{group.Count, group.ToolCalls}, f.Values())
		series := answer(q.Series(ctx, group.Events))(t)
		assert.True(t, series.To.After(s.now), "the chart goes on after the last failure")
		assert.Zero(t, series.Points[len(series.Points)-1].Errors)
	}
}

func checkSessions(t *testing.T, store storage.Store) {
	s, q, ctx := newScript("orders"), queries(store), t.Context()
	s.session = "parallel"
	s.call("slow", `{}`).takes(8000)
	s.call("quick", `{}`)
	s.session = "one"
	s.call("slow", `{}`).takes(5000)
	s.session = "read"
	s.add("mcp:resources/read", "file:///a").fails("no such file")
	s.session = "report"
	s.call(storage.ReportTool, `{}`).takes(0).because("Need refunds")
	s.session = "idle"
	s.add("mcp:initialize", "")
	Deliver(t, store, s.records)

	list := func(f query.Filter, sort string) []string {
		sessions := func(p query.Page) (query.List[explorer.Session], error) { return q.Sessions(ctx, f, p) }
		return inPagesOfOne(t, query.Page{Sort: sort}, sessions, func(s *explorer.Session) string {
			return fmt.Sprintf("%s %s %d %s", s.ID, s.EndedAt.Sub(s.StartedAt), s.TotalFailures, s.Intent)
		})
	}
	report, read, one, parallel := "report 0s 0 Need refunds", "read 0s 1 ", "one 5s 0 ", "parallel 8s 0 "
	assert.Equal(t, []string{report, read, one, parallel}, list(everything, ""))
	assert.Equal(t, []string{parallel, one, report, read}, list(everything, "calls"))
	assert.Equal(t, []string{one, parallel}, list(query.Filter{Class: "call"}, ""))
	assert.Equal(t, []string{read}, list(query.Filter{Outcome: query.AnyFailure}, ""))
}

func checkUsers(t *testing.T, store storage.Store) {
	s, q, ctx := newScript("orders"), queries(store), t.Context()
	by := func(r record, id, name string) { r.IdentifyActorGivenID, r.IdentifyActorName = id, name }
	by(s.call("find", `{}`), "u-1", "Dana Élan")
	by(s.add("mcp:resources/read", "a"), "u-1", "Dana Élan")
	for _, id := range []string{"u-2", "u-2", "u-2", "u-3"} {
		by(s.add("mcp:resources/read", "a"), id, "Reader "+id)
	}
	Deliver(t, store, s.records)

	list := func(name string) []string {
		users := func(p query.Page) (query.List[explorer.User], error) { return q.Users(ctx, everything, p) }
		return inPagesOfOne(t, query.Page{Name: name}, users, func(u *explorer.User) string { return fmt.Sprint(u.Name, " ", u.Calls) })
	}
	assert.Equal(t, []string{"Dana Élan 1", "Reader u-2 0", "Reader u-3 0"}, list(""))
	assert.Equal(t, []string{"Dana Élan 1"}, list(" éla"))
	assert.Equal(t, []string{"Dana Élan 1"}, list("U-1"))
	assert.Equal(t, []string{"Reader u-2 0", "Reader u-3 0"}, list("reader"))
}

func checkUnused(t *testing.T, store storage.Store) {
	idle, busy, q, ctx := newScript("idle"), newScript("busy"), queries(store), t.Context()
	idle.describe("find")
	busy.describe("find", "old", "older")
	busy.calls(40, "find", nil)
	Deliver(t, store, append(idle.records, busy.records...))

	set := answer(q.Toolset(ctx, everything, query.Page{Unused: true}))(t)
	require.Len(t, set.Items, 2)
	assert.Equal(t, []string{"old", "older"}, []string{set.Items[0].Tool, set.Items[1].Tool})
	assert.Equal(t, []explorer.ListingCost{
		{Server: "busy", Tools: 3, Tokens: 300, UnusedTools: 2, UnusedTokens: 200}, {Server: "idle", Tools: 1, Tokens: 100},
	}, set.Listings)

	unused := func(f query.Filter, server, tool string) bool {
		return answer(q.Tool(ctx, f, storage.ToolName{Server: server, Tool: tool}))(t).Unused
	}
	assert.True(t, unused(everything, "busy", "old"))
	assert.False(t, unused(everything, "idle", "find"), "its server has had no call")
	assert.False(t, unused(query.Filter{Client: "other"}, "busy", "find"), "another client calls it")
}

func checkListed(t *testing.T, store storage.Store) {
	cut, fleet, released := newScript("cut"), newScript("fleet"), newScript("released")
	cut.add("mcp:tools/list", "").Response = []byte(`{"tools":[{"name":"a"},"[MaxProperties ~]"]}`)
	cut.call("b", `{}`).fails("bad input")
	fleet.describe("a")
	fleet.call("a", `{}`)
	fleet.describe("b")
	fleet.call("c", `{}`)
	fleet.call("guess", `{}`).fails("unknown tool")
	released.describe("a")
	released.call("a", `{}`)
	released.version = "2.0"
	released.describe("b")
	for _, s := range []*script{cut, fleet, released} {
		Deliver(t, store, s.records)
	}

	states := map[string][]string{}
	for _, tool := range answer(queries(store).Tools(t.Context(), everything, wholeList))(t).Items {
		state := "not known"
		if tool.Listed {
			state = "listed"
		} else if tool.Unlisted {
			state = "not listed"
		}
		states[state] = append(states[state], tool.Server+"/"+tool.Tool)
	}
	assert.ElementsMatch(t, strings.Fields("cut/a fleet/b released/b"), states["listed"])
	assert.ElementsMatch(t, strings.Fields("cut/b fleet/a fleet/c"), states["not known"])
	assert.ElementsMatch(t, strings.Fields("fleet/guess released/a"), states["not listed"])
}

func checkOwnArguments(t *testing.T, store storage.Store) {
	s, q, ctx := newScript("desk"), queries(store), t.Context()
	var want []string
	for _, name := range []string{"agent_id", "context", "session_id"} {
		for _, value := range []string{"ann", "ben", "cleo"} {
			want = append(want, fmt.Sprintf(`{"ticket":7,%q:%q}`, name, value))
			r := s.call("own_"+name, want[len(want)-1])
			r.UserIntent, r.Tags = "", nil
		}
	}
	Deliver(t, store, s.records)

	var shown []string
	for _, step := range answer(q.Replay(ctx, s.session, "", wholeList))(t).Steps.Items {
		shown = append(shown, string(step.Arguments))
	}
	assert.Equal(t, want, shown)
	assert.Empty(t, answer(q.Rows(ctx, query.Filter{Only: query.OnlyLoops}, wholeList))(t).Items)
	assert.Len(t, answer(q.Rows(ctx, query.Filter{Query: "cleo"}, wholeList))(t).Items, 3)
}

func checkReports(t *testing.T, store storage.Store) {
	s, q := newScript("orders"), queries(store)
	for i, sentence := range []string{"need refunds", "Need labels", " Need  refunds. ", "Need refunds", "Need invoices", "Need labels"} {
		s.session = fmt.Sprint("ses_", i%3)
		s.call(storage.ReportTool, `{}`).because(sentence)
	}
	Deliver(t, store, s.records)

	reports := func(p query.Page) (query.List[explorer.ToolRequest], error) {
		missing, err := q.Missing(t.Context(), everything, p)
		assert.EqualValues(t, 6, missing.Reports)
		return missing.List, err
	}
	assert.Equal(t, []string{"Need refunds 3 2", "Need labels 2 2", "Need invoices 1 1"},
		inPagesOfOne(t, query.Page{}, reports, func(r *explorer.ToolRequest) string { return fmt.Sprint(r.Intent, " ", r.Count, r.Sessions) }))
}
