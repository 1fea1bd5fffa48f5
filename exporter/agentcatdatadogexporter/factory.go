package agentcatdatadogexporter

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"

	"github.com/otelcol-agentcat/collector/exporter/agentcatdatadogexporter/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
)

// NewFactory returns a factory for the agentcat_datadog exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, createDefaultConfig, exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{
		ClientConfig: delivery.DefaultClientConfig(delivery.VendorConcurrency),
		QueueConfig:  metadata.NewDefaultSendingQueueConfig(),
		RetryConfig:  delivery.DefaultRetryConfig(),
	}
}

func createLogs(_ context.Context, set exporter.Settings, config component.Config) (exporter.Logs, error) {
	cfg := config.(*Config)
	// The collector gave itself this name at start.
	instanceID := eventlog.Text(set.Resource.Attributes(), "service.instance.id")
	return delivery.NewExporter(set, delivery.Options{
		Client:      cfg.ClientConfig,
		Queue:       cfg.QueueConfig,
		Retry:       cfg.RetryConfig,
		Concurrency: delivery.VendorConcurrency,
		SideOutput:  true,
		Connect:     func(link delivery.Link) (delivery.Destination, error) { return newDatadog(cfg, link, instanceID) },
	})
}
