package agentcatredactprocessor

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/metadata"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/payload"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/scan"
)

type metrics struct {
	telemetry *metadata.TelemetryBuilder
	logger    *zap.Logger
	detectors [scan.Kinds]metric.AddOption
	// warned holds the reasons and rules that the log has named. After that, only the metrics tell.
	warned sync.Map
}

func newMetrics(set component.TelemetrySettings) (*metrics, error) {
	telemetry, err := metadata.NewTelemetryBuilder(set)
	m := &metrics{telemetry: telemetry, logger: set.Logger}
	for kind := range scan.Kinds {
		m.detectors[kind] = metric.WithAttributeSet(attribute.NewSet(attribute.Stringer("detector", kind)))
	}
	return m, err
}

func (m *metrics) mask(ctx context.Context, report *payload.Report) {
	for kind, n := range report.Counts {
		if n > 0 {
			m.telemetry.ProcessorAgentcatMasks.Add(ctx, int64(n), m.detectors[kind])
		}
	}
}

func (m *metrics) matchRule(ctx context.Context, index int) {
	m.telemetry.ProcessorAgentcatRuleMatches.Add(ctx, 1, metric.WithAttributes(attribute.Int("rule", index)))
}

func (m *metrics) dropEvent(ctx context.Context, why reason) {
	m.telemetry.ProcessorAgentcatDroppedEvents.Add(ctx, 1, why.option())
	if why != byRule && why != byHook && why != ruleError {
		m.warnOnce("An event that could not be redacted was dropped. Further ones are only counted.", zap.String("reason", string(why)))
	}
}

func (m *metrics) dropFields(ctx context.Context, why reason, n int) {
	if n > 0 {
		m.telemetry.ProcessorAgentcatDroppedFields.Add(ctx, int64(n), why.option())
		m.warnOnce("A payload or tag was left out of an event. Further ones are only counted.", zap.String("reason", string(why)))
	}
}

// ruleFailed leaves out OTTL's error, which may quote the record.
func (m *metrics) ruleFailed(index int) {
	m.warnOnce("A rule's condition failed, so the event was dropped. Test for nil before a function gets an attribute. "+
		"Further ones are only counted.", zap.Int("rule", index))
}

func (m *metrics) warnOnce(message string, field zap.Field) {
	type warning struct {
		message string
		field   zap.Field
	}
	if _, again := m.warned.LoadOrStore(warning{message, field}, struct{}{}); !again {
		m.logger.Warn(message, field)
	}
}

func (r reason) option() metric.AddOption {
	return metric.WithAttributes(attribute.String("reason", string(r)))
}
