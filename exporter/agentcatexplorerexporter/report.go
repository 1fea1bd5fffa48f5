package agentcatexplorerexporter

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/exporter/agentcatexplorerexporter/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
	"github.com/otelcol-agentcat/collector/internal/lograte"
)

// reason says why events were not kept.
type reason string

const (
	unredactable reason = "unredactable"
	expired      reason = "expired"
	queueFull    reason = "queue_full"
	storeFailed  reason = "store_failed"
	refused             = reason(sendqueue.SenderLeft)
	shutdown            = reason(sendqueue.Shutdown)
	damaged             = reason(sendqueue.Damaged)
)

var dropMessages = map[reason]string{
	unredactable: "The explorer drops events that it could not redact",
	expired:      "The explorer drops events that are older than its retention: raise retention to keep them",
	queueFull:    "The explorer's queue is full: the store is down, or slower than events come",
	storeFailed:  "The explorer drops events because its store failed. Calls are not affected",
	refused:      "The explorer refuses events that it cannot keep now",
	shutdown:     "The explorer drops events at shutdown that its store did not take",
	damaged:      "The explorer drops events that were lost with a damaged queue file",
}

// reporter is the exporter's metrics, log and status.
type reporter struct {
	metrics  *metadata.TelemetryBuilder
	helper   *sendqueue.Metrics
	exporter metric.MeasurementOption
	logger   *zap.Logger

	mu sync.Mutex
	// host is nil unless the exporter is running.
	host component.Host
	role Role
	// writeErr is why the last write failed, and queueErr what is wrong with the disk queue.
	writeErr, queueErr error
}

func newReporter(set exporter.Settings) (*reporter, error) {
	metrics, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	return &reporter{metrics: metrics, exporter: with("exporter", set.ID.String()), logger: lograte.Limit(set.Logger)}, err
}

func with(key, value string) metric.MeasurementOption {
	return metric.WithAttributes(attribute.String(key, value))
}

func (r *reporter) start(host component.Host, role Role) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.host, r.role = host, role
}

func (r *reporter) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.host = nil
}

// written takes the result of a write of n events.
func (r *reporter) written(n int, err error) {
	if err == nil {
		r.metrics.ExporterAgentcatDeliveredEvents.Add(context.Background(), int64(n), r.exporter)
		r.helper.Sent(n)
	} else {
		err = fmt.Errorf("new events are not being kept: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	changed := (err == nil) != (r.writeErr == nil)
	r.writeErr = err
	if changed && r.role == RoleMain {
		r.publishStatus()
	}
}

// problem returns why the last write failed, or nil if it did not.
func (r *reporter) problem() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.writeErr
}

func (r *reporter) queueChecked(health sendqueue.Health) {
	for problem, err := range map[string]error{"unavailable": health.Unavailable, "damaged": health.Damaged} {
		var value int64
		if err != nil {
			value = 1
			r.logger.Warn(queueMessages[problem], zap.Error(err))
		}
		r.metrics.ExporterAgentcatStorageProblem.Record(context.Background(), value, r.exporter, with("problem", problem))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queueErr = health.Err()
	r.publishStatus()
}

var queueMessages = map[string]string{
	"unavailable": "The explorer's disk queue cannot be used, so events wait in memory. Calls go on",
	"damaged":     "The explorer's disk queue has events that cannot be read: docs/delivery.md says how to recover them",
}

// publishStatus needs mu. An error is recoverable, so that calls keep coming to this replica.
func (r *reporter) publishStatus() {
	if r.host == nil {
		return
	}
	err := r.queueErr
	if r.role == RoleMain {
		err = errors.Join(err, r.writeErr)
	}
	status := componentstatus.NewEvent(componentstatus.StatusOK)
	if err != nil {
		status = componentstatus.NewRecoverableErrorEvent(err)
	}
	componentstatus.ReportStatus(r.host, status)
}

func (r *reporter) skipped() {
	r.metrics.ExporterAgentcatSkippedRecords.Add(context.Background(), 1, r.exporter)
}

func (r *reporter) unredacted() {
	r.metrics.ExporterAgentcatUnredactedEvents.Add(context.Background(), 1, r.exporter)
	r.logger.Warn("The explorer gives events the default redaction: add agentcat_redact to the processors of its pipeline")
}

func (r *reporter) dropped(n int, why reason, fields ...zap.Field) {
	r.metrics.ExporterAgentcatDroppedEvents.Add(context.Background(), int64(n), r.exporter, with("reason", string(why)))
	r.logger.Warn(dropMessages[why], append(fields, zap.String("reason", string(why)))...)
}

// gaveUp counts events that the queue had taken.
func (r *reporter) gaveUp(n int, why reason, fields ...zap.Field) {
	r.helper.Failed(n)
	r.dropped(n, why, fields...)
}

// notQueued counts events that the queue did not take.
func (r *reporter) notQueued(n int, why reason, fields ...zap.Field) {
	r.helper.NotQueued(n)
	r.dropped(n, why, fields...)
}

func (r *reporter) unavailable(err error) {
	r.logger.Warn("The explorer cannot use its store, and keeps trying. Calls are not affected", zap.Error(err))
}

func (r *reporter) upkeepFailed(err error) {
	r.logger.Warn("The explorer could not remove old events", zap.Error(err))
}
