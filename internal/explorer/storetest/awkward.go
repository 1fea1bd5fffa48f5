package storetest

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// checkHostileText puts what could end a string or a statement into every field, and finds each by itself.
func checkHostileText(t *testing.T, store storage.Store) {
	texts := []string{`'); DROP TABLE events; --`, `"\`, "a\x00b", "tab\tline\nend", `{x:String} ? $1 \N %_`, `<script>alert(1)</script>`, `['a']`, "😀/../"}
	s, q, ctx := newScript("x"), queries(store), t.Context()
	for _, text := range texts {
		s.server, s.version, s.session = text, text, text
		r := s.call(text, `{"a":`+string(rawjson.Quote(text))+`}`).because(text).fails(text).tagged(text, text).partOf(text)
		r.ID, r.ClientName, r.ClientVersion, r.IdentifyActorGivenID, r.IdentifyActorName = text, text, text, text, text
	}
	Deliver(t, store, s.records)
	for i, text := range texts {
		f := query.Filter{Server: text, ServerVersion: text, Tool: text, Client: text, ClientVersion: text, User: text, Session: text, Tags: map[string]string{text: text}}
		assert.Equal(t, []string{text}, ids(answer(q.Rows(ctx, f, wholeList))(t).Items))
		e := answer(q.Event(ctx, text))(t)
		for _, field := range []string{e.Intent, e.Message, e.UserName, e.CallID, e.Record.UserIntent} {
			assert.Equal(t, text, field)
		}
		assert.EqualValues(t, 1, answer(q.Tool(ctx, everything, storage.ToolName{Server: text, Tool: text}))(t).Errors)
		assert.Len(t, answer(q.Replay(ctx, text, "", wholeList))(t).Steps.Items, 1)
		if i < 3 {
			assert.EqualValues(t, 1, answer(q.DeleteUser(ctx, text))(t))
		}
	}
	assert.EqualValues(t, len(texts)-3, q.Status(ctx).Events)
}

// checkOneInstant has only IDs to order events by, as with a sender that counts in seconds.
func checkOneInstant(t *testing.T, store storage.Store) {
	s, q, ctx := newScript("orders"), queries(store), t.Context()
	s.calls(300, "get", func(i int, r record) { r.ID, r.Timestamp = fmt.Sprint("evt_", i*7919%300), Start })
	Deliver(t, store, s.records)
	pagesOf(t, "rows", query.Page{}, func(p query.Page) (query.List[storage.Row], error) { return q.Rows(ctx, everything, p) })
	pagesOf(t, "sessions", query.Page{}, func(p query.Page) (query.List[explorer.Session], error) { return q.Sessions(ctx, everything, p) })
	assert.Equal(t, []string{"evt_99", "evt_98"}, ids(answer(q.Rows(ctx, everything, query.Page{Limit: 2}))(t).Items))
}

func checkWrongClock(t *testing.T, store storage.Store) {
	s, q, ctx := newScript("orders"), queries(store), t.Context()
	s.call("get", `{}`).Timestamp = Now.AddDate(1, 0, 0)
	write(t, store, s.records)
	assert.EqualValues(t, 1, answer(q.Series(ctx, everything))(t).Points[0].Calls, "with nothing else, the chart shows it")

	s.calls(120, "get", nil)
	write(t, store, s.records)
	assert.EqualValues(t, 121, answer(q.Overview(ctx, everything))(t).Calls)
	series := answer(q.Series(ctx, everything))(t)
	assert.Equal(t, []int64{60, 1}, []int64{series.StepSeconds, series.Future})

	widest := query.Filter{From: time.Date(1, 1, 2, 0, 0, 0, 0, time.UTC), To: time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)}
	assert.EqualValues(t, 121, answer(q.Overview(ctx, widest))(t).Calls)
	points := answer(q.Series(ctx, widest))(t).Points
	require.LessOrEqual(t, len(points), 100)
	var calls int64
	for _, p := range points {
		calls += p.Calls
	}
	assert.EqualValues(t, 121, calls)
}
