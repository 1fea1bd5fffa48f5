package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

func TestAFoundEventHasItsMatches(t *testing.T) {
	store := holding(t, `{"id":"evt_1","event_type":"mcp:tools/call","timestamp":"2026-03-02T09:00:00Z","matches":"the sender's own",
		"response":{"content":[{"type":"text","text":"Two Espressos"}]}}`)
	items := rawjson.Objects(rawjson.Get(get(t, store, "events?q=espres"), "items"))
	require.Len(t, items, 1)
	assert.JSONEq(t, `[{"field":"result","before":"Two ","text":"Espres","after":"sos"}]`, string(items[0].Get("matches")))
}

func TestFiguresUnderASearchThatRunsOutOfTimeSayHowFarItGot(t *testing.T) {
	const call = `{"id":"evt_%d","event_type":"mcp:tools/call","timestamp":"2026-03-02T0%[1]d:00:00Z","user_intent":"Two espressos"}`
	store, clock := holding(t, fmt.Sprintf(call, 1), fmt.Sprintf(call, 5), fmt.Sprintf(call, 9)), time.Now()
	hurried := New(explorer.New(store, explorer.Options{Now: func() time.Time {
		clock = clock.Add(time.Minute)
		return clock
	}}))
	var reached []string
	for to := ""; len(reached) == 0 || to != ""; reached = append(reached, to) {
		w := httptest.NewRecorder()
		hurried.ServeHTTP(w, httptest.NewRequest(http.MethodGet, Prefix+"overview?q=espres&to="+to, nil))
		overview, _ := rawjson.ParseObject(w.Body.Bytes())
		require.Equal(t, "1", string(overview.Get("calls")), w.Body)
		to = overview.String("searched_to")
	}
	assert.Equal(t, []string{"2026-03-02T08:59:00Z", "2026-03-02T04:59:00Z", ""}, reached)

	whole, _ := rawjson.ParseObject(get(t, store, "overview?q=espres&from=2026-03-02T04:00:00Z&to=2026-03-02T10:00:00Z"))
	assert.Equal(t, []string{"2", "1", ""}, []string{
		string(whole.Get("calls")), string(whole.Object("previous").Get("calls")), whole.String("searched_to"),
	})
}
