package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/delivery/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/lograte"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Outbox is an exporter's queue, with what tells of it and of each event: the metrics, the log and the status.
type Outbox struct {
	*sendqueue.Queue
	Helper *sendqueue.Metrics
	Warn   Warner

	metrics  *metadata.TelemetryBuilder
	exporter metric.MeasurementOption
	// keepResources is that of Options.
	keepResources bool

	mu sync.Mutex
	// host is nil unless the exporter is running. A later report would overwrite the collector's own of the shutdown.
	host component.Host
	// The status is made of these two. reported is the error in the last one.
	storageErr, outputErr, reported error
}

// NewOutbox returns an empty outbox. It fills in the ID, the logger and the callbacks of the queue's options.
func NewOutbox(set exporter.Settings, queue sendqueue.Options) (_ *Outbox, err error) {
	o := &Outbox{Warn: lograte.Limit(set.Logger).Warn, exporter: with("exporter", set.ID.String())}
	if o.metrics, err = metadata.NewTelemetryBuilder(set.TelemetrySettings); err != nil {
		return nil, err
	}
	queue.ID, queue.Logger, queue.Checked = set.ID, set.Logger, o.storageChecked
	queue.Lost = func(events int, why sendqueue.Loss) { o.GaveUp(events, Reason(why)) }
	o.Queue = sendqueue.New(queue)
	o.Helper, err = sendqueue.NewMetrics(set.MeterProvider, o.Queue)
	return o, err
}

// Start starts the queue and the reports of the status.
func (o *Outbox) Start(host component.Host) error {
	o.changeStatus(func() { o.host = host })
	return o.Queue.Start(host)
}

// Stop stops the queue and the reports of the status.
func (o *Outbox) Stop() {
	o.changeStatus(func() { o.host = nil })
	o.Queue.Stop()
}

// Close closes the queue, and ends the metrics.
func (o *Outbox) Close() error {
	defer o.metrics.Shutdown()
	return errors.Join(o.Queue.Close(), o.Helper.Shutdown())
}

// SetProblem puts what is wrong with the exporter's output into its status. With nil, it takes that out.
func (o *Outbox) SetProblem(err error) { o.changeStatus(func() { o.outputErr = err }) }

// changeStatus reports a problem as recoverable, so that calls keep coming to this replica.
func (o *Outbox) changeStatus(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	err := errors.Join(o.storageErr, o.outputErr)
	if o.host == nil || fmt.Sprint(err) == fmt.Sprint(o.reported) {
		return
	}
	o.reported = err
	if err != nil {
		componentstatus.ReportStatus(o.host, componentstatus.NewRecoverableErrorEvent(err))
	} else {
		componentstatus.ReportStatus(o.host, componentstatus.NewEvent(componentstatus.StatusOK))
	}
}

// Admit returns redacted copies of the events that decide admits, and counts the other records. None of those may reach the queue.
func (o *Outbox) Admit(ctx context.Context, logs plog.Logs, decide func(Head) Reason) plog.Logs {
	admitted := sendqueue.NewBuilder()
	for _, item := range sendqueue.Items(logs) {
		head, reason := headOf(item.Log), Skipped
		if eventlog.IsEvent(item.Log) {
			reason = decide(head)
		}
		switch {
		case reason == Skipped:
			o.metrics.ExporterAgentcatSkippedRecords.Add(ctx, 1, o.exporter)
		case reason != Admitted:
			o.dropped(1, reason)
		case o.redact(ctx, item):
			admitted.Append(item).SetTimestamp(head.Timestamp)
		}
	}
	if admitted.Logs.LogRecordCount() > 0 {
		o.Helper.Offered(admitted.Logs)
	}
	return admitted.Logs
}

// redact leaves of an item only what may be queued, or else counts it as dropped.
func (o *Outbox) redact(ctx context.Context, item *sendqueue.Item) (ok bool) {
	passed := eventlog.IsRedacted(item.Log)
	if !passed {
		o.metrics.ExporterAgentcatUnredactedEvents.Add(ctx, 1, o.exporter)
		o.Warn("Events get only the default redaction: add agentcat_redact to the processors of this exporter's pipeline")
		var err error
		if item.Log, err = eventlog.Redacted(ctx, item.Source.Resource.Resource(), item.Log); err != nil {
			o.dropped(1, unredactable, zap.Error(err))
			return false
		}
	}
	// Only the processor redacts a resource.
	if !passed || !o.keepResources {
		item.Source = sendqueue.Source{}
	}
	return true
}

func headOf(lr plog.LogRecord) Head {
	project := eventlog.Text(lr.Attributes(), eventlog.AttrProjectID)
	if project == "" {
		project = rawjson.String(rawjson.Get([]byte(eventlog.Text(lr.Attributes(), eventlog.AttrServerInfo)), "project_id"))
	}
	timestamp := cmp.Or(lr.Timestamp(), lr.ObservedTimestamp(), pcommon.NewTimestampFromTime(time.Now()))
	return Head{EventType: lr.EventName(), ProjectID: project, Timestamp: timestamp}
}
