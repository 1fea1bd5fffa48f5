package delivery

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
)

// Warner logs a warning, unless one with the same message was logged just before.
type Warner func(message string, fields ...zap.Field)

func with(key, value string) metric.MeasurementOption {
	return metric.WithAttributeSet(attribute.NewSet(attribute.String(key, value)))
}

// Delivered counts events that the output has.
func (o *Outbox) Delivered(n int) {
	o.metrics.ExporterAgentcatDeliveredEvents.Add(context.Background(), int64(n), o.exporter)
	o.Helper.Sent(n)
}

var dropMessages = map[Reason]string{
	NoProject:        "Skipping events that name no project: set project_id on the receiver or connector that made them",
	TooLarge:         "Dropping events that are larger than the destination takes: lower the limits of agentcat_redact",
	OutOfTime:        "Dropping events, or parts of them, whose time is outside what the destination takes",
	Expired:          "The explorer drops events that are older than its retention: raise retention to keep them",
	StoreFailed:      "The explorer drops events because its store failed. Calls are not affected",
	rejected:         "Dropping events that the destination keeps refusing while it takes others",
	unredactable:     "Dropping events that the default redaction failed on",
	retriesExhausted: "Dropping events that retry_on_failure allows no further attempt",
	queueFull:        "The sending queue is full: the destination is down or slow, or queue_size is too small",
	refused:          "Refusing events that could be neither queued nor sent",
	rateLimited:      "Dropping the parts of events for which the destination's quota is used up",
	damaged:          "Dropping events that were lost with a damaged queue file",
	shutdown:         "Dropping undelivered events at shutdown: only a working sending_queue::storage keeps them",
}

func (o *Outbox) dropped(n int, reason Reason, fields ...zap.Field) {
	o.metrics.ExporterAgentcatDroppedEvents.Add(context.Background(), int64(n), o.exporter, with("reason", string(reason)))
	o.Warn(dropMessages[reason], append(fields, zap.String("reason", string(reason)))...)
}

// GaveUp counts events that the exporter had taken.
func (o *Outbox) GaveUp(n int, reason Reason, fields ...zap.Field) {
	o.Helper.Failed(n)
	o.dropped(n, reason, fields...)
}

// CountRefused counts n events if err, which is from Add or Keep, says that the queue did not take them.
func (o *Outbox) CountRefused(n int, err error) {
	if n == 0 || err == nil || errors.Is(err, sendqueue.ErrUndelivered) {
		return
	}
	o.Helper.NotQueued(n)
	if errors.Is(err, exporterhelper.ErrQueueIsFull) {
		o.dropped(n, queueFull)
	} else {
		o.dropped(n, refused, zap.Error(err))
	}
}

func (o *Outbox) storageChecked(health sendqueue.Health) {
	record := func(problem string, err error, message string) {
		var value int64
		if err != nil {
			value = 1
			o.Warn(message, zap.Error(err))
		}
		o.metrics.ExporterAgentcatStorageProblem.Record(context.Background(), value, o.exporter, with("problem", problem))
	}
	record("unavailable", health.Unavailable,
		"The disk queue cannot be used. Calls go on, their events wait in memory, and a post is acknowledged only once it is delivered")
	record("damaged", health.Damaged, "The disk queue has events that cannot be delivered: docs/delivery.md says how to recover them")
	o.changeStatus(func() { o.storageErr = health.Err() })
}

func (o *Outbox) requestFailed(f failure, err error, final bool) {
	o.metrics.ExporterAgentcatFailedRequests.Add(context.Background(), 1, o.exporter, with("cause", f.cause))
	if final {
		o.Warn("The destination rejected a request", zap.Error(err))
	} else {
		o.Warn("A request failed; its events are kept for a retry", zap.Error(err))
	}
}
