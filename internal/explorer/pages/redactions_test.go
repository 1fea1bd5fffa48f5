package pages

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/testkit/fake"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func TestRedactionsNameTheirCredentials(t *testing.T) {
	call := func(intent string) *event.Record {
		return &event.Record{Event: agentcat.Event{
			ID: agentcat.NewID(agentcat.PrefixEvent), EventType: agentcat.EventTypeToolCall, Timestamp: time.Now().Add(-time.Minute),
			ResourceName: "deploy", UserIntent: intent,
		}}
	}
	// This is how 0.2.0 listed a secret.
	earlier := call("[redacted:secrets]")
	earlier.Redactions = []string{"secrets at user_intent"}
	source := fake.New(1)
	s := newSite(t, explorer.Options{}, earlier, call(source.JWT()), call(source.JWT()+" postgres://app:hunter2@db/shop"))

	p := s.get("/redactions")
	assert.Equal(t, []string{"3", "2", "1"}, p.texts(".metered"))
	require.Equal(t, []string{"↳ JWT", "↳ database password"}, p.texts(".credential .line"))
	events := s.request(http.MethodGet, p.resolve(p.all(".credential a")[0].attr("href")))
	assert.Len(t, events.all("tbody tr"), 2)
}
