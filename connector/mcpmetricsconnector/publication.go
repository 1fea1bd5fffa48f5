package mcpmetricsconnector

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-agentcat/collector/internal/eventlog"
)

// publication writes the series of one flush.
type publication struct {
	now         time.Time
	zeroPeriod  time.Duration
	conventions eventlog.Conventions
	buckets     []time.Duration
}

func (p publication) write(out pmetric.ResourceMetrics, service string, all map[labels]*series) {
	out.Resource().Attributes().PutStr(eventlog.AttrServiceName, service)
	scope := out.ScopeMetrics().AppendEmpty()
	scope.Scope().SetName(eventlog.ScopeName)
	calls := addMetric(scope, "mcp.server.operation.calls", "{call}", "MCP requests that a server handled.").SetEmptySum()
	calls.SetIsMonotonic(true)
	calls.SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	durations := addMetric(scope, "mcp.server.operation.duration", "s", "Time from an MCP request to its reply.").SetEmptyHistogram()
	durations.SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)

	for l, counts := range all {
		shown, start := p.shown(counts), pcommon.NewTimestampFromTime(counts.firstCall)
		count := calls.DataPoints().AppendEmpty()
		count.SetStartTimestamp(start)
		count.SetTimestamp(pcommon.NewTimestampFromTime(p.now))
		count.SetIntValue(shown.calls)
		count.Attributes().PutStr(eventlog.AttrServiceName, service)
		l.put(count.Attributes(), p.conventions)

		histogram := durations.DataPoints().AppendEmpty()
		histogram.SetStartTimestamp(start)
		histogram.SetTimestamp(count.Timestamp())
		count.Attributes().CopyTo(histogram.Attributes())
		p.fill(histogram, shown)
	}
}

// shown returns zeros in place of a new series. Prometheus takes a series' first sample as its starting point,
// so the calls in that sample would be in no rate, and a quantile over them would be NaN.
func (p publication) shown(counts *series) *series {
	if counts.firstPublished.IsZero() {
		counts.firstPublished = p.now
	}
	if p.now.Sub(counts.firstPublished) < p.zeroPeriod {
		return &series{buckets: make([]uint64, len(counts.buckets))}
	}
	return counts
}

func (p publication) fill(histogram pmetric.HistogramDataPoint, counts *series) {
	histogram.ExplicitBounds().EnsureCapacity(len(p.buckets))
	for _, bound := range p.buckets {
		histogram.ExplicitBounds().Append(bound.Seconds())
	}
	histogram.BucketCounts().FromRaw(counts.buckets)
	for _, n := range counts.buckets {
		histogram.SetCount(histogram.Count() + n)
	}
	histogram.SetSum(counts.seconds)
}

func addMetric(scope pmetric.ScopeMetrics, name, unit, description string) pmetric.Metric {
	metric := scope.Metrics().AppendEmpty()
	metric.SetName(name)
	metric.SetUnit(unit)
	metric.SetDescription(description)
	return metric
}
