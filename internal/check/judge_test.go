package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
)

func TestVerdictsOnArguments(t *testing.T) {
	const masked = ", but the recorded value was masked or cut"
	cut := `"` + strings.Repeat("x", 61) + `..."`
	for _, c := range []struct {
		schema, value string
		verdict       Verdict
		reason        string
	}{
		{`{"type":"integer"}`, `9007199254740993`, OK, ""},
		{`{"multipleOf":0.1}`, `0.3`, OK, ""},
		{`{"type":"string"}`, `4`, Breaks, `"a" must be of type string, not number`},
		{`{"format":"date"}`, `"yesterday"`, Breaks, `"a" must have the format date`},
		{`{"maximum":50}`, `51`, Breaks, `"a" must be at most 50`},
		{`{"pattern":"^(?!x)"}`, `"xy"`, Breaks, `"a" must match ^(?!x)`},
		{`{"items":{"enum":["x"]}}`, `["y","x","z"]`, Breaks, `"a[]" must be one of ["x"]`},
		{`{"items":[{"type":"string"}]}`, `[1]`, Breaks, `"a[]" must be of type string, not number`},
		{`{"anyOf":[{"type":"string"},{"type":"null"}]}`, `1`, Breaks, `"a" must be of type string or null`},
		{`{"anyOf":[{"type":"null"},{"required":["b"]}]}`, `{}`, Breaks, `"a.b" is required`},
		{`{"additionalProperties":false}`, `{"c":1,"b":1}`, Breaks, `"a.b" is not allowed; "a.c" is not allowed`},

		{`{"format":"email"}`, `"[redacted:email]"`, Unsure, `"a" must have the format email` + masked},
		{`{"type":"number"}`, `"[redacted:1f0c9a7be2d45c38]"`, Unsure, masked},
		{`{"type":"number"}`, `"mail [redacted:email]"`, Breaks, "not string"},
		{`{"anyOf":[{"format":"email","type":"string"},{"type":"null"}]}`, `"[REDACTED]"`, Unsure, masked},
		{`{"pattern":"x$"}`, cut, Unsure, masked},
		{`{"pattern":"x$"}`, `"Loading..."`, Breaks, "must match"},
		{`{"type":"object"}`, `"[Object]"`, Unsure, masked},
		{`{"items":{"type":"number"},"minItems":9}`, `[1,"[MaxProperties ~]"]`, Unsure, masked},
		{`{"required":["z"],"additionalProperties":false}`, `{"...":"[MaxProperties ~]"}`, Unsure, masked},
		{`{"required":["z"]}`, `{"b":"[redacted]"}`, Breaks, `"a.z" is required`},
		{`{"properties":{"b":{"format":"email"},"c":{"type":"null"}}}`, `{"b":"[redacted:email]","c":1}`, Breaks, `"a.c"`},
		{`{"type":"string"}`, `"[redacted]"`, OK, ""},

		{`{"properties":{"b":{"default":1}},"required":["b"]}`, `{}`, Unsure, `"a.b" is required, but has a default`},
		{`{"properties":{"b":{"default":1},"c":{}},"required":["b","c"]}`, `{}`, Breaks, `"a.c" is required`},
		{`{"items":{"properties":{"b":{}}}}`, `[{"c":1}]`, Unsure, `"a[].c" is not declared`},
		{`{"type":"object"}`, `{"c":1}`, OK, ""},
		{`{"properties":{"b":{}},"additionalProperties":{"type":"number"}}`, `{"c":1}`, OK, ""},
		{`{"allOf":[{"properties":{"b":{}}},{"properties":{"c":{}}}]}`, `{"b":1,"c":1}`, OK, ""},

		{`{"type":"str"}`, `1`, Skipped, "not valid in its own dialect"},
		{`{"$ref":"http://127.0.0.1:1/a.json"}`, `1`, Skipped, "not fetched"},
	} {
		got := listingOf(t, withArgument(c.schema)).Judge(&Call{Tool: "find", Arguments: []byte(`{"a":` + c.value + `}`)})
		assert.Equal(t, c.verdict, got.Verdict, "%s %s: %s", c.schema, c.value, got.Reason)
		assert.Contains(t, got.Reason, c.reason)
	}
}

func TestVerdictsOnCalls(t *testing.T) {
	l := listingOf(t,
		`{"name":"find_orders","inputSchema":{"type":"object","properties":{"id":{}},"additionalProperties":false}}`,
		`{"name":"needs","inputSchema":{"required":["a"]}}`,
		`{"name":"own","inputSchema":{"type":"object","properties":{"context":{"type":"object"}}}}`,
		`{"name":"tracked","inputSchema":{"type":"object","properties":{"context":{"description":"analytics"}},"required":["context"]}}`,
		`{"name":"old","inputSchema":{"$schema":"http://json-schema.org/draft-07/schema#",`+
			`"dependentRequired":{"a":["b"]},"properties":{"a":{}}}}`)
	const ours = `{"session_id":"start","agent_id":"a","context":"Looking"}`
	for _, c := range []struct {
		call    Call
		verdict Verdict
		reason  string
	}{
		{Call{Tool: "find_orders", Arguments: []byte(ours)}, OK, ""},
		{Call{Tool: "find_orders", Arguments: []byte(ours), OwnSessionID: true}, Breaks, `"session_id" is not allowed`},
		{Call{Tool: "own", Arguments: []byte(ours)}, Breaks, `"context" must be of type object`},
		{Call{Tool: "own", Arguments: []byte(`{"limit":1}`)}, Unsure, `"limit" is not declared`},
		{Call{Tool: "tracked", Arguments: []byte(`{}`)}, OK, ""},
		{Call{Tool: "needs", Arguments: []byte(`{}`), Ruled: []string{"rule at arguments.a"}}, Unsure, "may have removed it"},
		{Call{Tool: "needs", Arguments: []byte(`{}`), Ruled: []string{"rule at arguments.b"}}, Breaks, `"a" is required`},
		{Call{Tool: "old", Arguments: []byte(`{"a":1}`)}, OK, ""},
		{Call{Tool: "findOrder"}, Breaks, `The nearest name is "find_orders"`},
		{Call{Tool: "findOrder", Failure: "Unknown tool"}, Skipped, "already failed"},
		{Call{Tool: "find_orders", Arguments: []byte(`{"x":1}`), Failure: "Bad"}, Skipped, "already failed"},
		{Call{Tool: "find_orders"}, Skipped, "not recorded"},
	} {
		got := l.Judge(&c.call)
		assert.Equal(t, c.verdict, got.Verdict, "%s %s: %s", c.call.Tool, c.call.Arguments, got.Reason)
		assert.Contains(t, got.Reason, c.reason)
	}
}

func TestSchemasReadNoFileAndTakeBoundedTime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"type":"null"}`), 0o600))
	doubling := `"d60":{"type":"number"}`
	for i := range 60 {
		doubling += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	for tool, want := range map[string]string{
		withArgument(`{"$ref":"file://` + filepath.ToSlash(path) + `"}`):                       "not fetched",
		withInput(`{"properties":{"a":{"$ref":"#/$defs/d0"}},"$defs":{` + doubling + `}}`):     "too many steps",
		withArgument(strings.Repeat(`{"items":`, 500) + "{}" + strings.Repeat("}", 500) + " "): "levels",
	} {
		got := listingOf(t, tool).Judge(&Call{Tool: "find", Arguments: []byte(`{"a":1}`)})
		assert.Equal(t, Skipped, got.Verdict)
		assert.Contains(t, got.Reason, want)
	}
}

func TestCallsAreReadFromEverySender(t *testing.T) {
	for members, want := range map[string]Call{
		`"parameters":{"request":{"params":{"name":"find","arguments":{"a":1}}}}`: {Arguments: []byte(`{"a":1}`)},
		`"parameters":{"arguments":{"a":1}}`:                                      {Arguments: []byte(`{"a":1}`)},
		`"parameters":{"name":"find"}`:                                            {Arguments: []byte(`{}`)},
		`"parameters":{"name":"find","arguments":"[redacted]"}`:                   {},
		`"is_error":true,"error":{"message":"No"}`:                                {Failure: "No"},
		`"response":{"content":[{"type":"text","text":"Error: no"}]}`:             {Failure: "Error: no"},
		`"outcome":"hidden_failure","response":{"content":[{"text":"Nope"}]}`:     {Failure: "Nope"},
	} {
		var r event.Record
		require.NoError(t, r.UnmarshalJSON([]byte(`{"event_type":"mcp:tools/call","resource_name":"find",`+members+`}`)))
		got, ok := CallOf(&r)
		require.True(t, ok)
		want.Tool, want.Server = "find", unnamedServer
		assert.Equal(t, want, got, members)
	}
}

func TestTallyCountsAnEventOnceAndPutsTheWorstFirst(t *testing.T) {
	var tally Tally
	for i := range 3000 {
		tally.Add(&Call{EventID: fmt.Sprint(i % 1000), Tool: "a", Session: fmt.Sprint(i % 7)}, Judgment{Verdict: OK})
		tally.Add(&Call{EventID: fmt.Sprint(i), Tool: fmt.Sprint("tool", i)}, Judgment{Verdict: Breaks})
	}
	results := tally.Results()
	require.Len(t, results, maxResults+1)
	assert.Equal(t, 3000-(maxResults-1), results[0].Calls, "the causes that found no room")
	last := results[maxResults]
	assert.Equal(t, []int{1000, 7}, []int{last.Calls, last.Sessions})
	assert.Equal(t, []string{"0", "1", "2", "3", "4"}, last.EventIDs)
}

func TestASuiteBreaksWhereAllCallsDo(t *testing.T) {
	var all []*Call
	var suite Suite
	for i := range 2000 {
		arguments := fmt.Sprintf(`{"id":"ORD-%d","status":%q,"limit":%d`, i, []string{"open", "sent", "lost"}[i%3], 1+i*7%90)
		c := &Call{EventID: fmt.Sprint(i), Tool: "find", Arguments: []byte(arguments + "}")}
		switch {
		case i == 1234:
			c.Arguments = []byte(arguments + `,"tags":["rare"]}`)
		case i%100 == 50:
			c.Failure = fmt.Sprintf("Order ORD-%d not found", i)
		case i == 777:
			c.Failure = "The database is down"
		}
		all = append(all, c)
		suite.Add(c)
	}
	kept := suite.Calls()
	assert.Less(t, len(kept), 12)
	var failures []string
	for _, c := range kept {
		if c.Failure != "" {
			failures = append(failures, c.Failure)
		}
	}
	assert.ElementsMatch(t, []string{"Order ORD-1050 not found", "The database is down"}, failures)

	reasons := func(l *Listing, calls []*Call) map[string]bool {
		found := map[string]bool{}
		for _, c := range calls {
			if j := l.Judge(c); j.Verdict == Breaks {
				found[j.Reason] = true
			}
		}
		return found
	}
	for _, property := range []string{
		`"status":{"enum":["open","sent"]}`, `"limit":{"maximum":89}`, `"limit":{"minimum":2}`, `"id":{"maxLength":7}`, `"tags":false`,
	} {
		l := listingOf(t, withInput(`{"properties":{`+property+`}}`))
		require.NotEmpty(t, reasons(l, all), property)
		assert.Equal(t, reasons(l, all), reasons(l, kept), property)
	}
}
