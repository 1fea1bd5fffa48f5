package mcpspanconnector

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/otelcol-agentcat/collector/connector/mcpspanconnector/internal/metadatatest"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
)

type observed struct {
	connector.Logs
	telemetry *componenttest.Telemetry
	logs      *observer.ObservedLogs
}

func startObserved(t *testing.T, next consumer.Traces) observed {
	t.Helper()
	telemetry := componenttest.NewTelemetry()
	t.Cleanup(func() { require.NoError(t, telemetry.Shutdown(context.WithoutCancel(t.Context()))) })
	core, logs := observer.New(zap.DebugLevel)
	set := metadatatest.NewSettings(telemetry)
	set.Logger = zap.New(core)
	c, err := NewFactory().CreateLogsToTraces(t.Context(), set, &Config{}, next)
	require.NoError(t, err)
	require.NoError(t, c.Start(t.Context(), componenttest.NewNopHost()))
	return observed{c, telemetry, logs}
}

func (o observed) byReason(t *testing.T, name string) map[string]int64 {
	t.Helper()
	metric, err := o.telemetry.GetMetric("otelcol_connector_mcp_span_" + name)
	require.NoError(t, err)
	counts := map[string]int64{}
	for _, point := range metric.Data.(metricdata.Sum[int64]).DataPoints {
		reason, _ := point.Attributes.Value("reason")
		counts[reason.AsString()] = point.Value
	}
	return counts
}

func TestRefusedSpansAreCountedAndCostNoEvent(t *testing.T) {
	c := startObserved(t, consumertest.NewErr(errors.New("refused: a payload")))
	for range 3 {
		require.NoError(t, c.ConsumeLogs(t.Context(), eventlog.ToLogs(toolCall(), toolCall())))
	}
	require.NoError(t, c.Shutdown(t.Context()))
	assert.Equal(t, map[string]int64{"refused": 6}, c.byReason(t, "dropped_spans"))
	require.Equal(t, 1, c.logs.Len())
	assert.Equal(t, map[string]any{"reason": "refused"}, c.logs.All()[0].ContextMap())
}

func TestBlockedPipelineDelaysNoEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		blocked, err := consumer.NewTraces(func(ctx context.Context, _ ptrace.Traces) error {
			<-ctx.Done()
			return ctx.Err()
		})
		require.NoError(t, err)
		c := startObserved(t, blocked)
		r := toolCall()
		r.UserIntent = strings.Repeat("x", maxQueueBytes/4)
		for range 10 {
			require.NoError(t, c.ConsumeLogs(t.Context(), eventlog.ToLogs(r)))
		}
		require.NoError(t, c.Shutdown(t.Context()))
		assert.Equal(t, map[string]int64{"queue_full": 7, "shutdown": 3}, c.byReason(t, "dropped_spans"))
	})
}

func TestQueueRegainsItsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startObserved(t, consumertest.NewNop())
		r := toolCall()
		r.UserIntent = strings.Repeat("x", maxQueueBytes/4)
		for range 10 {
			require.NoError(t, c.ConsumeLogs(t.Context(), eventlog.ToLogs(r)))
			synctest.Wait()
		}
		require.NoError(t, c.Shutdown(t.Context()))
		assert.Equal(t, map[string]int64{"": 10}, c.byReason(t, "spans"))
	})
}
