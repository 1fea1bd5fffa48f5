package agentcatconsoleexporter

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exporterhelper"

	"github.com/otelcol-agentcat/collector/exporter/agentcatconsoleexporter/internal/metadata"
)

// Config is the exporter's configuration. It has no keys.
type Config struct {
	_ struct{}
}

// NewFactory returns a factory for the agentcat_console exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, func() component.Config { return &Config{} },
		exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createLogs(ctx context.Context, set exporter.Settings, config component.Config) (exporter.Logs, error) {
	metrics, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	e := &consoleExporter{id: set.ID, metrics: metrics}
	return exporterhelper.NewLogs(ctx, set, config, e.print, exporterhelper.WithStart(e.start), exporterhelper.WithShutdown(e.shutdown))
}
