package delivery

import (
	"context"

	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/delivery/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
	"github.com/otelcol-agentcat/collector/internal/lograte"
)

// Warner logs a warning, unless one with the same message was logged just before.
type Warner func(message string, fields ...zap.Field)

// reporter is an exporter's metrics and log.
type reporter struct {
	metrics  *metadata.TelemetryBuilder
	helper   *sendqueue.Metrics
	exporter metric.MeasurementOption
	warn     Warner
}

func newReporter(set exporter.Settings) (reporter, error) {
	metrics, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	return reporter{metrics: metrics, exporter: with("exporter", set.ID.String()), warn: lograte.Limit(set.Logger).Warn}, err
}

func with(key, value string) metric.MeasurementOption {
	return metric.WithAttributeSet(attribute.NewSet(attribute.String(key, value)))
}

func (r reporter) delivered() {
	r.metrics.ExporterAgentcatDeliveredEvents.Add(context.Background(), 1, r.exporter)
	r.helper.Sent(1)
}

func (r reporter) skipped() {
	r.metrics.ExporterAgentcatSkippedRecords.Add(context.Background(), 1, r.exporter)
}

func (r reporter) unredacted() {
	r.metrics.ExporterAgentcatUnredactedEvents.Add(context.Background(), 1, r.exporter)
	r.warn("Events get only the default redaction: add agentcat_redact to the processors of this exporter's pipeline")
}

var dropMessages = map[Reason]string{
	NoProject:        "Skipping events that name no project: set project_id on the receiver or connector that made them",
	TooLarge:         "Dropping events that are larger than the destination takes: lower the limits of agentcat_redact",
	OutOfTime:        "Dropping events, or parts of them, whose time is outside what the destination takes",
	rejected:         "Dropping events that the destination keeps refusing while it takes others",
	unredactable:     "Dropping events that the default redaction failed on",
	retriesExhausted: "Dropping events that retry_on_failure allows no further attempt",
	queueFull:        "The sending queue is full: the destination is down or slow, or queue_size is too small",
	refused:          "Refusing events that could be neither queued nor sent",
	rateLimited:      "Dropping the parts of events for which the destination's quota is used up",
	damaged:          "Dropping events that were lost with a damaged queue file",
	shutdown:         "Dropping undelivered events at shutdown: only a working sending_queue::storage keeps them",
}

func (r reporter) dropped(n int, reason Reason, fields ...zap.Field) {
	r.metrics.ExporterAgentcatDroppedEvents.Add(context.Background(), int64(n), r.exporter, with("reason", string(reason)))
	r.warn(dropMessages[reason], append(fields, zap.String("reason", string(reason)))...)
}

// gaveUp counts events that the exporter had taken.
func (r reporter) gaveUp(n int, reason Reason) {
	r.helper.Failed(n)
	r.dropped(n, reason)
}

// notQueued counts events that the exporter did not take.
func (r reporter) notQueued(n int, reason Reason, fields ...zap.Field) {
	r.helper.NotQueued(n)
	r.dropped(n, reason, fields...)
}

// storage publishes the state of the disk queue.
func (r reporter) storage(health sendqueue.Health) {
	for problem, err := range map[string]error{"unavailable": health.Unavailable, "damaged": health.Damaged} {
		var value int64
		if err != nil {
			value = 1
			r.warn(storageMessages[problem], zap.Error(err))
		}
		r.metrics.ExporterAgentcatStorageProblem.Record(context.Background(), value, r.exporter, with("problem", problem))
	}
}

var storageMessages = map[string]string{
	"unavailable": "The disk queue cannot be used. Calls go on, and an event is acknowledged only once it is delivered",
	"damaged":     "The disk queue has events that cannot be delivered: docs/delivery.md says how to recover them",
}

func (r reporter) failed(f failure, err error, final bool) {
	r.metrics.ExporterAgentcatFailedRequests.Add(context.Background(), 1, r.exporter, with("cause", f.cause))
	if final {
		r.warn("The destination rejected a request", zap.Error(err))
	} else {
		r.warn("A request failed; its events are kept for a retry", zap.Error(err))
	}
}
