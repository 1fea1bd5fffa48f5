package sqlite

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
)

// open returns a store whose segments are small, so that a few events fill many.
func open(t *testing.T, opts Options) *Store {
	t.Helper()
	if opts.Directory == "" {
		opts.Directory = t.TempDir()
	}
	if opts.segmentEvents == 0 {
		opts.segmentEvents = 100
	}
	opts.Warn = func(err error) { t.Error(err) }
	s, err := Open(opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func TestContract(t *testing.T) {
	t.Parallel()
	storetest.Run(t, func(t *testing.T) storage.Store { return open(t, Options{}) })
}

// The suite's small cases never fill a segment of 100.
func TestContractWithTinySegments(t *testing.T) {
	t.Parallel()
	storetest.RunCases(t, func(t *testing.T) storage.Store { return open(t, Options{segmentEvents: 2}) })
}
