package filestorageextension

import (
	"testing"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage"
	"github.com/stretchr/testify/assert"
)

func TestOnlyTheDefaultOfFsyncDiffersFromTheOriginal(t *testing.T) {
	want := filestorage.NewFactory().CreateDefaultConfig().(*filestorage.Config)
	want.FSync = true
	assert.Equal(t, want, NewFactory().CreateDefaultConfig())
}
