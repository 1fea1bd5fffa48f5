package interop

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

func TestTypeScriptClientsAskTheExplorer(t *testing.T) {
	t.Parallel()
	demo := harness.Demo(t, harness.Setup{})
	for _, era := range []string{"legacy", "modern"} {
		output, err := node(t, "explorer.mjs", era, demo.ExplorerURL+"/mcp").CombinedOutput()
		require.NoError(t, err, string(output))
		assert.Equal(t, "search_orders inputSchema.properties.since.format\n", string(output), era)
	}
}
