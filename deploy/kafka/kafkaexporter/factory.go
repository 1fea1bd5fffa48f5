// Package kafkaexporter is contrib's kafka exporter, with events in the queue that our other exporters use.
// A distribution lists it in place of the original, whose type, keys and queue file it keeps.
//
// The original's queue loses events on a full disk, and drops them when Kafka refuses every write.
// This is a module of its own, so that the default build does not depend on Kafka's client.
package kafkaexporter

import (
	contrib "github.com/open-telemetry/opentelemetry-collector-contrib/exporter/kafkaexporter"
	"go.opentelemetry.io/collector/exporter"
)

// NewFactory returns a factory for the kafka exporter. Its logs are events only. Traces and metrics are the original's.
func NewFactory() exporter.Factory {
	original := contrib.NewFactory()
	return exporter.NewFactory(original.Type(), original.CreateDefaultConfig,
		exporter.WithLogs(createLogs, original.LogsStability()),
		exporter.WithTraces(original.CreateTraces, original.TracesStability()),
		exporter.WithMetrics(original.CreateMetrics, original.MetricsStability()))
}
