// Package filestorageextension is the collector's file_storage extension, with a guard against damaged files and full disks,
// and with fsync on by default. A distribution lists it in place of the original, whose type, keys and files it keeps.
package filestorageextension

import (
	"context"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"
)

// NewFactory returns a factory for the file_storage extension.
func NewFactory() extension.Factory {
	original := filestorage.NewFactory()
	create := func(_ context.Context, set extension.Settings, cfg component.Config) (extension.Extension, error) {
		return &guardedStorage{factory: original, set: set, cfg: cfg.(*filestorage.Config)}, nil
	}
	defaults := func() component.Config {
		cfg := original.CreateDefaultConfig().(*filestorage.Config)
		// Otherwise a power cut loses what was acknowledged, and can damage the whole file.
		cfg.FSync = true
		return cfg
	}
	return extension.NewFactory(original.Type(), defaults, create, original.Stability())
}
