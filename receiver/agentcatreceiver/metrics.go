package agentcatreceiver

import (
	"context"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/metadata"
)

// The ways in, as the metrics name them.
const (
	transportEvents  = "events"
	transportGateway = "gateway"
	transportSpool   = "spool"
)

// newReport returns the collector's standard receiver metrics.
func newReport(set receiver.Settings, transport string) (*receiverhelper.ObsReport, error) {
	settings := receiverhelper.ObsReportSettings{ReceiverID: set.ID, Transport: transport, ReceiverCreateSettings: set}
	return receiverhelper.NewObsReport(settings)
}

// consumerFor returns the pipeline, with each batch counted in the standard metrics.
func (r *agentcatReceiver) consumerFor(transport string) (consumer.ConsumeLogsFunc, error) {
	report, err := newReport(r.set, transport)
	return func(ctx context.Context, logs plog.Logs) error {
		ctx, count := report.StartLogsOp(ctx), logs.LogRecordCount()
		err := r.next.ConsumeLogs(ctx, logs)
		report.EndLogsOp(ctx, metadata.Type.String(), count, err)
		return err
	}, err
}

func with(key, value string) metric.MeasurementOption {
	return metric.WithAttributes(attribute.String(key, value))
}

// observe returns the callback of a metric that has one value.
func observe(value func() int64) metric.Int64Callback {
	return func(_ context.Context, o metric.Int64Observer) error {
		o.Observe(value())
		return nil
	}
}
