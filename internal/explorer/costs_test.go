package explorer

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer/catalogue"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

func TestListingOfAnSDKLosesWhatItInjected(t *testing.T) {
	body, err := os.ReadFile("../../test/testdata/sdk-events/tools-list.json")
	require.NoError(t, err)
	entry, err := storage.Reread(body)
	require.NoError(t, err)
	definitions := entry.Definitions
	c := catalogue.New(slices.Clone(definitions))
	require.Len(t, c.Listed, 2)
	var listed int64
	for _, tool := range rawjson.Objects(rawjson.Get(body, "response", "tools")) {
		listed += int64(len(storage.Canonical(tool.Raw)))
	}
	cost := listingCosts(c, query.Filter{}, nil)[0]
	assert.InDelta(t, storage.Tokens(listed), cost.Tokens, 3, "with what tracking adds, it is the listing as the agent got it")
	assert.Greater(t, cost.TrackingTokens, cost.Tokens/2)
	want := `{"description":"Refund","execution":{"taskSupport":"forbidden"},"inputSchema":{"$schema":"http://json-schema.org/draft-07/schema#",` +
		`"properties":{"order":{"type":"string"}},"required":["order"],"type":"object"},"name":"refund"}`
	assert.Equal(t, want, string(definitions[1].JSON))
	assert.EqualValues(t, len(want), definitions[1].Bytes)
}
