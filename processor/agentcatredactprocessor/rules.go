package agentcatredactprocessor

import (
	"errors"
	"fmt"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/contexts/ottllog"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/ottlfuncs"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/metric"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/redact"
)

type rule struct {
	*redact.Rule
	// when is nil if the rule has no condition.
	when *ottl.Condition[*ottllog.TransformContext]
	drop bool
	// paths are the metric's attributes for each of the rule's paths.
	paths []metric.AddOption
}

// compile adds to the shared settings what only a collector has: the rules' conditions.
func (c *Config) compile(set component.TelemetrySettings) (redact.Options, []rule, error) {
	options, edits, err := (*keys)(c).Compile()
	rules := make([]rule, len(c.Rules))
	for i, config := range c.Rules {
		when, whenErr := parseCondition(config.When, set)
		if whenErr != nil {
			const example = `log.attributes["user.id"] == "u-17"`
			err = errors.Join(err, fmt.Errorf("rules::%d::when: %w: write an OTTL condition on the log record, such as %s", i, whenErr, example))
		}
		rules[i] = rule{Rule: edits[i], when: when, drop: config.Drop}
	}
	return options, rules, err
}

func parseCondition(text string, set component.TelemetrySettings) (*ottl.Condition[*ottllog.TransformContext], error) {
	if text == "" {
		return nil, nil
	}
	parser, err := ottllog.NewParser(ottlfuncs.StandardConverters[*ottllog.TransformContext](), set, ottllog.EnablePathContextNames())
	if err != nil {
		return nil, err
	}
	return parser.ParseCondition(text)
}

// matchRules returns the rules that edit the event, or the reason to drop it. Every condition sees the raw record.
func (p pass) matchRules(r *event.Record, resource plog.ResourceLogs, scope plog.ScopeLogs, lr plog.LogRecord) ([]*redact.Rule, error) {
	var matched []*redact.Rule
	for i := range p.rules {
		rule := &p.rules[i]
		if !rule.Covers(r) {
			continue
		}
		if rule.when != nil {
			record := ottllog.NewTransformContext(resource, scope, lr)
			met, err := rule.when.Eval(p.ctx, record)
			record.Close()
			if err != nil {
				p.metrics.ruleFailed(i)
				return nil, redact.RuleError
			}
			if !met {
				continue
			}
		}
		p.metrics.matchRule(p.ctx, i)
		if rule.drop {
			return nil, redact.ByRule
		}
		matched = append(matched, rule.Rule)
	}
	return matched, nil
}

// countPaths counts each path that led to a value, once for an event.
func (p pass) countPaths() {
	for _, rule := range p.rules {
		for i, labels := range rule.paths {
			if p.Found(rule.Rule, i) {
				p.metrics.matchPath(p.ctx, labels)
			}
		}
	}
}
