package kafkaexporter

import (
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

const helperScope = "go.opentelemetry.io/collector/exporter/exporterhelper"

// withoutHelperTelemetry keeps the metrics and warnings of Kafka's client, but not the original's account of each
// attempt: it counts and logs as lost what our queue keeps. The queue reports the same errors itself.
func withoutHelperTelemetry(set exporter.Settings) exporter.Settings {
	set.MeterProvider = meters{set.MeterProvider}
	core := set.Logger.Core()
	set.Logger = set.Logger.WithOptions(zap.IncreaseLevel(zap.LevelEnablerFunc(func(level zapcore.Level) bool {
		return level != zap.ErrorLevel && core.Enabled(level)
	})))
	return set
}

type meters struct{ metric.MeterProvider }

func (m meters) Meter(scope string, opts ...metric.MeterOption) metric.Meter {
	if scope == helperScope {
		return noop.Meter{}
	}
	return m.MeterProvider.Meter(scope, opts...)
}
