// Package storetest is the contract that every storage.Store must meet. No shipped binary links it.
//
// It checks a store three ways: its methods against a reference that loops over a slice; the explorer's figures
// against a plain recount of generated events; and each kind of finding against traffic that must raise it and
// traffic that must not.
package storetest

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Opener returns an empty store that keeps events for ever, and closes it when the test ends.
type Opener func(t *testing.T) storage.Store

// Start is when all traffic of the suite begins, and Now is the clock of its queries.
var (
	Start = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	Now   = Start.Add(4 * 24 * time.Hour)
)

// Run runs the whole suite.
func Run(t *testing.T, open Opener) {
	runParallel(t, "generated", func(t *testing.T) {
		records := Generate(1, 1500)
		store, reference := open(t), NewReference()
		Deliver(t, store, records)
		write(t, reference, records)
		// The group ends before the erasure changes the store.
		t.Run("reads", func(t *testing.T) {
			for name, check := range map[string]func(*testing.T){
				"store":   func(t *testing.T) { checkStore(t, store, reference, 120) },
				"figures": func(t *testing.T) { checkFigures(t, queries(store), records) },
				"queries": func(t *testing.T) { CheckSameAnswers(t, reference, store) },
				"paging":  func(t *testing.T) { checkPaging(t, queries(store)) },
			} {
				runParallel(t, name, check)
			}
		})
		t.Run("erasure", func(t *testing.T) { checkErasure(t, store, records) })
	})
	runParallel(t, "findings", func(t *testing.T) { checkFindings(t, open) })
	runParallel(t, "evidence", func(t *testing.T) { checkEvidence(t, open) })
	for name, check := range map[string]func(*testing.T, storage.Store){
		"histories": checkHistories, "statuses": checkStatuses, "unused entry": checkUnusedEntry, "states": checkStates,
		"resolved slowness": checkResolvedSlowness,
		"listing faults":    checkListingFaults,
	} {
		runParallel(t, name, func(t *testing.T) { check(t, open(t)) })
	}
	RunCases(t, open)
}

// RunCases runs the part of Run that writes only a few events.
func RunCases(t *testing.T, open Opener) {
	for _, c := range []struct {
		name  string
		check func(*testing.T, storage.Store)
	}{
		{"empty", checkEmpty},
		{"replay", checkReplay},
		{"retries", checkRetries},
		{"variants", checkVariants},
		{"tasks", checkTasks},
		{"tool", checkTool},
		{"missing", checkMissing},
		{"search", checkSearch},
		{"whose events", checkWhoseEvents},
		{"hostile text", checkHostileText},
		{"one instant", checkOneInstant},
		{"wrong clock", checkWrongClock},
	} {
		runParallel(t, c.name, func(t *testing.T) { c.check(t, open(t)) })
	}
}

func runParallel(t *testing.T, name string, check func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		check(t)
	})
}

func queries(store storage.Store) *explorer.Queries {
	return explorer.New(store, explorer.Options{Now: func() time.Time { return Now }, Timeout: 5 * time.Minute})
}

func write(t *testing.T, store storage.Store, records []*event.Record) {
	t.Helper()
	entries := make([]*storage.Entry, len(records))
	for i, r := range records {
		entries[i] = storage.NewEntry(r)
	}
	require.NoError(t, store.Write(t.Context(), entries))
}

// Deliver writes records as a fleet would: in several batches, some late, and some twice.
func Deliver(t *testing.T, store storage.Store, records []*event.Record) {
	t.Helper()
	rng := rand.New(rand.NewPCG(2, 3))
	sent := slices.Clone(records)
	for range len(records)/10 + 1 {
		i, j := rng.IntN(len(sent)), rng.IntN(len(sent))
		sent[i], sent[j] = sent[j], sent[i]
		sent = slices.Insert(sent, rng.IntN(len(sent)), records[rng.IntN(len(records))])
	}
	for batch := range slices.Chunk(sent, len(sent)/4+1) {
		write(t, store, batch)
	}
}

// answer returns a query's value, and fails the test over its error: answer(q.Tools(…))(t).
func answer[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

var (
	everything query.Filter
	wholeList  = query.Page{Limit: query.MaxLimit}
)

func ids(rows []storage.Row) []string {
	all := []string{}
	for i := range rows {
		all = append(all, rows[i].ID)
	}
	return all
}
