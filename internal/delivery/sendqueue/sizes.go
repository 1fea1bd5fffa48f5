package sendqueue

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/metric"
)

var (
	eventBuckets = []float64{
		10, 25, 50, 75, 100, 250, 500, 750, 1000, 2000, 3000, 4000, 5000, 6000, 7000, 8000, 9000, 10000, 20000, 30000, 50000, 100000,
	}
	byteBuckets = func() (bounds []float64) {
		for size := 128; size <= 16<<20; size *= 2 {
			bounds = append(bounds, float64(size))
		}
		return bounds
	}()
)

// sizes is a pair of exporterhelper's histograms, which the collector keeps only at its detailed level of telemetry.
// The zero value records nothing.
type sizes struct{ events, bytes metric.Int64Histogram }

func newSizes(meter metric.Meter, name, ofEvents, ofBytes string) (s sizes, _ error) {
	const level = " Only available on detailed level. [Development]"
	var errs [2]error
	s.events, errs[0] = meter.Int64Histogram(name, metric.WithUnit("{unit}"),
		metric.WithDescription(ofEvents+level), metric.WithExplicitBucketBoundaries(eventBuckets...))
	s.bytes, errs[1] = meter.Int64Histogram(name+"_bytes", metric.WithUnit("By"),
		metric.WithDescription(ofBytes+level), metric.WithExplicitBucketBoundaries(byteBuckets...))
	return s, errors.Join(errs[:]...)
}

// record measures the bytes only if somebody keeps them.
func (s sizes) record(events int, bytes func() int, attributes metric.MeasurementOption) {
	if ctx := context.Background(); s.events != nil && s.events.Enabled(ctx) {
		s.events.Record(ctx, int64(events), attributes)
		s.bytes.Record(ctx, int64(bytes()), attributes)
	}
}

// Offered records the size of what is about to be added to the queue.
func (m *Metrics) Offered(logs plog.Logs) {
	m.offered.record(logs.LogRecordCount(), func() int { return new(plog.ProtoMarshaler).LogsSize(logs) }, m.exporter)
}

// Batched records the size of a batch that is about to be sent.
func (m *Metrics) Batched(items []*Item) {
	m.batched.record(len(items), func() (bytes int) {
		for _, item := range items {
			bytes += new(plog.ProtoMarshaler).LogRecordSize(item.Log)
		}
		return bytes
	}, m.exporter)
}
