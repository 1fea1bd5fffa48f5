package storetest

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/retries"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// checkRetries has a session and a tool for each case. Each begins with a failure that takes 3 seconds.
func checkRetries(t *testing.T, store storage.Store) {
	const mended = `{"order":"ORD-1","weight":3}`
	wait := func(s *script, d time.Duration) *script {
		s.now = s.now.Add(d)
		return s
	}
	cases := map[string]struct {
		then func(s *script)
		// marks has a word for each later call, and fix the arguments that the group's page names.
		marks []string
		fix   string
	}{
		"a retry":          {func(s *script) { wait(s, time.Minute).call("ship", mended) }, []string{"worked"}, "weight"},
		"a parallel call":  {func(s *script) { s.call("ship", mended) }, []string{""}, ""},
		"30 minutes later": {func(s *script) { wait(s, 30*time.Minute).call("ship", mended) }, []string{""}, ""},
		"another order":    {func(s *script) { wait(s, time.Minute).call("ship", `{"order":"ORD-2","weight":3}`) }, []string{""}, ""},
		"another agent":    {func(s *script) { wait(s, time.Minute).call("ship", mended).tagged(event.TagAgentID, "b") }, []string{""}, ""},
		"a task that runs": {func(s *script) { wait(s, time.Minute).call("ship", mended).creates("task") }, []string{"retry"}, ""},
		"only asks for input": {func(s *script) {
			wait(s, time.Minute).call("ship", mended).tagged(event.TagMRTR, "input_required")
		}, []string{"retry"}, ""},
		"asks, and works": {func(s *script) {
			wait(s, time.Minute).call("ship", mended).tagged(event.TagMRTR, "input_required")
			s.call("ship", mended).tagged(event.TagMRTR, "continuation")
		}, []string{"retry", "worked"}, "weight"},
		"a parallel call, and the retry": {func(s *script) {
			s.call("ship", `{"order":"ORD-1","gift":true}`)
			wait(s, time.Minute).call("ship", mended)
		}, []string{"", "worked"}, "weight"},
		"the second retry": {func(s *script) {
			wait(s, time.Minute).call("ship", `{"order":"ORD-1"}`).fails("No weight")
			s.call("ship", mended)
		}, []string{"retry", "worked"}, "weight"},
	}
	q := queries(store)
	for name, c := range cases {
		s := newScript(name)
		s.call("ship", `{"order":"ORD-1","weight":99}`).fails("Too heavy").takes(3000)
		c.then(s)
		write(t, store, s.records)

		var marks []string
		for _, step := range answer(q.Replay(t.Context(), s.session, "", wholeList))(t).Steps.Items[1:] {
			switch {
			case step.RetryWorked:
				marks = append(marks, "worked")
			case step.RetryOf != "":
				marks = append(marks, "retry")
			default:
				marks = append(marks, "")
			}
		}
		assert.Equal(t, c.marks, marks, name)
		recovery := answer(q.Errors(t.Context(), query.Filter{Server: name, ErrorGroup: "Too heavy"}, wholeList))(t).Items[0].Recovery
		if c.fix == "" {
			assert.Equal(t, &retries.Recovery{Sampled: 1, Fixes: []retries.Fix{}}, recovery, name)
		} else if assert.Len(t, recovery.Fixes, 1, name) {
			assert.Equal(t, c.fix, recovery.Fixes[0].Changes[0].Path, name)
		}
	}
}

func checkVariants(t *testing.T, store storage.Store) {
	s := newScript("crm")
	for _, name := range []string{"Alice", "Bob", "Alice"} {
		s.call("find", fmt.Sprintf(`{"name":%q}`, name)).fails("No customer named " + name)
	}
	for i := range 12 {
		s.call("find", `{}`).fails(fmt.Sprint("Parcel ", 400+i, " not found"))
	}
	Deliver(t, store, s.records)

	q := queries(store)
	groups := answer(q.Errors(t.Context(), everything, wholeList))(t).Items
	require.Len(t, groups, 2)
	parcels := answer(q.Errors(t.Context(), groups[0].Events, wholeList))(t).Items[0].Variants
	assert.Equal(t, []int{12, 12, 10}, []int{parcels.Sampled, parcels.Distinct, len(parcels.Items)})
	assert.Equal(t, &explorer.Variants{Sampled: 3, Distinct: 2, Items: []explorer.Variant{
		{Message: "No customer named Alice", Count: 2, EventID: s.records[2].ID},
		{Message: "No customer named Bob", Count: 1, EventID: s.records[1].ID},
	}}, answer(q.Errors(t.Context(), groups[1].Events, wholeList))(t).Items[0].Variants)
}
