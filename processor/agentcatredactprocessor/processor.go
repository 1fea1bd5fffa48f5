package agentcatredactprocessor

import (
	"context"
	"errors"
	"sync"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/payload"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/scan"
)

// reason is why an event or a field is dropped. It is the only error that
// leaves a pass, because any other might quote the event.
type reason string

func (r reason) Error() string { return string(r) }

const (
	byRule      reason = "rule"
	ruleError   reason = "rule_error"
	byHook      reason = "hook"
	hookError   reason = "hook_error"
	invalidJSON reason = "invalid_json"
	invalidTag  reason = "invalid_tag"
	tooLarge    reason = "too_large"
	unsettled   reason = "unsettled"
	internal    reason = "internal_error"
)

// maxRounds bounds how often an event is scanned again after it was cut.
const maxRounds = 16

type redactProcessor struct {
	cfg          *Config
	factoryHooks hooks
	scanner      *scan.Scanner
	rules        []rule
	limits       payload.Limits
	metrics      *metrics
	// redactors are kept for their buffers and their verdicts on keys.
	redactors sync.Pool
}

func newProcessor(cfg *Config, h hooks, set component.TelemetrySettings) (*redactProcessor, error) {
	scanner, scannerErr := cfg.scanner()
	rules, rulesErr := compileRules(cfg.Rules, set)
	metrics, metricsErr := newMetrics(set)
	if err := errors.Join(scannerErr, rulesErr, metricsErr, cfg.Limits.validate()); err != nil {
		return nil, err
	}
	return &redactProcessor{
		cfg: cfg, factoryHooks: h, scanner: scanner, rules: rules, metrics: metrics,
		limits:    payload.Limits{String: cfg.Limits.MaxStringSize, Depth: cfg.Limits.MaxDepth, Items: cfg.Limits.MaxItems},
		redactors: sync.Pool{New: func() any { return payload.NewRedactor(scanner) }},
	}, nil
}

// pass is the work on one log record, span or resource.
type pass struct {
	*redactProcessor
	*payload.Redactor
	ctx   context.Context
	hooks hooks
}

// run does one pass and counts its outcome. It reports whether the pass came to its end.
func (p *redactProcessor) run(ctx context.Context, work func(pass) error) (ok bool) {
	defer func() {
		if recover() != nil {
			p.metrics.dropEvent(ctx, internal)
		}
	}()
	redactor := p.redactors.Get().(*payload.Redactor)
	err := work(pass{p, redactor, ctx, p.factoryHooks})
	if why, known := errors.AsType[reason](err); known {
		p.metrics.dropEvent(ctx, why)
	} else {
		p.metrics.mask(ctx, &redactor.Report)
	}
	redactor.Reset()
	p.redactors.Put(redactor)
	return err == nil
}

// redact takes an event, whose matching rules are known, through every step after the session.
func (p pass) redact(r *event.Record, rules []*rule) error {
	p.applyRules(rules, r)
	if err := p.callHooks(r); err != nil {
		return err
	}
	p.redactIdentity(r)
	// A cut can turn JSON into text, or a long number into a card's. Going round until
	// nothing changes is also what leaves a second collector nothing to do.
	for round := range maxRounds {
		textsChanged := p.redactTexts(r)
		payloadsChanged := p.redactPayloads(r)
		p.redactTags(r)
		shrunk, err := p.fit(r)
		if err != nil {
			return err
		}
		if textsChanged || payloadsChanged || shrunk {
			continue
		}
		// Not in the last rounds: a rule that masks the type of a block would undo its notice for ever.
		if round >= maxRounds/2 || !p.applyRules(rules, r) {
			return nil
		}
	}
	return unsettled
}
