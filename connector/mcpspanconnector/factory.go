package mcpspanconnector

import (
	"context"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"

	"github.com/otelcol-agentcat/collector/connector/mcpspanconnector/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/eventbuffer"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/lograte"
)

// NewFactory returns a factory for the mcp_span connector.
func NewFactory() connector.Factory {
	return connector.NewFactory(metadata.Type, func() component.Config { return &Config{} },
		connector.WithLogsToTraces(createLogsToTraces, metadata.LogsToTracesStability),
		connector.WithTracesToLogs(createTracesToLogs, metadata.TracesToLogsStability))
}

func createLogsToTraces(_ context.Context, set connector.Settings, cfg component.Config, next consumer.Traces) (connector.Logs, error) {
	telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	queue := &spanQueue{next: next, telemetry: telemetry, logger: lograte.Limit(set.Logger)}
	queue.buffer = eventbuffer.New(maxQueueBytes, queue.deliver)
	return &logsToTraces{spanQueue: queue, capturePayloads: cfg.(*Config).CapturePayloads, conventions: eventlog.ConventionsFromEnv()}, nil
}

func createTracesToLogs(_ context.Context, set connector.Settings, cfg component.Config, next consumer.Logs) (connector.Traces, error) {
	telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	return &tracesToLogs{next: next, telemetry: telemetry, projectID: strings.TrimSpace(cfg.(*Config).ProjectID)}, nil
}
