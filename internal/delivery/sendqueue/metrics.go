package sendqueue

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// helperScope is exporterhelper's. With its scope, descriptions and units, these series join those of other exporters.
const helperScope = "go.opentelemetry.io/collector/exporter/exporterhelper"

// Metrics are those that exporterhelper gives every exporter, and that dashboards of the collector show.
type Metrics struct {
	sent, failed, notQueued metric.Int64Counter
	inFlight                metric.Int64UpDownCounter
	offered, batched        sizes
	gauges                  metric.Registration
	exporter, queue         metric.MeasurementOption
}

// NewMetrics starts to report the size of a queue.
func NewMetrics(provider metric.MeterProvider, q *Queue) (*Metrics, error) {
	meter, exporter := provider.Meter(helperScope), attribute.String("exporter", q.opts.ID.String())
	m := &Metrics{
		exporter: metric.WithAttributeSet(attribute.NewSet(exporter)),
		queue:    metric.WithAttributeSet(attribute.NewSet(exporter, attribute.String("data_type", "logs"))),
	}
	var errs [9]error
	records, batches := metric.WithUnit("{record}"), metric.WithUnit("{batch}")
	m.sent, errs[0] = meter.Int64Counter("otelcol_exporter_sent_log_records", records,
		metric.WithDescription("Number of log record successfully sent to destination. [Alpha]"))
	m.failed, errs[1] = meter.Int64Counter("otelcol_exporter_send_failed_log_records", records,
		metric.WithDescription("Number of log records in failed attempts to send to destination. "+
			"At detailed telemetry level, includes attributes: error.type (semantic convention), error.permanent. [Alpha]"))
	m.notQueued, errs[2] = meter.Int64Counter("otelcol_exporter_enqueue_failed_log_records", records,
		metric.WithDescription("Number of log records failed to be added to the sending queue. [Alpha]"))
	m.inFlight, errs[3] = meter.Int64UpDownCounter("otelcol_exporter_in_flight_requests", metric.WithUnit("{request}"),
		metric.WithDescription("Number of export requests currently in-flight (including retry backoff). [Development]"))
	if !q.opts.Config.HasValue() {
		return m, errors.Join(errs[:]...)
	}
	var size, capacity metric.Int64ObservableGauge
	size, errs[4] = meter.Int64ObservableGauge("otelcol_exporter_queue_size", batches,
		metric.WithDescription("Current size of the retry queue (in batches). [Alpha]"))
	capacity, errs[5] = meter.Int64ObservableGauge("otelcol_exporter_queue_capacity", batches,
		metric.WithDescription("Fixed capacity of the retry queue (in batches). [Alpha]"))
	m.gauges, errs[6] = meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		o.ObserveInt64(size, q.Size(), m.queue)
		o.ObserveInt64(capacity, q.cfg.QueueSize, m.queue)
		return nil
	}, size, capacity)
	m.offered, errs[7] = newSizes(meter, "otelcol_exporter_enqueue_size",
		"Number of units in the request added to the sending queue.", "Number of bytes in the request added to the sending queue.")
	if q.cfg.Batch.HasValue() {
		m.batched, errs[8] = newSizes(meter, "otelcol_exporter_queue_batch_send_size",
			"Number of units in the batch. Only recorded when batching is enabled.",
			"Number of bytes in batch that was sent. Only recorded when batching is enabled.")
	}
	return m, errors.Join(errs[:]...)
}

// Sent counts events that were delivered.
func (m *Metrics) Sent(n int) { m.sent.Add(context.Background(), int64(n), m.exporter) }

// Failed counts events that were taken and then given up.
func (m *Metrics) Failed(n int) { m.failed.Add(context.Background(), int64(n), m.exporter) }

// NotQueued counts events that were not taken.
func (m *Metrics) NotQueued(n int) { m.notQueued.Add(context.Background(), int64(n), m.exporter) }

// InFlight adds to the number of attempts that are under way.
func (m *Metrics) InFlight(n int) { m.inFlight.Add(context.Background(), int64(n), m.queue) }

// Shutdown ends the reports of the queue's size.
func (m *Metrics) Shutdown() error {
	if m.gauges == nil {
		return nil
	}
	return m.gauges.Unregister()
}
