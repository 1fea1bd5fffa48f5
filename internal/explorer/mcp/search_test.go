package mcp

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
)

func TestSearchShowsWhereItFoundACall(t *testing.T) {
	r := callTo("shop", "brew", 1)
	r.Response = []byte(`{"content":[{"type":"text","text":"Two Espressos"}]}`)
	found := connect(t, "", []*event.Record{r, callTo("shop", "brew", 2)}).ask("search_events", `{"q":"espres"}`).Objects("result")
	require.Len(t, found, 1)
	assert.JSONEq(t, `[{"field":"result","text":"Two Espressos"}]`, string(found[0].Get("matches")))
}
