package mcpdedupprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processorhelper"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/recentcalls"
	"github.com/otelcol-agentcat/collector/processor/mcpdedupprocessor/internal/metadata"
)

// NewFactory returns a factory for the mcp_dedup processor.
func NewFactory() processor.Factory {
	return processor.NewFactory(metadata.Type, func() component.Config { return &struct{}{} },
		processor.WithTraces(createTraces, metadata.TracesStability))
}

func createTraces(ctx context.Context, set processor.Settings, cfg component.Config, next consumer.Traces) (processor.Traces, error) {
	p := &dedup{logger: set.Logger}
	return processorhelper.NewTraces(ctx, set, cfg, next, p.process, processorhelper.WithStart(p.start))
}

type dedup struct {
	logger *zap.Logger
	calls  *recentcalls.Table
}

// start does not fail without the extension, since a second configuration file replaces the whole list of extensions.
func (p *dedup) start(_ context.Context, host component.Host) error {
	p.calls = recentcalls.Find(host.GetExtensions())
	if p.calls == nil {
		p.logger.Warn("If the server behind the gateway sends spans, its calls count twice: add mcp_recent_calls to service::extensions")
	}
	return nil
}

func (p *dedup) process(_ context.Context, traces ptrace.Traces) (ptrace.Traces, error) {
	traces.ResourceSpans().RemoveIf(func(resource ptrace.ResourceSpans) bool {
		repeated := eventlog.RepeatedCalls(resource, p.calls)
		resource.ScopeSpans().RemoveIf(func(scope ptrace.ScopeSpans) bool {
			scope.Spans().RemoveIf(func(span ptrace.Span) bool { return repeated[span.SpanID()] })
			return scope.Spans().Len() == 0
		})
		return resource.ScopeSpans().Len() == 0
	})
	if traces.ResourceSpans().Len() == 0 {
		return traces, processorhelper.ErrSkipProcessingData
	}
	return traces, nil
}
