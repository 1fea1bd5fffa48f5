package mcpmetricsconnector

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-agentcat/collector/internal/eventlog"
)

// publish writes the series of one server. It needs mu.
func (c *logsToMetrics) publish(out pmetric.ResourceMetrics, service string, now time.Time, zeroPeriod time.Duration) {
	out.Resource().Attributes().PutStr(eventlog.AttrServiceName, service)
	scope := out.ScopeMetrics().AppendEmpty()
	scope.Scope().SetName(eventlog.ScopeName)
	calls := addMetric(scope, "mcp.server.operation.calls", "{call}", "MCP requests that a server handled.").SetEmptySum()
	calls.SetIsMonotonic(true)
	calls.SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	durations := addMetric(scope, "mcp.server.operation.duration", "s", "Time from an MCP request to its reply.").SetEmptyHistogram()
	durations.SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)

	for l, counts := range c.servers[service].series {
		shown, start := counts.shown(now, zeroPeriod), pcommon.NewTimestampFromTime(counts.firstCall)
		count := calls.DataPoints().AppendEmpty()
		count.SetStartTimestamp(start)
		count.SetTimestamp(pcommon.NewTimestampFromTime(now))
		count.SetIntValue(shown.calls)
		count.Attributes().PutStr(eventlog.AttrServiceName, service)
		l.put(count.Attributes(), c.conventions)

		histogram := durations.DataPoints().AppendEmpty()
		histogram.SetStartTimestamp(start)
		histogram.SetTimestamp(count.Timestamp())
		count.Attributes().CopyTo(histogram.Attributes())
		shown.fill(histogram, c.cfg.Buckets)
	}
}

// shown returns zeros in place of a new series. Prometheus takes a series' first sample as its starting point,
// so the calls in that sample would be in no rate, and a quantile over them would be NaN.
func (s *series) shown(now time.Time, zeroPeriod time.Duration) *series {
	if s.firstPublished.IsZero() {
		s.firstPublished = now
	}
	if now.Sub(s.firstPublished) < zeroPeriod {
		return &series{buckets: make([]uint64, len(s.buckets))}
	}
	return s
}

func (s *series) fill(histogram pmetric.HistogramDataPoint, bounds []time.Duration) {
	for _, bound := range bounds {
		histogram.ExplicitBounds().Append(bound.Seconds())
	}
	histogram.BucketCounts().FromRaw(s.buckets)
	for _, n := range s.buckets {
		histogram.SetCount(histogram.Count() + n)
	}
	histogram.SetSum(s.seconds)
}

func addMetric(scope pmetric.ScopeMetrics, name, unit, description string) pmetric.Metric {
	metric := scope.Metrics().AppendEmpty()
	metric.SetName(name)
	metric.SetUnit(unit)
	metric.SetDescription(description)
	return metric
}
