package sqlite

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
)

func TestMigrationGoesOnAfterAKill(t *testing.T) {
	t.Parallel()
	records, directory := storetest.Generate(5, 300), t.TempDir()
	s := open(t, Options{Directory: directory, segmentEvents: 64})
	s.sweeping.Wait()
	for i, batch := range slices.Collect(slices.Chunk(storetest.ByOtherRules(records), 40)) {
		require.NoError(t, s.Write(t.Context(), batch))
		if i == 0 {
			unbundle(t, s)
		}
	}
	require.NoError(t, s.write(t.Context(), func(w *writer) {
		w.script("PRAGMA user_version = 2; INSERT INTO postings SELECT first_seq, 'parcel', x'00' FROM segments")
	}))

	// The files as they are while a step runs are what a kill leaves.
	var kills []string
	for done := false; !done; {
		health, err := s.Health(t.Context())
		require.NoError(t, err)
		assert.Equal(t, health.Events-120*int64(len(kills)), health.Migrating)
		require.NoError(t, s.write(t.Context(), func(w *writer) {
			done = w.migrateSome(120)
			w.fail(w.db.CacheFlush())
			kills = append(kills, t.TempDir())
			require.NoError(t, os.CopyFS(kills[len(kills)-1], os.DirFS(directory)))
		}))
	}
	require.Greater(t, len(kills), 2)
	for _, killed := range kills {
		reopened := open(t, Options{Directory: killed, segmentEvents: 64, migrationBatch: 50})
		storetest.CheckHolds(t, reopened, records)
		require.NoError(t, reopened.read(t.Context(), func(v *view) {
			_, kept := v.number(names, "An old group")
			assert.False(t, kept)
			assert.False(t, v.query("SELECT 1 FROM postings WHERE term = 'parcel'").scan())
		}))
	}
}
