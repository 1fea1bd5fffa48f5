package distribution

import (
	"context"

	"go.opentelemetry.io/collector/confmap"
	"go.uber.org/zap"
)

// converter edits the configuration each time that it has been read and merged.
type converter struct {
	local  *localSetup
	logger *zap.Logger
}

func newConverterFactory(local *localSetup) confmap.ConverterFactory {
	return confmap.NewConverterFactory(func(set confmap.ConverterSettings) confmap.Converter {
		return converter{local, set.Logger.Named(localKey)}
	})
}

func (c converter) Convert(ctx context.Context, conf *confmap.Conf) error {
	if err := c.local.apply(ctx, conf, c.logger); err != nil {
		return setupError{err}
	}
	return enableComponentHealth(conf)
}

// setupError is printed without the collector's account of where it arose.
type setupError struct{ error }
