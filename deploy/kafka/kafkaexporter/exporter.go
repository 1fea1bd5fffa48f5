package kafkaexporter

import (
	"context"
	"errors"

	contrib "github.com/open-telemetry/opentelemetry-collector-contrib/exporter/kafkaexporter"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exporterhelper"

	"github.com/otelcol-agentcat/collector/internal/delivery"
)

// partWhole is the only part: a log record goes to Kafka as it is.
const partWhole delivery.Part = 1

// kafkaExporter is our queue, with the original exporter as its destination.
type kafkaExporter struct {
	exporter.Logs
	// producer is the original, without a queue or retries.
	producer exporter.Logs
	host     component.Host
}

func createLogs(ctx context.Context, set exporter.Settings, config component.Config) (exporter.Logs, error) {
	cfg := config.(*contrib.Config)
	direct := *cfg
	direct.QueueBatchConfig = configoptional.None[exporterhelper.QueueBatchConfig]()
	direct.BackOffConfig.Enabled = false
	producer, err := contrib.NewFactory().CreateLogs(ctx, withoutHelperTelemetry(set), &direct)
	if err != nil {
		return nil, err
	}
	consumers := exporterhelper.NewDefaultQueueConfig().NumConsumers
	if cfg.QueueBatchConfig.HasValue() {
		consumers = cfg.QueueBatchConfig.Get().NumConsumers
	}
	e := &kafkaExporter{producer: producer}
	e.Logs, err = delivery.NewExporter(set, delivery.Options{
		Queue: cfg.QueueBatchConfig, Retry: cfg.BackOffConfig, Concurrency: consumers, KeepResources: true, Connect: e.connect,
	})
	return e, err
}

func (e *kafkaExporter) Start(ctx context.Context, host component.Host) error {
	e.host = host
	return e.Logs.Start(ctx, host)
}

func (e *kafkaExporter) connect(link delivery.Link) (delivery.Destination, error) {
	destination := delivery.Destination{
		// The tier after Kafka knows which events it wants.
		Admit: func(delivery.Head) delivery.Reason { return delivery.Admitted },
		// One message has all the events, which sending_queue::batch has cut to size.
		Parts: []delivery.Batcher{{Part: partWhole, Send: e.produce}},
	}
	return destination, e.producer.Start(context.Background(), producerHost{e.host, link})
}

func (e *kafkaExporter) Shutdown(ctx context.Context) error {
	return errors.Join(e.Logs.Shutdown(ctx), e.producer.Shutdown(ctx))
}

// produce ends with ctx. The client does not, once a write is under way: it waits for a broker, or for its own shutdown.
func (e *kafkaExporter) produce(ctx context.Context, pieces []delivery.Piece) error {
	logs, result := delivery.Logs(pieces), make(chan error, 1)
	go func() { result <- e.producer.ConsumeLogs(ctx, logs) }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// producerHost makes the state of the connections a part of the exporter's status. Reported directly, each new
// connection would hide a problem of the disk.
type producerHost struct {
	component.Host
	link delivery.Link
}

func (h producerHost) Report(status *componentstatus.Event) {
	h.link.Connected(partWhole, status.Err())
}
