package mcpspanconnector

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

func TestConfig(t *testing.T) {
	cfg := NewFactory().CreateDefaultConfig()
	require.Equal(t, &Config{}, cfg)
	require.NoError(t, confmap.NewFromStringMap(map[string]any{"capture_payloads": true, "project_id": "proj_1"}).Unmarshal(cfg))
	require.Equal(t, &Config{CapturePayloads: true, ProjectID: "proj_1"}, cfg)
	require.ErrorContains(t, confmap.NewFromStringMap(map[string]any{"capture_payload": true}).Unmarshal(cfg), "capture_payload")
}
