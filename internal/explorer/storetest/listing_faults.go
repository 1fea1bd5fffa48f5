package storetest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// defines describes a version by its tools' names and the schemas of their argument n, in pairs.
func (s *script) defines(version string, pairs ...string) {
	var own [][]byte
	for i := 0; i < len(pairs); i += 2 {
		const tool = `{"tool":{"name":%q,"inputSchema":{"type":"object","properties":{"n":%s}}}}`
		own = append(own, fmt.Appendf(nil, tool, pairs[i], pairs[i+1]))
	}
	s.version = version
	r := s.add(event.TypeServerInfo, "")
	r.ServerInfo, r.OwnTools = []byte(`{}`), rawjson.Array(own...)
}

func checkListingFaults(t *testing.T, store storage.Store) {
	const (
		number, small, bare = `{"type":"number"}`, `{"type":"number","maximum":4}`, `{"type":"array"}`
		noItems             = "a definition that clients refuse: inputSchema/properties/n is an array without items"
		broken              = `breaking_change: get changed in 2, which breaks 2 of 6 calls that had worked, in 2 sessions: ` +
			`"n" must be at most 4`
	)
	// The calls have the numbers 1 to 6.
	used := func(s *script) {
		s.defines("1", "get", number)
		s.calls(6, "get", taking(10))
	}
	cases := map[string]struct {
		play func(*script)
		want string
	}{
		"bad": {func(s *script) { s.defines("1", "get", bare, "put", number) }, "open, bad_definition: get has " + noItems},
		"mended": {
			func(s *script) {
				s.defines("1", "get", bare)
				s.defines("2", "get", number)
				s.defines("1", "get", bare)
			},
			"fixed (redefined 2), bad_definition: get had " + noItems,
		},
		"bad again": {
			func(s *script) {
				s.defines("1", "get", bare)
				s.defines("1", "get", number)
				s.defines("1", "get", bare)
			},
			"open again, bad_definition: get has " + noItems,
		},
		"twice": {
			func(s *script) { s.defines("1", "get", number, "get", small) },
			"open, bad_definition: get has a definition that clients refuse: Another tool has the same name",
		},
		"cut by redaction": {func(s *script) { s.defines("1", "get", `"[Object]"`) }, ""},
		"compatible":       {func(s *script) { used(s); s.defines("2", "get", `{"maximum":6}`) }, ""},
		"breaking":         {func(s *script) { used(s); s.defines("2", "get", small) }, "open, " + broken},
		"taken back": {
			func(s *script) { used(s); s.defines("2", "get", small); s.defines("3", "get", number) }, "fixed (redefined 3), " + broken,
		},
		"never enforced": {func(s *script) {
			s.defines("1", "get", small)
			s.calls(6, "get", taking(10))
			s.defines("2", "get", `{"maximum":4}`)
		}, ""},
		"unused for a week": {func(s *script) { used(s); s.waits(8 * findings.Day); s.defines("2", "get", small) }, ""},
		"renamed": {
			func(s *script) { used(s); s.defines("2", "gets", number) },
			"open, breaking_change: get changed in 2, which breaks 6 of 6 calls that had worked, in 6 sessions: " +
				"The tool is not listed; the nearest name is gets",
		},
	}
	for server, c := range cases {
		s := newScript(server)
		c.play(s)
		Deliver(t, store, s.records)
	}
	q := queries(store)
	// The second look is answered from the caches.
	for range 2 {
		got := map[string]string{}
		for _, f := range answer(q.FindingsWith(t.Context(), everything, triage.AnyStatus, wholeList))(t).Items {
			got[f.Server] += stateOf(&f)
			assert.Equal(t, "agentcat-check --calls http://x --finding "+f.ID+" -- SERVER_COMMAND", f.Proof("http://x"))
		}
		for server, c := range cases {
			assert.Equal(t, c.want, got[server], server)
		}
	}
}
