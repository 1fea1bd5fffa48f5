package sqlite

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
)

// backUp returns a directory that holds a backup as its store.
func backUp(t *testing.T, s *Store) string {
	file, err := s.Backup(t.Context())
	require.NoError(t, err)
	content, err := io.ReadAll(file)
	require.NoError(t, err)
	require.NoError(t, file.Close())
	directory := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(directory, FileName), content, 0o600))
	return directory
}

func TestBackupsAmidWritesAndErasuresHoldWholeBatches(t *testing.T) {
	t.Parallel()
	const batchSize = 40
	records := storetest.Generate(1, 400)[:400]
	s := open(t, Options{segmentEvents: 30})
	write(t, s, records[:batchSize])
	var writing sync.WaitGroup
	writing.Go(func() {
		for batch := range slices.Chunk(records[batchSize:], batchSize) {
			passing := entries(storetest.Generate(2, 2))[1]
			passing.Row.ID, passing.Row.User = "evt_passing", "passing"
			written := errors.Join(s.Write(t.Context(), entries(batch)), s.Write(t.Context(), []*storage.Entry{passing}))
			_, erased := s.Erase(t.Context(), storage.UserEvents{User: "passing"})
			assert.NoError(t, errors.Join(written, erased))
		}
	})
	directories := []string{backUp(t, s), backUp(t, s), backUp(t, s)}
	writing.Wait()
	assert.NoFileExists(t, s.backupPath())

	for _, directory := range directories {
		restored := open(t, Options{Directory: directory})
		_, err := restored.Erase(t.Context(), storage.UserEvents{User: "passing"})
		require.NoError(t, err)
		health, err := restored.Health(t.Context())
		require.NoError(t, err)
		// A few records describe a server and are no event, so the count is rounded up.
		batches := (health.Events + batchSize - 1) / batchSize
		storetest.CheckHolds(t, restored, records[:batches*batchSize])
	}
}

func TestNoCopyOutlivesItsBackup(t *testing.T) {
	t.Parallel()
	directory := filled(t, storetest.Generate(1, 20))
	abandoned := filepath.Join(directory, FileName+".backup")
	require.NoError(t, os.WriteFile(abandoned, []byte("half a copy"), 0o600))
	s := open(t, Options{Directory: directory})
	s.sweeping.Wait()
	assert.NoFileExists(t, abandoned)

	gone, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.Backup(gone)
	require.Error(t, err)
	assert.NoFileExists(t, abandoned)
	backUp(t, s)
}
