package storetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// AwaitMigration returns once a store has read all of its events by today's rules.
func AwaitMigration(t *testing.T, store storage.Store) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); answer(store.Health(t.Context()))(t).Migrating > 0; time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the migration does not end")
	}
}

// ByOtherRules returns entries in which everything that a migration revises is wrong.
func ByOtherRules(records []*event.Record) []*storage.Entry {
	entries := make([]*storage.Entry, len(records))
	for i, r := range records {
		entries[i] = storage.NewEntry(r)
		row := &entries[i].Row
		switch {
		case row.Outcome == storage.OutcomeHiddenFailure:
			row.Outcome, row.Message, row.ErrorGroup = storage.OutcomeOK, "", ""
		case row.ErrorGroup != "":
			row.ErrorGroup = "An old group"
		case row.Class == storage.ClassCall && i%7 == 0:
			row.Outcome, row.Message, row.ErrorGroup = storage.OutcomeHiddenFailure, "ok", "An old group"
		}
		if row.ArgumentsKey != 0 && i%2 == 0 {
			row.ArgumentsKey = 1
		}
	}
	return entries
}
