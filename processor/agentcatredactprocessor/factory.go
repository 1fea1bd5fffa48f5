package agentcatredactprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processorhelper"

	"github.com/otelcol-agentcat/collector/internal/redact"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/metadata"
)

// hooks are the functions that a custom collector gave to the factory.
type hooks redact.Hooks

// FactoryOption adds Go code to every processor that the factory makes.
type FactoryOption interface{ apply(*hooks) }

type optionFunc func(*hooks)

func (f optionFunc) apply(h *hooks) { f(h) }

// WithRedactEvent is the SDKs' redactEvent. The function gets each event after the rules, with raw values, and
// returns the event to go on with, or nil to drop it. An error or a panic drops it too. It cannot change the
// id, session, project, event type or timestamp. It is called from many goroutines, and must not keep the event.
func WithRedactEvent(hook func(context.Context, *agentcat.Event) (*agentcat.Event, error)) FactoryOption {
	return optionFunc(func(h *hooks) { h.Event = hook })
}

// WithRedactSensitiveInformation is the SDKs' redactSensitiveInformation. The function gets, before the detectors,
// each string value of an event that patterns run over. An error or a panic drops the event. It is called from
// many goroutines.
func WithRedactSensitiveInformation(hook func(context.Context, string) (string, error)) FactoryOption {
	return optionFunc(func(h *hooks) { h.Text = hook })
}

// NewFactory returns a factory for the agentcat_redact processor.
func NewFactory(options ...FactoryOption) processor.Factory {
	var h hooks
	for _, option := range options {
		option.apply(&h)
	}
	return processor.NewFactory(metadata.Type, createDefaultConfig,
		processor.WithLogs(h.createLogs, metadata.LogsStability),
		processor.WithTraces(h.createTraces, metadata.TracesStability))
}

func createDefaultConfig() component.Config {
	var defaults keys
	defaults.SetDefaults()
	return (*Config)(&defaults)
}

func (h hooks) createLogs(ctx context.Context, set processor.Settings, cfg component.Config, next consumer.Logs) (processor.Logs, error) {
	p, err := newProcessor(cfg.(*Config), h, set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	return processorhelper.NewLogs(ctx, set, cfg, next, p.processLogs, mutatesData)
}

func (h hooks) createTraces(
	ctx context.Context, set processor.Settings, cfg component.Config, next consumer.Traces,
) (processor.Traces, error) {
	p, err := newProcessor(cfg.(*Config), h, set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	return processorhelper.NewTraces(ctx, set, cfg, next, p.processTraces, mutatesData)
}

var mutatesData = processorhelper.WithCapabilities(consumer.Capabilities{MutatesData: true})
