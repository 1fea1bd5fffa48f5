package storetest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// history is the life of one tool, with the right answers: each finding as stateOf writes it, and each release's trend.
type history struct {
	name     string
	play     func(*script)
	want     []string
	releases string
}

// ships plays a version's calls of get, of which so many fail, spread among the others.
func (s *script) ships(version string, failures, calls int) {
	s.version = version
	s.calls(calls, "get", func(i int, r record) {
		if (i+1)*failures/calls > i*failures/calls {
			r.fails("no")
		}
	})
}

func (s *script) runs(version string, calls int, ms float64) {
	s.version = version
	s.calls(calls, "get", taking(ms))
}

func (s *script) waits(d time.Duration) { s.now = s.now.Add(d) }

func stalling(i int, r record) {
	if r.takes(50); i%10 == 9 {
		r.takes(9000)
	}
}

func byCustomer(customers int) func(int, record) {
	return func(i int, r record) {
		r.fails(fmt.Sprintf("No account for %c%crina here", 'A'+i%customers%26, 'a'+i%customers/26))
	}
}

func stateOf(f *triage.Finding) string {
	state := string(f.Status)
	if f.Regressed {
		state += " again"
	}
	if f.Fix != nil {
		state += fmt.Sprintf(" (%s %s)", f.Fix.Reason, f.FixedIn)
	}
	return fmt.Sprintf("%s, %s: %s", state, f.Kind, strings.ReplaceAll(f.Summary, f.Server, "SERVER"))
}

const (
	fourOf16   = "failing_tool: get failed 4 of 16 calls (25%), in 4 sessions: no"
	tenOf20    = "failing_tool: get failed 10 of 20 calls (50%), in 10 sessions: no"
	nineOfNine = "regression: get got worse from 1.0 to 1.1, and failed 9 of 9 calls (100%), in 9 sessions: no"
)

var histories = []history{
	{
		"a later version fixes it", func(s *script) { s.ships("1.0.0", 4, 16); s.ships("1.0.1", 0, 24) },
		[]string{"fixed (later_version 1.0.1), " + fourOf16},
		"1.0.1 same",
	},
	{
		"too few calls to show a fix", func(s *script) { s.ships("1.0.0", 4, 16); s.ships("1.0.1", 0, 12) },
		[]string{"open, " + fourOf16},
		"1.0.1 unknown",
	},
	{
		"it comes back", func(s *script) { s.ships("1.0.0", 4, 16); s.ships("1.0.1", 0, 24); s.ships("1.0.2", 5, 12) },
		[]string{"open again, regression: get got worse from 1.0.1 to 1.0.2, and failed 5 of 12 calls (42%), in 5 sessions: no"},
		"1.0.2 worse, 1.0.1 same",
	},
	{
		"it comes back in the version that fixed it", func(s *script) { s.ships("1.0", 10, 20); s.ships("1.1", 0, 60); s.ships("1.1", 3, 3) },
		[]string{"open again, failing_tool: get failed 3 of 3 calls (100%), in 3 sessions: no"},
		"1.1 same",
	},
	{
		"a small release breaks it", func(s *script) { s.ships("1.0", 0, 12); s.ships("1.1", 9, 9) },
		[]string{"open, " + nineOfNine},
		"1.1 worse",
	},
	{"to fail quickly is no gain", func(s *script) {
		s.calls(40, "get", func(i int, r record) {
			if r.takes(80); i%2 == 0 {
				r.fails("no").takes(5)
			}
		})
		s.runs("1.1", 40, 80)
	}, []string{"fixed (later_version 1.1), failing_tool: get failed 20 of 40 calls (50%), in 20 sessions: no"}, "1.1 same"},
	{
		"a version with few calls hides nothing", func(s *script) { s.ships("1.0", 0, 60); s.ships("1.1", 0, 5); s.ships("1.2", 150, 200) },
		[]string{"open, regression: get got worse from 1.0 to 1.2, and failed 150 of 200 calls (75%), in 150 sessions: no"},
		"1.2 worse, 1.1 same",
	},
	{"less slow is still slow", func(s *script) { s.runs("1.0", 30, 50); s.runs("1.1", 30, 5000); s.runs("1.2", 30, 3000) }, []string{
		"open, regression: get got slower from 1.0 to 1.1: p50 rose from 53 ms to 5.0 s. " +
			"It took 90 ms or more in 60 of 60 successful calls (100%), in 60 sessions",
	}, "1.2 same, 1.1 worse"},
	{
		"a few slow calls keep a badge from green", func(s *script) { s.runs("1.0", 60, 50); s.runs("1.1", 17, 50); s.runs("1.1", 3, 900) },
		nil, "1.1 unknown",
	},
	{"quick again", func(s *script) { s.runs("1.0", 30, 50); s.runs("1.1", 30, 5000); s.runs("1.2", 30, 50) }, []string{
		"fixed (later_version 1.2), regression: get got slower from 1.0 to 1.1: p50 rose from 53 ms to 5.0 s. " +
			"It took 90 ms or more in 30 of 30 successful calls (100%), in 30 sessions",
	}, "1.2 same, 1.1 worse"},
	{
		"rolled back", func(s *script) { s.ships("1.0", 0, 30); s.ships("1.1", 9, 9); s.ships("1.0", 0, 10) },
		[]string{"fixed (withdrawn 1.0), " + nineOfNine},
		"1.1 worse",
	},
	{"a canary is no rollback", func(s *script) {
		for range 9 {
			s.ships("1.0", 0, 10)
			s.ships("1.1", 1, 1)
		}
		s.ships("1.0", 0, 60)
	}, []string{"open, " + nineOfNine}, "1.1 worse"},
	{
		"a forgotten version", func(s *script) { s.ships("2.0.0", 0, 40); s.ships("1.9.0", 10, 20) },
		[]string{"fixed (later_version 2.0.0), " + tenOf20},
		"2.0.0 same",
	},
	{"back to the version that had it", func(s *script) {
		s.ships("1.0", 10, 20)
		s.ships("1.1", 0, 40)
		s.waits(3 * findings.Day)
		s.ships("1.0", 10, 20)
	}, []string{"open again, " + tenOf20}, "1.1 same"},
	{"a slow clock", func(s *script) {
		s.ships("f00d", 0, 12)
		s.ships("beef", 9, 9)
		s.records[15].Timestamp = s.now.Add(-3 * findings.Day)
	}, []string{"open, " + strings.NewReplacer("1.0", "f00d", "1.1", "beef").Replace(nineOfNine)}, "beef worse"},
	{"a new tool that fails", func(s *script) {
		s.ships("1.0", 0, 40)
		s.ships("1.1", 0, 40)
		s.calls(200, "put", failing(1, "no"))
	}, []string{"open, failing_tool: put failed 200 of 200 calls (100%), in 200 sessions: no"}, "1.1 worse"},
	{
		"each message differs", func(s *script) { s.calls(30, "get", byCustomer(30)) },
		[]string{"open, failing_tool: get failed 30 of 30 calls (100%), in 30 sessions, with 30 different messages"},
		"",
	},
	{"many messages recur, beside one cause", func(s *script) {
		s.calls(120, "get", byCustomer(30))
		s.calls(40, "get", failing(1, "no"))
	}, []string{
		"open, failing_tool: get failed 120 of 160 calls (75%), in 120 sessions, with 30 different messages",
		"open, failing_tool: get failed 40 of 160 calls (25%), in 40 sessions: no",
	}, ""},
	{"a release makes some calls stall", func(s *script) {
		s.runs("1.0", 100, 45)
		s.version = "1.1"
		s.calls(300, "get", stalling)
	}, []string{
		"open, regression: get got slower from 1.0 to 1.1: p95 rose from 53 ms to 9.1 s. " +
			"It took 80 ms or more in 30 of 300 successful calls (10%), in 30 sessions",
	}, "1.1 worse"},
	{
		"some calls always stalled", func(s *script) { s.calls(300, "get", stalling) },
		[]string{"open, slow_calls: get took 2.5 s or more in 30 of 300 successful calls (10%), in 30 sessions"},
		"",
	},

	{
		"it stops in the same version", func(s *script) {
			s.ships("1.0", 10, 20)
			s.ships("1.0", 0, 40)
			s.waits(25 * time.Hour)
			s.ships("1.0", 0, 1)
		},
		[]string{"fixed (stopped 1.0), " + tenOf20},
		"",
	},
	{
		"but not within a day", func(s *script) { s.ships("1.0", 10, 20); s.waits(23 * time.Hour); s.ships("1.0", 0, 180) },
		[]string{"open, failing_tool: get failed 10 of 200 calls (5.0%), in 10 sessions: no"},
		"",
	},
	{"it stops and comes back, with no versions", func(s *script) {
		s.ships("", 10, 20)
		s.waits(25 * time.Hour)
		s.ships("", 0, 40)
		s.ships("", 3, 3)
	}, []string{"open again, failing_tool: get failed 3 of 3 calls (100%), in 3 sessions: no"}, ""},
	{"an outage is not the release's", func(s *script) {
		s.ships("1.0", 0, 60)
		s.ships("1.1", 0, 60)
		s.waits(2 * findings.Day)
		s.ships("1.1", 20, 20)
	}, []string{"open, failing_tool: get failed 20 of 20 calls (100%), in 20 sessions: no"}, "1.1 worse"},
	{"calls with no version during a release", func(s *script) {
		s.ships("1.0", 10, 20)
		s.ships("1.1", 0, 3)
		s.ships("", 2, 6)
		s.ships("1.1", 0, 40)
	}, []string{"fixed (later_version 1.1), failing_tool: get failed 12 of 26 calls (46%), in 12 sessions: no"}, "1.1 same"},
	{
		"good calls with no version prove no release", func(s *script) { s.ships("1.0", 10, 20); s.ships("1.1", 0, 2); s.ships("", 0, 60) },
		[]string{"open, " + tenOf20},
		"1.1 unknown",
	},
	{
		"the tool is gone", func(s *script) {
			s.describe("get")
			s.ships("1.0", 5, 5)
			s.version = "1.1"
			s.describe()
		},
		[]string{"fixed (unlisted 1.1), failing_tool: get failed 5 of 5 calls (100%), in 5 sessions: no"},
		"",
	},
	{"the missing tool works", func(s *script) {
		s.describe("put")
		s.calls(4, "get", failing(1, "Unknown tool: get"))
		s.version = "1.1"
		s.describe("get", "put")
		s.ships("1.1", 0, 1)
	}, []string{"fixed (works 1.1), missing_tool: get was called 4 times before it existed, in 4 sessions"}, "1.1 unknown"},
	{
		"the server starts", func(s *script) { s.crashes(); s.ships("1.0", 0, 1) },
		[]string{"fixed (answers ), failed_start: SERVER did not start. " + exited},
		"",
	},
	{
		"and then does not", func(s *script) { s.crashes(); s.ships("1.0", 0, 1); s.crashes() },
		[]string{"open again, failed_start: SERVER does not start. " + exited},
		"",
	},
	{"what hurts now comes first, with or without sessions", func(s *script) {
		s.calls(12, "old", failing(1, "no"))
		s.waits(3*findings.Day + time.Hour)
		s.calls(6, "get", failing(1, "no"))
		s.calls(8, "put", func(_ int, r record) { r.fails("no").SessionID = "" })
	}, []string{
		"open, failing_tool: put failed 8 of 8 calls (100%): no",
		"open, failing_tool: get failed 6 of 6 calls (100%), in 6 sessions: no",
		"open, failing_tool: old failed 12 of 12 calls (100%), in 12 sessions: no",
	}, ""},
}

// checkHistories plays each history as a server of its own.
func checkHistories(t *testing.T, store storage.Store) {
	var records []*event.Record
	for i, h := range histories {
		s := newScript(fmt.Sprint("server", i))
		h.play(s)
		records = append(records, s.records...)
	}
	Deliver(t, store, records)
	q := queries(store)
	all := answer(q.FindingsWith(t.Context(), everything, triage.AnyStatus, wholeList))(t).Items
	releases := answer(q.Releases(t.Context(), everything, wholeList))(t).Items
	for i, h := range histories {
		t.Run(h.name, func(t *testing.T) {
			server := fmt.Sprint("server", i)
			var got, trends []string
			for _, f := range all {
				if f.Server != server {
					continue
				}
				got = append(got, stateOf(&f))
				if f.Messages == 0 {
					assert.Len(t, answer(q.Rows(t.Context(), f.Events, wholeList))(t).Items, int(f.Calls), "its filter lists its events")
				}
				for _, example := range f.Examples {
					assert.True(t, example.Failed() || *example.DurationMS >= f.SlowMS && f.SlowMS > 0, "its examples show it")
				}
			}
			for _, r := range releases {
				if r.Server == server && r.Previous != nil {
					trends = append(trends, fmt.Sprint(r.Version, " ", r.Trend))
				}
			}
			assert.Equal(t, h.want, got)
			assert.Equal(t, h.releases, strings.Join(trends, ", "))
		})
	}
}

// checkStatuses follows one finding through all that people and calls can do to it.
func checkStatuses(t *testing.T, store storage.Store) {
	s, ctx := newScript("shop"), t.Context()
	q := explorer.New(store, explorer.Options{Now: func() time.Time { return s.now.Add(time.Millisecond) }, Timeout: time.Minute})
	ships := func(version string, failures, calls int) {
		from := len(s.records)
		s.ships(version, failures, calls)
		write(t, store, s.records[from:])
	}
	ships("1.0", 10, 20)
	ships("1.1", 10, 20)
	id := answer(q.Findings(ctx, everything, wholeList))(t).Items[0].ID
	assert.Equal(t, "fnd_f09dab7812393e97", id, "stored states and links depend on how an ID is made")
	assert.Equal(t, id, answer(q.Findings(ctx, query.Filter{ServerVersion: "1.1", Tool: "get"}, wholeList))(t).Items[0].ID)
	state := func() string { return stateOf(new(answer(q.Finding(ctx, id))(t))) }
	set := func(status findings.Status) { require.Equal(t, status, answer(q.SetStatus(ctx, id, status))(t).Status) }

	set(findings.Resolved)
	assert.Empty(t, answer(q.Findings(ctx, everything, wholeList))(t).Items)
	s.waits(-10 * time.Second)
	ships("1.1", 3, 3)
	s.waits(time.Minute)
	ships("1.0", 3, 3)
	assert.Contains(t, state(), "resolved,", "neither a late event nor an old release reopens it")
	ships("1.1", 1, 4)
	assert.Equal(t, "open again, failing_tool: get failed 1 of 4 calls (25%), in 1 session: no", state())

	set(findings.Ignored)
	ships("1.2", 5, 5)
	assert.Contains(t, state(), "ignored,")
	set(findings.Open)
	ships("1.3", 0, 40)
	fixed := answer(q.Finding(ctx, id))(t)
	assert.Equal(t, "1.3", fixed.FixedIn)
	var changes []string
	for _, m := range fixed.History {
		changes = append(changes, string(m.Change))
	}
	assert.Equal(t, "began resolved ignored reopened fixed", strings.Join(changes, " "))

	// With most of its calls gone, the rest could not show the fix.
	answer(q.Watch(ctx))(t)
	gone := storage.UserEvents{User: "nobody"}
	for _, r := range s.records[len(s.records)-38:] {
		gone.Unnamed = append(gone.Unnamed, r.ID)
	}
	answer(store.Erase(ctx, gone))(t)
	assert.Contains(t, state(), "fixed (later_version 1.3)")
	ships("1.3", 1, 1)
	assert.Contains(t, state(), "open again,")

	_, err := q.SetStatus(ctx, id, findings.Fixed)
	require.ErrorAs(t, err, new(*query.ParameterError))
	_, err = q.SetStatus(ctx, "fnd_0", findings.Ignored)
	require.ErrorIs(t, err, query.ErrNotFound)
	_, err = explorer.New(store, explorer.Options{ReadOnly: true}).SetStatus(ctx, id, findings.Ignored)
	require.ErrorIs(t, err, query.ErrReadOnly)
}

// checkResolvedSlowness has quick calls leave a finding of slow calls resolved.
func checkResolvedSlowness(t *testing.T, store storage.Store) {
	s, ctx := newScript("shop"), t.Context()
	q := explorer.New(store, explorer.Options{Now: func() time.Time { return s.now }, Timeout: time.Minute})
	s.runs("1.0", 30, 50)
	s.runs("1.1", 30, 5000)
	write(t, store, s.records)
	id := answer(q.Findings(ctx, everything, wholeList))(t).Items[0].ID
	answer(q.SetStatus(ctx, id, findings.Resolved))(t)
	s.runs("1.1", 10, 50)
	write(t, store, s.records)
	assert.Equal(t, findings.Resolved, answer(q.Finding(ctx, id))(t).Status)
	s.runs("1.1", 1, 5000)
	write(t, store, s.records)
	assert.True(t, answer(q.Finding(ctx, id))(t).Regressed)
}

// checkUnusedEntry has a server's unused tools stand together, after every failure.
func checkUnusedEntry(t *testing.T, store storage.Store) {
	s, ctx, q := newScript("shop"), t.Context(), queries(store)
	s.describe("get", "a", "b", "c")
	s.ships("1.0", 3, 30)
	write(t, store, s.records)
	board := answer(q.Board(ctx, everything, findings.Open, wholeList))(t).Items
	require.Len(t, board, 2)
	entry := board[1]
	assert.Equal(t, "shop lists 3 tools that were in none of 30 calls, and cost 300 tokens in every listing", entry.Summary)
	assert.Len(t, answer(q.Findings(ctx, everything, wholeList))(t).Items, 4, "scripts get each tool by itself")

	answer(q.SetStatus(ctx, entry.Unused[0].ID, findings.Ignored))(t)
	assert.Equal(t, int64(200), answer(q.Finding(ctx, entry.ID))(t).Tokens)
	answer(q.SetStatus(ctx, entry.ID, findings.Ignored))(t)
	assert.Len(t, answer(q.Findings(ctx, everything, wholeList))(t).Items, 1)
}

func checkStates(t *testing.T, store storage.Store) {
	ctx := t.Context()
	assert.Empty(t, answer(store.States(ctx, ""))(t))
	at := time.Now().UTC().Truncate(time.Microsecond)
	newer := storage.State{Key: "a/%_'", Value: []byte(`"é\\"`), Time: at}
	lasting := storage.State{Key: "a/lasting", Value: []byte(`1`), Time: at, Expires: at.Add(time.Hour)}
	require.NoError(t, store.PutStates(ctx, newer, lasting, storage.State{Key: "b/", Value: []byte(`2`), Time: at}))
	require.NoError(t, store.PutStates(ctx, storage.State{Key: newer.Key, Value: []byte(`0`), Time: at.Add(-time.Microsecond)}))
	assert.ElementsMatch(t, []storage.State{newer, lasting}, answer(store.States(ctx, "a/"))(t))
	assert.Equal(t, []storage.State{newer}, answer(store.States(ctx, "a/%"))(t))

	lasting.Time, lasting.Expires = at.Add(time.Microsecond), at.Add(-time.Hour)
	require.NoError(t, store.PutStates(ctx, lasting))
	assert.Equal(t, []storage.State{newer}, answer(store.States(ctx, "a/"))(t))
}
