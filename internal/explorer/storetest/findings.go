package storetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// findingCase is traffic, and the summaries of all findings of one kind that it must raise.
type findingCase struct {
	kind triage.FindingKind
	name string
	play func(*script)
	want []string
}

func failing(every int, message string) func(int, record) {
	return func(i int, r record) {
		if i%every == 0 {
			r.fails(message)
		}
	}
}

func taking(ms float64) func(int, record) {
	return func(i int, r record) { r.takes(ms + float64(i%10)) }
}

func returning(texts ...string) func(*script) {
	return func(s *script) { s.calls(3*len(texts), "get", func(i int, r record) { r.returns(texts[i/3]) }) }
}

func thrice(arguments string, change func(i int, r record)) func(*script) {
	return func(s *script) {
		for i := range 3 {
			if r := s.call("job_status", strings.ReplaceAll(arguments, "#", fmt.Sprint(i))); change != nil {
				change(i, r)
			}
		}
	}
}

// releases plays 60 calls in each of several versions.
func releases(changes ...func(int, record)) func(*script) {
	return func(s *script) {
		for i, change := range changes {
			// Version 1.10 comes after 1.9, though it sorts before.
			s.version = fmt.Sprint("1.", 9+i)
			s.calls(60, "get", change)
		}
	}
}

func tokens(n int32) func(int, record) { return func(_ int, r record) { r.OutputTokens = &n } }

const exited = "The server exited with code 1 before it answered."

// handshake adds one that failed with an error of that type, or one that worked.
func (s *script) handshake(address, errorType, message string) record {
	r := s.add("mcp:initialize", address)
	if r.SessionID = ""; errorType != "" {
		r.SetError(agentcat.ErrorData{Type: errorType, Message: message, Code: 1})
	}
	return r
}

func (s *script) crashes() { s.handshake("", event.ErrorStartFailed, exited+"\nTOKEN is not set") }

func (s *script) isDown() { s.handshake(s.server+":3000", event.ErrorUnreachable, "No connection") }

func (s *script) answersAs(server, transport string) {
	r := s.call("get", fmt.Sprintf(`{"n":%d}`, len(s.records)))
	r.ServerName, r.Transport = server, transport
}

var findingCases = []findingCase{
	{triage.FailedStart, "once is enough", (*script).crashes, []string{"SERVER does not start. " + exited}},
	{triage.FailedStart, "broken again", func(s *script) {
		s.crashes()
		s.calls(1, "get", nil)
		s.crashes()
		s.crashes()
	}, []string{"SERVER does not start. " + exited}},
	{triage.FailedStart, "called since", func(s *script) { s.crashes(); s.calls(1, "get", nil) }, nil},
	{triage.FailedStart, "listed since", func(s *script) { s.crashes(); s.describe("get") }, nil},
	{triage.FailedStart, "a refusal is an answer", func(s *script) { s.crashes(); s.handshake("", "-32602", "Unsupported version") }, nil},
	{triage.FailedStart, "an upstream that stays down", func(s *script) {
		// Each such case has an hour of its own, since the cases share a store.
		s.now = s.now.Add(time.Hour)
		s.answersAs("a neighbour", "tcp")
		s.isDown()
		s.calls(1, "get", failing(1, "No connection"))
		s.answersAs("a neighbour", "tcp")
		s.answersAs("a stdio server", "pipe")
	}, []string{"SERVER does not answer the handshake. No connection"}},
	{triage.FailedStart, "an upstream that is up, under its own name", func(s *script) {
		s.isDown()
		s.handshake(s.server+":3000", "", "").ServerName = "its own"
	}, nil},
	{triage.FailedStart, "an upstream whose address was corrected", func(s *script) {
		s.now = s.now.Add(2 * time.Hour)
		s.isDown()
		s.answersAs("a neighbour", "tcp")
	}, nil},

	{triage.FailingTool, "messages that differ in their values", func(s *script) {
		s.calls(12, "get", func(i int, r record) {
			if i < 3 {
				r.fails(fmt.Sprintf("Order 'A-%d' not found in /var/db/%d.json", i, i))
			}
		})
	}, []string{"get failed 3 of 12 calls (25%), in 3 sessions: Order <value> not found in <path>"}},
	{triage.FailingTool, "an argument that mends it", func(s *script) {
		for i := range 3 {
			s.session = fmt.Sprint(s.server, i)
			s.call("get", `{"id":1,"day":"today","context":"first try"}`).fails("bad day")
			s.call("get", `{"id":1,"day":"2026-03-02","context":"second try"}`)
		}
	}, []string{"get failed 3 of 6 calls (50%), in 3 sessions: bad day; it worked after a change to day"}},
	{triage.FailingTool, "tasks that fail", func(s *script) {
		s.calls(3, "export", func(_ int, r record) { s.outcome(r.creates(r.ID).CallID, event.TaskFailed).fails("disk 7 is full") })
	}, []string{"export started a task that failed in 3 of 3 calls (100%), in 3 sessions: disk <n> is full"}},
	{triage.FailingTool, "two failures", func(s *script) { s.calls(40, "get", failing(20, "no")) }, nil},
	{triage.FailingTool, "tasks that complete or are cancelled", func(s *script) {
		s.calls(6, "export", func(i int, r record) {
			s.outcome(r.creates(r.ID).CallID, []string{event.TaskCompleted, event.TaskCancelled}[i%2])
		})
	}, nil},
	{triage.FailingTool, "a tool that does not exist", func(s *script) { s.calls(5, "gett", failing(1, "Unknown tool: gett")) }, nil},

	{triage.HiddenFailure, "each plain form", returning(`{"error":"denied"}`, `{"status":"error"}`, `{"success":false}`, "Error: no", "Failed to open"), []string{
		"get reported an error as a success in 3 of 15 calls (20%), in 3 sessions: Error: no",
		"get reported an error as a success in 3 of 15 calls (20%), in 3 sessions: Failed to open",
		"get reported an error as a success in 3 of 15 calls (20%), in 3 sessions: denied",
		"get reported an error as a success in 3 of 15 calls (20%), in 3 sessions: status is error",
		"get reported an error as a success in 3 of 15 calls (20%), in 3 sessions: success is false",
	}},
	{triage.HiddenFailure, "results that only mention errors", returning(`{"error":null}`, "INFO up\nError: retried", `{"errors":0}`, "Errors found: 0"), nil},
	{triage.HiddenFailure, "errors that say so", func(s *script) { s.calls(5, "get", failing(1, "Error: no")) }, nil},

	{
		triage.Loop, "equal arguments, ours aside", thrice(`{"id":7,"context":"try #","agent_id":"#","session_id":"#"}`, nil),
		[]string{"job_status was called again and again with the same arguments: 3 calls, in 1 session"},
	},
	{
		triage.Loop, "equal hashes", thrice(`{"to":"[redacted:email:0123456789abcdef]"}`, nil),
		[]string{"job_status was called again and again with the same arguments: 3 calls, in 1 session"},
	},
	{triage.Loop, "two equal calls", func(s *script) { s.call("get", `{}`); s.call("get", `{}`); s.call("put", `{}`) }, nil},
	{triage.Loop, "other arguments", thrice(`{"id":900719925474099#0}`, nil), nil},
	{triage.Loop, "other sessions", thrice(`{}`, func(i int, r record) { r.SessionID += fmt.Sprint(i) }), nil},
	{triage.Loop, "no session", thrice(`{}`, func(_ int, r record) { r.SessionID = "" }), nil},
	{triage.Loop, "masks without a hash", thrice(`{"to":"[redacted:email]"}`, nil), nil},
	{triage.Loop, "arguments that were not recorded", thrice(`{}`, func(_ int, r record) { r.Parameters = nil }), nil},
	{triage.Loop, "polling a task", thrice(`{}`, func(_ int, r record) { r.EventType = "mcp:tasks/get" }), nil},
	{triage.Loop, "polling a job", thrice(`{"id":7}`, func(_ int, r record) { r.returns(`{"status":"running"}`) }), nil},
	{triage.Loop, "rounds of one call", thrice(`{}`, func(i int, r record) {
		r.partOf(r.ServerName).tagged(event.TagMRTR, []string{"input_required", "continuation", "continuation"}[i])
	}), nil},

	{
		triage.UnusedTool, "listed and never called", func(s *script) { s.describe("get", "purge"); s.calls(20, "get", nil) },
		[]string{"purge was in none of 20 calls to SERVER, and costs 100 tokens in every listing"},
	},
	{triage.UnusedTool, "a server that is hardly used", func(s *script) { s.describe("get", "purge"); s.calls(19, "get", nil) }, nil},
	{triage.UnusedTool, "taken off the list", func(s *script) { s.describe("get", "purge"); s.calls(20, "get", nil); s.describe("get") }, nil},
	{triage.UnusedTool, "only just listed", func(s *script) { s.describe("get"); s.calls(20, "get", nil); s.describe("get", "purge") }, nil},
	{triage.UnusedTool, "the tool for reports", func(s *script) { s.describe("get", storage.ReportTool); s.calls(20, "get", nil) }, nil},

	{
		triage.LargeResult, "counted tokens", func(s *script) { s.calls(3, "dump", tokens(25_000)); s.calls(2, "dump", tokens(5)) },
		[]string{"dump returned 25,000 tokens on average, and up to 25,000, in 3 of 5 calls, in 3 sessions"},
	},
	{
		triage.LargeResult, "a sender that does not count", returning(strings.Repeat("x", 32<<10)),
		[]string{"get returned 9,363 tokens on average, and up to 9,363, in 3 of 3 calls, in 3 sessions"},
	},
	{triage.LargeResult, "ordinary results", func(s *script) { s.calls(30, "dump", tokens(storage.LargeResultTokens-1)) }, nil},
	{triage.LargeResult, "one outlier", func(s *script) { s.calls(1, "dump", tokens(90_000)); s.calls(9, "dump", tokens(5)) }, nil},

	{
		triage.MissingTool, "reports", func(s *script) { s.calls(2, storage.ReportTool, nil) },
		[]string{"Agents told SERVER 2 times that it lacks a tool, in 2 sessions"},
	},
	{triage.MissingTool, "a name that does not exist", func(s *script) {
		s.describe("get_order", "put_order")
		s.calls(2, "getOrders", failing(1, "MCP error -32602: Tool getOrders not found"))
	}, []string{"getOrders does not exist, and was called 2 times, in 2 sessions; the nearest name is get_order"}},
	{triage.MissingTool, "a thing that is not found", func(s *script) { s.calls(5, "get", failing(1, "Order not found")) }, nil},
	{triage.MissingTool, "a listed tool that looks up tools", func(s *script) { s.describe("run"); s.calls(5, "run", failing(1, "Unknown tool: saw")) }, nil},

	{
		triage.Regression, "more failures", releases(nil, failing(3, "no")),
		[]string{"get got worse from 1.9 to 1.10, and failed 20 of 60 calls (33%), in 20 sessions: no"},
	},
	{
		triage.Regression, "slower", releases(taking(20), taking(400), taking(400)),
		[]string{"get got slower from 1.9 to 1.10: p50 rose from 24 ms to 410 ms. " +
			"It took 49 ms or more in 120 of 120 successful calls (100%), in 120 sessions"},
	},
	{triage.Regression, "a changed definition", func(s *script) {
		s.describe("get:Takes a day")
		s.calls(60, "get", nil)
		s.describe("get:Takes a time")
		s.calls(60, "get", failing(2, "no"))
	}, []string{"get got worse when its definition changed, and failed 30 of 60 calls (50%), in 30 sessions: no"}},
	{triage.Regression, "as bad as before", releases(failing(4, "no"), failing(3, "no")), nil},
	{triage.Regression, "better", releases(failing(2, "no"), nil), nil},
	{triage.Regression, "mended since", releases(nil, failing(2, "no"), nil), nil},
	{triage.Regression, "slower by a trifle", releases(taking(2), taking(12)), nil},
	{triage.Regression, "too few failures", func(s *script) {
		s.calls(60, "get", nil)
		s.version = "2.0"
		s.calls(2, "get", failing(1, "no"))
	}, nil},
}

// checkFindings plays each case as a server of its own.
func checkFindings(t *testing.T, open Opener) {
	store := open(t)
	var records []*event.Record
	for i, c := range findingCases {
		s := newScript(fmt.Sprint("server", i))
		c.play(s)
		records = append(records, s.records...)
	}
	Deliver(t, store, records)
	q := queries(store)
	all := answer(q.Findings(t.Context(), everything, wholeList))(t).Items
	down := slices.IndexFunc(all, func(f triage.Finding) bool { return f.Kind != triage.FailedStart })
	require.Equal(t, 3, down, "servers that do not start come first")
	assert.Equal(t, int64(2), all[0].Calls, "only the attempts since it last ran count")
	assert.Equal(t, &triage.StartFailure{Type: event.ErrorStartFailed, Cause: exited, ExitCode: 1, LastWords: "TOKEN is not set"}, all[0].Start)
	for i := down + 1; i < len(all); i++ {
		assert.GreaterOrEqual(t, all[i-1].Sessions, all[i].Sessions, "findings are ranked by the sessions that they hurt")
	}
	for i, c := range findingCases {
		t.Run(string(c.kind)+"/"+c.name, func(t *testing.T) {
			var got []string
			server := fmt.Sprint("server", i)
			ofServer := answer(q.Findings(t.Context(), query.Filter{Server: server}, wholeList))(t).Items
			assert.Len(t, slices.DeleteFunc(slices.Clone(all), func(f triage.Finding) bool { return f.Server != server }), len(ofServer))
			for _, finding := range ofServer {
				if finding.Kind == c.kind {
					got = append(got, strings.ReplaceAll(finding.Summary, server, "SERVER"))
					proof := ids(answer(q.Rows(t.Context(), finding.Events, wholeList))(t).Items)
					require.Len(t, proof, int(finding.Calls), "its filter lists its events")
					assert.Equal(t, proof[:min(len(proof), 5)], finding.EventIDs)
					assert.NotEmpty(t, finding.Advice)
				}
			}
			assert.Equal(t, c.want, got)
		})
	}
}
