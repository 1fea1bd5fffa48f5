package agentcatredactprocessor

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-agentcat/collector/internal/redact"
)

// redactProcessor adapts package redact to log records and spans.
type redactProcessor struct {
	cfg      *Config
	redactor *redact.Redactor
	rules    []rule
	metrics  *metrics
}

func newProcessor(cfg *Config, h hooks, set component.TelemetrySettings) (*redactProcessor, error) {
	options, rules, configErr := cfg.compile(set)
	metrics, metricsErr := newMetrics(set)
	if err := errors.Join(configErr, metricsErr); err != nil {
		return nil, err
	}
	for i := range rules {
		rules[i].paths = metrics.pathLabels(i, rules[i].Paths())
	}
	h.Failed = metrics.hookFailed
	options.Hooks, options.Observer = redact.Hooks(h), metrics
	return &redactProcessor{cfg: cfg, redactor: redact.New(options), rules: rules, metrics: metrics}, nil
}

// pass is the work on one log record, span or resource.
type pass struct {
	*redactProcessor
	*redact.Pass
	ctx context.Context
}

// run does one pass, and reports whether it came to its end. The metrics have the reason if it did not.
func (p *redactProcessor) run(ctx context.Context, work func(pass) error) bool {
	return p.redactor.Run(ctx, func(inner *redact.Pass) error {
		current := pass{p, inner, ctx}
		err := work(current)
		current.countPaths()
		return err
	}) == nil
}
