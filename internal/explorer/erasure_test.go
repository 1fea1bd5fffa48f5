package explorer_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
)

func TestASessionIsSharedHoweverManyUsersAnotherHas(t *testing.T) {
	t.Parallel()
	var entries []*storage.Entry
	add := func(session, user string) {
		at := storetest.Start.Add(time.Duration(len(entries)) * time.Second)
		entries = append(entries, &storage.Entry{Row: storage.Row{ID: fmt.Sprint(len(entries)), Time: at, Session: session, User: user}})
	}
	add("shared", "ben")
	add("shared", "")
	add("shared", "ann")
	add("crowded", "ann")
	for i := range storage.CountsBy(storage.Selection{}).Limit {
		add("crowded", fmt.Sprint("user-", i))
	}
	store := storetest.NewReference()
	require.NoError(t, store.Write(t.Context(), entries))

	found, err := explorer.New(store, explorer.Options{Timeout: 5 * time.Minute}).UserEvents(t.Context(), "ann")
	require.NoError(t, err)
	assert.Equal(t, storage.UserEvents{User: "ann", Named: 2}, found)
}
