package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/vary"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const (
	trafficSpan    = 28 * 24 * time.Hour
	toolsPerServer = 10
	// variedResults is more than the store compresses together.
	variedResults = 100
)

var (
	trafficServers = []string{"orders", "shipping", "billing", "helpdesk"}
	trafficClients = []string{"claude-code", "cursor", "vscode", "goose", "support-bot"}
	trafficErrors  = []string{"order %d not found", "timed out after %d ms", "page %d is past the end"}
)

// traffic makes events with results like the 4 KB workload's: 40 tools in 3 releases, 10 client versions, 2,000 users,
// sessions of about 10 calls, a word that only one event has, and something for each kind of finding.
type traffic struct {
	rng     *rand.Rand
	results [][]byte
	calls   int
	// caller has the members that the current session's events share.
	caller string
	// last is the latest call, and repeats how often a loop will yet make it again.
	last    string
	repeats int
}

func newTraffic(seed uint64) *traffic {
	return &traffic{rng: rand.New(rand.NewPCG(seed, 0)), results: vary.Copies(rawjson.Get(response(1), "result"), variedResults)}
}

// skewed picks from n, the first most often.
func (t *traffic) skewed(n int) int { return int(float64(n) * math.Pow(t.rng.Float64(), 2)) }

// batch returns JSON Lines. Progress, from 0 to 1, picks the release.
func (t *traffic) batch(n int, at func(i int) time.Time, progress float64) (lines []byte) {
	for i := range n {
		if t.repeats == 0 && (t.caller == "" || t.rng.IntN(10) == 0) {
			t.caller = fmt.Sprintf(`"session_id":%q,"identify_actor_given_id":"user-%d","client_name":%q,"client_version":"1.%d","tags":{"env":%q}`,
				agentcat.NewID(agentcat.PrefixSession), t.skewed(2000), trafficClients[t.skewed(5)], t.rng.IntN(2), []string{"prod", "prod", "prod", "test"}[t.rng.IntN(4)])
		}
		if t.repeats > 0 {
			t.repeats--
		} else if t.last = t.call(int(3 * progress)); t.rng.IntN(1000) == 0 {
			t.repeats = 3
		}
		lines = fmt.Appendf(lines, `{"id":%q,"event_type":"mcp:tools/call","timestamp":%q,%s,%s}`+"\n",
			agentcat.NewID(agentcat.PrefixEvent), at(i).UTC().Format(time.RFC3339Nano), t.caller, t.last)
	}
	return lines
}

func (t *traffic) call(release int) string {
	t.calls++
	tool, tokens := fmt.Sprint("tool_", t.skewed(toolsPerServer)), 1100
	outcome := `"response":` + string(t.results[t.calls%len(t.results)])
	fail := func(message string) { outcome += fmt.Sprintf(`,"is_error":true,"error":{"message":%q}`, message) }
	switch n := t.rng.IntN(1000); {
	case n < 30 || n < 200 && release == 2 && tool == "tool_1":
		fail(fmt.Sprintf(trafficErrors[t.skewed(len(trafficErrors))], t.rng.IntN(9000)))
	case n >= 998:
		tool = "get_more_tools"
	case n == 997:
		tool = "tool_one"
		fail("Unknown tool: tool_one")
	case n >= 992:
		outcome = strings.Replace(outcome, `"text":"`, `"text":"Error: stale data\n`, 1)
	case n >= 980 && tool == "tool_2":
		tokens = 20_000
	}
	const intent = "Looking for delayed orders to answer a question"
	return fmt.Sprintf(`"server_name":%q,"server_version":"1.%d.0","resource_name":%q,"duration":%.0f,"input_tokens":40,"output_tokens":%d,"user_intent":%q,`+
		`"parameters":{"request":{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%[3]q,"arguments":{"query":"late parcels","ref":"ref%[7]d","context":%[6]q}}}},%[8]s`,
		trafficServers[t.skewed(len(trafficServers))], release, tool, math.Exp(t.rng.NormFloat64()+4), tokens, intent, t.calls, outcome)
}

// descriptions list each server's tools, and one more that is never called.
func descriptions() (all [][]byte) {
	var tools [][]byte
	for i := range toolsPerServer + 1 {
		tools = append(tools, fmt.Appendf(nil, `{"name":"tool_%d","description":"Searches orders","inputSchema":{"type":"object"}}`, i))
	}
	for _, server := range trafficServers {
		all = append(all, fmt.Appendf(nil, `{"server_name":%q,"server_version":"1.2.0","features":{"tools":%s}}`, server, rawjson.Array(tools...)))
	}
	return all
}
