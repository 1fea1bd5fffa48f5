package distribution

import (
	"context"

	"go.opentelemetry.io/collector/confmap"
	"go.uber.org/zap"
)

// converter edits the configuration each time that it has been read and merged.
type converter struct {
	logger *zap.Logger
	// starting is true until the configuration that is to run has been read once. A reload finds our own explorer running.
	starting bool
}

func (c *converter) create(set confmap.ConverterSettings) confmap.Converter {
	c.logger = set.Logger.Named(localKey)
	return c
}

func (c *converter) Convert(ctx context.Context, conf *confmap.Conf) error {
	err := c.applyLocalSetup(ctx, conf)
	c.starting = false
	if err != nil {
		return setupError{err}
	}
	return enableComponentHealth(conf)
}

// setupError is printed without the collector's account of where it arose.
type setupError struct{ error }
