package pages

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func TestASearchThatRunsOutOfTimeGoesOnToItsMatch(t *testing.T) {
	now := time.Now()
	var records []*event.Record
	for i, text := range []string{"Tea", "Two <i>Espressos</i>"} {
		records = append(records, &event.Record{Event: agentcat.Event{
			ID: fmt.Sprint("evt_", i), EventType: agentcat.EventTypeToolCall, Timestamp: now.Add(-time.Duration(i+1) * time.Hour),
			Response: fmt.Appendf(nil, `{"content":[{"type":"text","text":%q}]}`, text),
		}})
	}
	var readings atomic.Int64
	slowClock := func() time.Time { return now.Add(time.Duration(readings.Add(1)) * time.Minute) }

	first := newSite(t, explorer.Options{Now: slowClock}, records...).get("/events?q=espres")
	assert.Contains(t, first.text(), "The search is not finished. It got back to")
	assert.NotContains(t, first.text(), "Nothing matches")
	rest := first.click("Search on")
	assert.Regexp(t, `result Two <i> ?Espres ?sos</i>`, rest.text())
	assert.Empty(t, rest.all("i"))
}

func TestFiguresUnderASearchThatRunsOutOfTimeSayWhatTheyCount(t *testing.T) {
	now := time.Now()
	var records []*event.Record
	for i, tool := range []string{"brew", "grind"} {
		records = append(records, &event.Record{Event: agentcat.Event{
			ID: fmt.Sprint("evt_", i), EventType: agentcat.EventTypeToolCall, Timestamp: now.Add(-time.Duration(i+1) * time.Hour),
			ResourceName: tool, UserIntent: "Two espressos",
		}})
	}
	var readings atomic.Int64
	slowClock := func() time.Time { return now.Add(time.Duration(readings.Add(1)) * time.Minute) }
	site := newSite(t, explorer.Options{Now: slowClock}, records...)

	const notice = "The search is not finished. This page has only the calls since"
	for _, path := range []string{"/", "/sessions", "/errors", "/missing", "/clients", "/users", "/releases", "/redactions"} {
		assert.Contains(t, site.get(path+"?q=espres&range=7d").text(), notice, path)
	}
	first := site.get("/tools?q=espres")
	assert.Contains(t, first.text(), notice)
	assert.Len(t, first.all("tbody"), 1)
	assert.Regexp(t, `Tools.*brew mcp-server 1 `, first.text())
	assert.NotRegexp(t, `grind mcp-server 1 `, first.text())
	rest := first.click("Search earlier calls")
	assert.NotContains(t, rest.text(), notice)
	assert.Regexp(t, `grind mcp-server 1 `, rest.text())
	assert.NotContains(t, site.get("/tools/mcp-server/grind?q=espres").text(), notice, "other tools' calls are not searched")
}
