package agentcatexplorerexporter

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/exporter"

	"github.com/otelcol-agentcat/collector/exporter/agentcatexplorerexporter/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/delivery"
)

// NewFactory returns a factory for the agentcat_explorer exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, createDefaultConfig, exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	server := confighttp.NewDefaultServerConfig()
	server.NetAddr.Endpoint = "localhost:4332"
	// An export or an erasure may take minutes. Queries and downloads have limits of their own.
	server.WriteTimeout = 0
	server.MaxRequestBodySize = 1 << 20
	return &Config{
		ServerConfig: server,
		Retention:    30 * 24 * time.Hour,
		Notify:       NotifyConfig{Interval: time.Minute},
		SQLite:       SQLiteConfig{Directory: "agentcat-data", MaxSize: 5 << 30},
		ClickHouse:   configoptional.Default(NewDefaultClickHouseConfig()),
		QueueConfig:  metadata.NewDefaultSendingQueueConfig(),
		RetryConfig:  delivery.DefaultRetryConfig(),
	}
}

func createLogs(_ context.Context, set exporter.Settings, config component.Config) (exporter.Logs, error) {
	return newExporter(set, config.(*Config))
}
