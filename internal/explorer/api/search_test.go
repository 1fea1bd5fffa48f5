package api

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

func TestAFoundEventHasItsMatches(t *testing.T) {
	store := holding(t, `{"id":"evt_1","event_type":"mcp:tools/call","timestamp":"2026-03-02T09:00:00Z","matches":"the sender's own",
		"response":{"content":[{"type":"text","text":"Two Espressos"}]}}`)
	items := rawjson.Objects(rawjson.Get(get(t, store, "events?q=espres"), "items"))
	require.Len(t, items, 1)
	assert.JSONEq(t, `[{"field":"result","before":"Two ","text":"Espres","after":"sos"}]`, string(items[0].Get("matches")))
}
