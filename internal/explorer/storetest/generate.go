package storetest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// What generated events are made of.
var (
	servers = []string{"orders", "wiki"}
	tools   = []string{"search", "search", "search", "fetch", "fetch", "update", "export"}
	clients = []string{"claude-code", "cursor", ""}
	topics  = []string{"parcel", "invoice", "refund", "Größe", "配送状況"}
	// A generated hidden failure has this result, by which a recount knows it.
	hiddenResult = `{"error":"quota exceeded"}`
)

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }

// Generate returns about n varied records over three days from Start, the same for the same seed.
func Generate(seed uint64, n int) []*event.Record {
	rng := rand.New(rand.NewPCG(seed, 0))
	s := newScript("")
	for session := 0; len(s.records) < n; session++ {
		s.now = Start.Add(time.Duration(len(s.records)) * 72 * time.Hour / time.Duration(n)).Truncate(time.Minute)
		s.session, s.version = fmt.Sprint("ses_", session), fmt.Sprint("1.", 2*len(s.records)/n)
		if session%20 == 0 {
			s.server = servers[session/20%2]
			s.describe("search:Finds things in "+s.version, "fetch", "update", "export", "archive")
		}
		if rng.IntN(10) == 0 {
			s.session = ""
		}
		client, clientVersion, user, env := pick(rng, clients), fmt.Sprint(rng.IntN(2)), fmt.Sprint("user-", rng.IntN(12)), pick(rng, []string{"prod", "test"})
		for range 1 + rng.IntN(14) {
			// Some events share an instant, and some sessions last for hours.
			s.now = s.now.Add(pick(rng, []time.Duration{-time.Second, 0, 1500 * time.Microsecond, time.Minute, 40 * time.Minute}))
			s.server = pick(rng, servers)
			r := generateEvent(rng, s).tagged("env", env)
			if r.ClientName, r.ClientVersion = client, clientVersion; user > "user-1" && rng.IntN(8) > 0 {
				r.IdentifyActorGivenID, r.IdentifyActorName = user, "Name of "+user
			}
		}
	}
	return s.records
}

func generateEvent(rng *rand.Rand, s *script) record {
	topic := pick(rng, topics)
	switch rng.IntN(30) {
	case 0:
		return s.call(storage.ReportTool, `{}`).because("Need a tool for the " + topic)
	case 1:
		return s.add(agentcat.EventTypeCustom, "feedback")
	case 2:
		return s.add("mcp:resources/read", "file:///notes").fails("no such resource")
	case 3:
		return s.call("serch", `{}`).fails("Unknown tool: serch")
	}
	r := s.call(pick(rng, tools), fmt.Sprintf(`{"page":%d}`, rng.IntN(2))).because("Looking into the " + topic).takes(math.Exp(rng.NormFloat64()*1.5 + 4))
	r.InputTokens, r.OutputTokens = new(rng.Int32N(100)), new(rng.Int32N(storage.LargeResultTokens*11/10))
	switch n := rng.IntN(25); {
	case n < 2 || n < 12 && r.ResourceName == "update" && s.version == "1.1":
		r.fails(fmt.Sprintf("item %d not found", rng.IntN(1000)))
	case n == 12:
		r.fails("timed out")
	case n == 13:
		r.returns(hiddenResult)
	case n == 14:
		r.Duration = nil
	case n == 15:
		r.Redactions = []string{"email at response.to", "key at parameters.token"}[:1+rng.IntN(2)]
		r.Credentials = []string{"JWT at parameters.token"}[:len(r.Redactions)-1]
	case n == 16 || n == 17:
		r.creates("call_" + r.ID)
		for range rng.IntN(3) {
			if n == 16 {
				s.outcome(r.CallID, event.TaskCompleted)
			} else if outcome := s.outcome(r.CallID, event.TaskFailed); rng.IntN(2) == 0 {
				outcome.fails(fmt.Sprint("job stopped at row ", rng.IntN(100)))
			}
		}
	}
	return r
}
