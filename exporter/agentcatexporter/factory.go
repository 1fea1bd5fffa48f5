package agentcatexporter

import (
	"context"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/exporter"

	"github.com/otelcol-agentcat/collector/exporter/agentcatexporter/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/loopguard"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const defaultConcurrency = 64

// NewFactory returns a factory for the agentcat exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, createDefaultConfig, exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{
		ClientConfig:          delivery.DefaultClientConfig(defaultConcurrency),
		QueueConfig:           metadata.NewDefaultSendingQueueConfig(),
		RetryConfig:           delivery.DefaultRetryConfig(),
		MaxConcurrentRequests: defaultConcurrency,
	}
}

func createLogs(_ context.Context, set exporter.Settings, config component.Config) (exporter.Logs, error) {
	cfg := config.(*Config)
	baseURL, err := cfg.baseURL()
	if err != nil {
		return nil, err
	}
	mark := loopguard.Mark(baseURL)
	clientConfig := cfg.ClientConfig
	clientConfig.Headers = slices.Clone(clientConfig.Headers)
	clientConfig.Headers.Set(loopguard.Header, configopaque.String(mark))
	logs, err := delivery.NewExporter(set, delivery.Options{
		Client:      clientConfig,
		Queue:       cfg.QueueConfig,
		Retry:       cfg.RetryConfig,
		Concurrency: cfg.MaxConcurrentRequests,
		Connect: func(link delivery.Link) (delivery.Destination, error) {
			token, _ := delivery.CleanKey(cfg.APIToken)
			client, err := agentcat.NewClient(agentcat.ClientOptions{BaseURL: baseURL, Token: token, HTTPClient: link.Client})
			a := &api{client: client, link: link}
			return delivery.Destination{Admit: a.admit, Parts: []delivery.Batcher{{Part: partWhole, MaxPieces: 1, Send: a.send}}}, err
		},
	})
	if err != nil {
		return nil, err
	}
	return markedExporter{logs, mark}, nil
}

// markedExporter is a loopguard.Exporter.
type markedExporter struct {
	exporter.Logs
	mark string
}

func (e markedExporter) DestinationMark() string { return e.mark }
