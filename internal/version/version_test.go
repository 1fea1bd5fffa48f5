package version

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMatchesTheDistribution(t *testing.T) {
	for file, want := range map[string]string{
		"builder-config.yaml": "version: ", "deploy/kubernetes.yaml": "image: otelcol-agentcat:",
		"deploy/helm/otelcol-agentcat/Chart.yaml": "version: " + Version + "\nappVersion: ",
	} {
		text, err := os.ReadFile("../../" + file)
		require.NoError(t, err)
		assert.Contains(t, string(text), want+Version+"\n", file)
	}
}
