// Package reloadconverter keeps the agentcat receiver's ports open while the collector reloads its configuration.
//
// A port may stay open only if the next configuration still gives it to the receiver, and no component sees that
// configuration before ports are bound. A converter does, and this one changes nothing in it. List it under converters
// in the builder's configuration. Without it, a reload closes and opens the ports, as it does those of other receivers.
package reloadconverter

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confignet"
	"go.opentelemetry.io/collector/confmap"

	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/listener"
)

// NewFactory returns the converter's factory.
func NewFactory() confmap.ConverterFactory {
	return confmap.NewConverterFactory(func(confmap.ConverterSettings) confmap.Converter { return converter{} })
}

type converter struct{}

// Convert reports no error. The collector reads the same configuration next, and names a mistake better.
func (converter) Convert(_ context.Context, conf *confmap.Conf) error {
	var used struct {
		Service struct {
			Pipelines map[string]struct {
				Receivers []component.ID `mapstructure:"receivers"`
			} `mapstructure:"pipelines"`
		} `mapstructure:"service"`
	}
	_ = conf.Unmarshal(&used, confmap.WithIgnoreUnused())
	var addresses []confignet.AddrConfig
	for _, pipeline := range used.Service.Pipelines {
		for _, id := range pipeline.Receivers {
			addresses = append(addresses, addressesOf(conf, id)...)
		}
	}
	listener.Reserve(addresses)
	return nil
}

func addressesOf(conf *confmap.Conf, id component.ID) (addresses []confignet.AddrConfig) {
	factory := agentcatreceiver.NewFactory()
	if id.Type() != factory.Type() {
		return nil
	}
	cfg := factory.CreateDefaultConfig().(*agentcatreceiver.Config)
	section, err := conf.Sub("receivers" + confmap.KeyDelimiter + id.String())
	if err != nil || section.Unmarshal(cfg) != nil {
		return nil
	}
	if events := cfg.Events.Get(); events != nil {
		addresses = append(addresses, events.ServerConfig.NetAddr)
	}
	if gateway := cfg.Gateway.Get(); gateway != nil {
		addresses = append(addresses, gateway.ServerConfig.NetAddr)
	}
	return addresses
}
