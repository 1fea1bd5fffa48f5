package agentcatreceiver

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-agentcat/collector/internal/track"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/listener"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/metadata"
)

// NewFactory returns a factory for the agentcat receiver.
func NewFactory() receiver.Factory { return NewFactoryWithOptions() }

// NewFactoryWithOptions is like [NewFactory], for a custom collector that adds Go code to the gateway.
func NewFactoryWithOptions(options ...FactoryOption) receiver.Factory {
	var hooks track.Hooks
	for _, option := range options {
		option.apply(&hooks)
	}
	createLogs := func(_ context.Context, set receiver.Settings, cfg component.Config, next consumer.Logs) (receiver.Logs, error) {
		return &agentcatReceiver{cfg: cfg.(*Config), set: set, next: next, hooks: hooks}, nil
	}
	return receiver.NewFactory(metadata.Type, createDefaultConfig, receiver.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	events := confighttp.NewDefaultServerConfig()
	events.NetAddr.Endpoint = "localhost:4330"
	events.MaxRequestBodySize = 20 << 20
	events.ReadHeaderTimeout, events.ReadTimeout, events.WriteTimeout = 10*time.Second, 30*time.Second, time.Minute
	events.Keepalive = configoptional.Some(confighttp.KeepaliveServerConfig{IdleTimeout: listener.IdleTimeout})
	return &Config{
		Events:  configoptional.Default(EventsConfig{ServerConfig: events}),
		Gateway: configoptional.Default(NewDefaultGatewayConfig()),
		Spool:   configoptional.Default(SpoolConfig{}),
	}
}
