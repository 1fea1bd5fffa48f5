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
