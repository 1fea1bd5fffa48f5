package e2e

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

func TestShutdownDelayHoldsUpNeitherAReloadNorAFailedStart(t *testing.T) {
	t.Parallel()
	const delayed = "Serving on until"
	setup := harness.Setup{YAML: `
receivers:
  agentcat:
    shutdown_delay: 1h
    events: {endpoint: "localhost:0"}
    gateway: {endpoint: "localhost:0", servers: [{name: s, upstream: {endpoint: "http://127.0.0.1:1"}}]}
exporters: {nop: }
service: {pipelines: {logs: {receivers: [agentcat], exporters: [nop]}}}`}
	collector := harness.Start(t, setup)
	reload(t, collector)
	assert.NotContains(t, collector.Output(), delayed)

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = taken.Close() }()
	setup.Overrides = "receivers::agentcat::gateway::endpoint: " + taken.Addr().String()
	_, err = setup.Command(t).Start()
	require.ErrorContains(t, err, "stop the program that uses this port")
	assert.NotContains(t, err.Error(), delayed)
}
