package storetest

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

func jsonOf[T any](t *testing.T, value T) string { return string(answer(json.Marshal(value))(t)) }

func checkEmpty(t *testing.T, store storage.Store) {
	q, ctx := queries(store), t.Context()
	assert.Empty(t, q.Status(ctx).Problem)
	assert.Zero(t, q.Status(ctx).Events)
	assert.Zero(t, answer(q.Overview(ctx, everything))(t))
	assert.Empty(t, answer(q.Series(ctx, everything))(t).Points)
	assert.Equal(t, `{"items":[]}`, jsonOf(t, answer(q.Findings(ctx, everything, wholeList))(t)))
	assert.Equal(t, `{"items":[]}`, jsonOf(t, answer(q.Sessions(ctx, everything, wholeList))(t)))
	assert.Equal(t, `{"items":[]}`, jsonOf(t, answer(q.Events(ctx, everything, wholeList))(t)))
	assert.Equal(t, `{"items":[],"unknown_tools":[]}`, jsonOf(t, answer(q.Missing(ctx, everything, wholeList))(t)))
	assert.Zero(t, answer(q.DeleteUser(ctx, "nobody"))(t))
	_, err := q.Event(ctx, "evt_absent")
	require.ErrorIs(t, err, query.ErrNotFound)
	_, err = q.Replay(ctx, "ses_absent", "", wholeList)
	require.ErrorIs(t, err, query.ErrNotFound)
	_, err = q.Tool(ctx, everything, storage.ToolName{Server: "a", Tool: "b"})
	require.ErrorIs(t, err, query.ErrNotFound)
}

func checkReplay(t *testing.T, store storage.Store) {
	s := newScript("orders")
	failed := s.call("find", `{"day":"today","context":"a"}`).fails("bad day").because("Finding the order")
	failed.ClientName, failed.IdentifyActorGivenID, failed.IdentifyActorName = "cursor", "u-1", "Dana"
	s.call("find", `{"day":"monday"}`).tagged(event.TagAgentID, "helper")
	s.call("find", `{"day":"2026-03-02","context":"b"}`)
	s.server = "wiki"
	s.call("read", `{"a":1,"b":2}`)
	s.call("read", `{"b":2,"a":1}`)
	s.call("pay", `{}`).partOf("rounds").tagged(event.TagMRTR, "input_required")
	s.call("pay", `{}`).partOf("rounds").tagged(event.TagMRTR, "continuation")
	task := s.call("export", `{}`).creates("task")
	s.outcome("task", event.TaskCompleted).takes(9000).SessionID = s.session
	s.call(storage.ReportTool, `{}`)
	Deliver(t, store, s.records)

	q := queries(store)
	replay := answer(q.Replay(t.Context(), s.session, "", wholeList))(t)
	var marks []string
	for _, step := range replay.Steps.Items {
		marks = append(marks, fmt.Sprintf("%d %s repeat %d/%d round %d/%d retry %q", step.Number, step.Tool, step.Repeat, step.Repeats, step.RoundNumber, step.Rounds, step.RetryOf))
	}
	require.Equal(t, []string{
		`1 find repeat 0/0 round 0/0 retry ""`, `2 find repeat 0/0 round 0/0 retry ""`, `3 find repeat 0/0 round 0/0 retry "` + failed.ID + `"`,
		`4 read repeat 1/2 round 0/0 retry ""`, `5 read repeat 2/2 round 0/0 retry ""`,
		`6 pay repeat 0/0 round 1/2 retry ""`, `7 pay repeat 0/0 round 2/2 retry ""`,
		`8 export repeat 0/0 round 0/0 retry ""`, `9 get_more_tools repeat 0/0 round 0/0 retry ""`,
	}, marks)
	assert.Equal(t, `[{"path":"day","before":"today","after":"2026-03-02"}]`, jsonOf(t, replay.Steps.Items[2].Changes))
	assert.Equal(t, `{"day":"today"}`, string(replay.Steps.Items[0].Arguments))
	assert.InDelta(t, 9000, *replay.Steps.Items[7].TaskOutcome.DurationMS, 0)
	assert.Equal(t, []string{"helper"}, replay.Agents)

	session := replay.Session
	session.Figures = storage.Figures{}
	assert.Equal(t, explorer.Session{
		ID: s.session, TotalCalls: 8, TotalFailures: 1, Reports: 1, StartedAt: failed.Timestamp, EndedAt: s.now.Add(8 * time.Second),
		Client: "cursor", UserID: "u-1", UserName: "Dana", Servers: []string{"orders", "wiki"}, Intent: "Finding the order",
	}, session)
	assert.Equal(t, 7, answer(q.Replay(t.Context(), s.session, task.ID, query.Page{Limit: 3}))(t).Steps.Items[0].Number)
}

// checkTasks has outcomes come before and after their creation, from several replicas.
func checkTasks(t *testing.T, store storage.Store) {
	s, q, ctx := newScript("billing"), queries(store), t.Context()
	s.call("export", `{"n":1}`).creates("first")
	s.outcome("first", event.TaskFailed)
	s.outcome("first", event.TaskFailed).fails("sheet 3 is full")
	s.call("export", `{"n":2}`).creates("second")
	s.outcome("second", event.TaskFailed)
	s.call("export", `{"n":3}`).creates("unfinished")
	for _, i := range []int{0, 4, 2, 5, 3, 1} {
		write(t, store, s.records[i:i+1])
	}
	tool := answer(q.Tools(ctx, everything, wholeList))(t).Items[0]
	assert.Equal(t, []int64{3, 0, 2}, []int64{tool.Calls, tool.Errors, tool.FailedTasks})
	var messages []string
	for _, g := range answer(q.Errors(ctx, everything, wholeList))(t).Items {
		messages = append(messages, fmt.Sprint(g.Tool, " ", g.Outcome, " ", g.Count, ": ", g.Message))
		assert.Len(t, answer(q.Rows(ctx, g.Events, wholeList))(t).Items, 1)
	}
	assert.ElementsMatch(t, []string{"export failed_task 1: sheet <n> is full", "export failed_task 1: The task failed"}, messages)
	steps := answer(q.Replay(ctx, s.session, "", wholeList))(t).Steps.Items
	require.Len(t, steps, 3)
	assert.Equal(t, "sheet 3 is full", steps[0].TaskOutcome.Message)
	assert.False(t, steps[0].Record.Failed(), "is_error stays as the server said")
	assert.Nil(t, steps[2].TaskOutcome)
}

func checkTool(t *testing.T, store storage.Store) {
	s, q, ctx := newScript("orders"), queries(store), t.Context()
	s.describe("find:Finds one", "read")
	for i := range 4 {
		if s.session = fmt.Sprint("ses_", i); i == 2 {
			s.version = "1.1"
			s.describe("find:Finds many", "read")
		}
		if i > 0 {
			s.call("login", `{}`)
		}
		s.call("find", `{}`).because([]string{"Checking", "Refunding"}[min(i, 1)]).takes(float64(1 + 300*i))
		s.call("read", `{}`)
	}
	s.describe("find:Finds many", "read")
	Deliver(t, store, s.records)

	name := storage.ToolName{Server: "orders", Tool: "find"}
	detail := answer(q.Tool(ctx, everything, name))(t)
	assert.Equal(t, []int64{4, 350, 100}, []int64{detail.Calls, detail.DefinitionBytes, detail.DefinitionTokens})
	assert.True(t, detail.Listed)
	assert.Equal(t, `[{"server":"orders","tool":"login","calls":3},{"server":"","tool":"","calls":1}]`, jsonOf(t, detail.Before))
	assert.Equal(t, `[{"server":"orders","tool":"read","calls":4}]`, jsonOf(t, detail.After))
	require.Len(t, detail.Intents, 2)
	assert.Equal(t, "Refunding 3", fmt.Sprint(detail.Intents[0].Text, " ", detail.Intents[0].Calls))
	require.Len(t, detail.Definitions, 2)
	assert.Equal(t, `[{"path":"description","before":"Finds one","after":"Finds many"}]`, jsonOf(t, detail.Definitions[0].Changes))

	var total int64
	for _, bar := range detail.Latency {
		total += bar.Calls
		assert.Len(t, answer(q.Rows(ctx, query.Filter{Tool: "find", MinMS: bar.FromMS, MaxMS: bar.ToMS}, wholeList))(t).Items, int(bar.Calls))
	}
	assert.EqualValues(t, 4, total)

	var marks []string
	for _, mark := range answer(q.Series(ctx, query.Filter{Server: "orders", Tool: "find"}))(t).Marks {
		marks = append(marks, mark.Version+mark.Tool)
	}
	assert.Equal(t, []string{"1.1find", "1.1"}, marks)
	release := answer(q.Releases(ctx, query.Filter{Tool: "find"}, wholeList))(t).Items[0]
	assert.Equal(t, []string{"1.1", "1.0", "changed", "unknown"}, []string{release.Version, release.PreviousVersion, release.Tools[0].Definition, string(release.Tools[0].Failures)})
}

func checkMissing(t *testing.T, store storage.Store) {
	s := newScript("orders")
	var before []string
	for i := range 7 {
		before = append(before, s.call("find_order", fmt.Sprintf(`{"n":%d}`, i)).ID)
	}
	s.call(storage.ReportTool, `{}`).because("Need to change an address")
	s.call("orders_find_order", `{}`).because("Trying").fails(`unknown tool "orders_find_order"`)
	s.call("teleport", `{}`).fails("Tool 'teleport' not found")
	Deliver(t, store, s.records)

	missing := answer(queries(store).Missing(t.Context(), everything, wholeList))(t)
	require.Len(t, missing.Items, 1)
	assert.Equal(t, "Need to change an address", missing.Items[0].Intent)
	assert.Equal(t, before[2:], ids(missing.Items[0].Before))
	nearest := map[string]string{}
	for _, u := range missing.UnknownTools {
		nearest[u.Tool] = u.Nearest
		assert.Len(t, u.Examples, 1)
	}
	assert.Equal(t, map[string]string{"orders_find_order": "find_order", "teleport": ""}, nearest)
}
