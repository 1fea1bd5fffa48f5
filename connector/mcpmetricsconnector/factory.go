package mcpmetricsconnector

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"

	"github.com/otelcol-agentcat/collector/connector/mcpmetricsconnector/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/lograte"
)

// NewFactory returns a factory for the mcp_metrics connector.
func NewFactory() connector.Factory {
	return connector.NewFactory(metadata.Type, createDefaultConfig,
		connector.WithLogsToMetrics(createLogsToMetrics, metadata.LogsToMetricsStability))
}

func createDefaultConfig() component.Config {
	const ms, s = time.Millisecond, time.Second
	return &Config{
		ScrapeInterval: 30 * s,
		FlushInterval:  5 * s,
		IdleTimeout:    time.Hour,
		// The bounds that OpenTelemetry's conventions advise for mcp.server.operation.duration.
		Buckets: []time.Duration{
			10 * ms, 20 * ms, 50 * ms, 100 * ms, 200 * ms, 500 * ms, s, 2 * s, 5 * s, 10 * s, 30 * s, 60 * s, 120 * s, 300 * s,
		},
		Limits: Limits{Servers: 100, Tools: 500, Clients: 30, Versions: 20, Series: 1000},
	}
}

func createLogsToMetrics(_ context.Context, set connector.Settings, cfg component.Config, next consumer.Metrics) (connector.Logs, error) {
	return &logsToMetrics{
		cfg: cfg.(*Config), conventions: eventlog.ConventionsFromEnv(), next: next, logger: lograte.Limit(set.Logger),
		servers: map[string]*server{},
	}, nil
}
