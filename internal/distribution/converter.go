package distribution

import (
	"context"

	"go.opentelemetry.io/collector/confmap"
)

// converter edits the configuration each time that it has been read and merged.
type converter func(*confmap.Conf) error

func (c converter) Convert(_ context.Context, conf *confmap.Conf) error { return c(conf) }

func (c converter) factory() confmap.ConverterFactory {
	return confmap.NewConverterFactory(func(confmap.ConverterSettings) confmap.Converter { return c })
}
