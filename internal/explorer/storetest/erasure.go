package storetest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

func exported(t *testing.T, q *explorer.Queries, f query.Filter) (ids []string) {
	t.Helper()
	for e, err := range q.Export(t.Context(), f) {
		require.NoError(t, err)
		ids = append(ids, e.ID)
	}
	return ids
}

// checkErasure removes what a user's export holds from generated records. All else must be as if they had never come.
func checkErasure(t *testing.T, store storage.Store, records []*event.Record) {
	const user = "user-3"
	q := queries(store)
	theirs := exported(t, q, query.Filter{User: user})
	left := slices.DeleteFunc(slices.Clone(records), func(r *event.Record) bool { return slices.Contains(theirs, r.ID) })
	require.Greater(t, len(theirs), 50)
	assert.EqualValues(t, len(theirs), answer(q.DeleteUser(t.Context(), user))(t))
	assert.Zero(t, answer(q.DeleteUser(t.Context(), user))(t))
	CheckHolds(t, store, left)
	checkFigures(t, q, left)

	// An erasure is no ban: what arrives afterwards is kept.
	write(t, store, records)
	CheckHolds(t, store, records)
}

// checkWhoseEvents has the confirmation, the export and the erasure agree with a list of whose each event is.
func checkWhoseEvents(t *testing.T, store storage.Store) {
	s, q, ctx := newScript("orders"), queries(store), t.Context()
	owned := map[string][]string{}
	of := func(owner string, r record) { owned[owner] = append(owned[owner], r.ID) }
	by := func(user string) record {
		r := s.call("get", `{}`)
		r.IdentifyActorGivenID = user
		return r
	}

	s.session = "shared"
	of("ann", by("ann").creates("ann's task"))
	for range 5 {
		of("ben", by("ben"))
	}
	of("ben", by("ben").creates("ben's task"))
	of("", by(""))
	of("ann", by("").partOf("ann's task"))

	s.session = "ann's"
	of("ann", s.add("mcp:initialize", ""))
	of("ann", by("ann"))
	of("ann", by("").creates("unnamed task"))
	of("ben", by("").partOf("ben's task"))

	s.session = ""
	of("ann", s.outcome("ann's task", event.TaskFailed))
	of("ann", s.outcome("unnamed task", event.TaskCompleted))
	of("ben", s.outcome("ben's task", event.TaskFailed))
	of("ann", by("ann").partOf("call of both"))
	of("ben", by("ben").partOf("call of both"))
	of("", by("").partOf("call of both"))
	of("", by(""))
	of("(none)", by("(none)"))
	of("((none))", by("((none))"))
	Deliver(t, store, s.records)

	for _, user := range []string{"ann", "ben", "(none)", "((none))"} {
		assert.ElementsMatch(t, owned[user], exported(t, q, query.Filter{User: query.Exactly(user)}), user)
		assert.EqualValues(t, len(owned[user]), answer(q.UserEvents(ctx, user))(t).Count(), user)
	}
	assert.Len(t, exported(t, q, query.Filter{User: "ann", Type: "mcp:initialize"}), 1, "other filters narrow a user's export")
	for _, user := range []string{"(none)", "ann"} {
		assert.EqualValues(t, len(owned[user]), answer(q.DeleteUser(ctx, user))(t), user)
	}
	assert.ElementsMatch(t, slices.Concat(owned["ben"], owned[""], owned["((none))"]), exported(t, q, everything))
}
