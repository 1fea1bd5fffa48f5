package traffic

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// server is one version of an MCP server.
type server struct {
	name, version string
	// sdk is what recorded the server's history, as an event's sdk_language.
	sdk   string
	tools []tool
}

// What recorded a server's history.
const (
	typeScriptSDK = "TypeScript"
	pythonSDK     = "Python"
	stdioWrapper  = "otelcol-agentcat"
)

// serversAt returns the versions that were deployed so long ago.
func serversAt(age time.Duration) []*server {
	return []*server{ordersServer(age < ordersReleased), shippingServer(age), helpdeskServer(), billingServer()}
}

func serverNamed(servers []*server, name string) *server {
	return servers[slices.IndexFunc(servers, func(s *server) bool { return s.name == name })]
}

type tool struct {
	name, description string
	parameters        []parameter
	// median is the usual latency, in milliseconds.
	median float64
	handle func(request) reply
}

type parameter struct {
	name, description string
	// keywords are members of its schema. The default is a string.
	keywords string
	optional bool
}

func (t *tool) definition() *mcp.Tool {
	var properties, schema rawjson.Builder
	var required [][]byte
	for _, p := range t.parameters {
		if p.keywords == "" {
			p.keywords = `"type":"string"`
		}
		properties.Raw(p.name, fmt.Appendf(nil, `{%s,"description":%q}`, p.keywords, p.description))
		if !p.optional {
			required = append(required, rawjson.Quote(p.name))
		}
	}
	schema.String("type", "object")
	schema.Raw("properties", properties.Bytes())
	if len(required) > 0 {
		schema.Raw("required", rawjson.Array(required...))
	}
	return &mcp.Tool{Name: t.name, Description: t.description, InputSchema: json.RawMessage(schema.Bytes())}
}

// request is a call as a tool sees it.
type request struct {
	rawjson.Object
	dice
	// confirmed is set in the round after the user's answer.
	confirmed bool
}

// reply is a tool's answer.
type reply struct {
	text    string
	failed  bool
	latency time.Duration
	// unknown is set if the server has no such tool.
	unknown bool
	// question is what the user must confirm before the tool goes on.
	question string
	// task is the outcome of the task that the call started.
	task *reply
	// thrown is where in the server's source the error came from.
	thrown []agentcat.StackFrame
}

func ok(format string, args ...any) reply { return reply{text: fmt.Sprintf(format, args...)} }

func fail(format string, args ...any) reply {
	return reply{text: fmt.Sprintf(format, args...), failed: true}
}

// field returns a string from a reply in JSON.
func (r reply) field(name string) string { return rawjson.String(rawjson.Get([]byte(r.text), name)) }

// answer runs a tool. Its luck depends on the arguments and on how often they were sent, so that the order
// in which concurrent calls arrive changes nothing.
func (s *server) answer(name string, arguments rawjson.Object, attempt int, confirmed bool) reply {
	i := slices.IndexFunc(s.tools, func(t tool) bool { return t.name == name })
	if i < 0 {
		return reply{text: fmt.Sprintf("unknown tool %q", name), failed: true, unknown: true, latency: 1400 * time.Microsecond}
	}
	luck := newDice(name, string(arguments.Raw), attempt, confirmed)
	r := s.tools[i].handle(request{arguments, luck, confirmed})
	if r.latency == 0 {
		r.latency = luck.around(s.tools[i].median)
	}
	return r
}

// dice are the source of all chance.
type dice struct{ *rand.Rand }

func newDice(seeds ...any) dice {
	hash := fnv.New64a()
	_, _ = fmt.Fprintln(hash, seeds...) // a hash takes every write
	return dice{rand.New(rand.NewPCG(hash.Sum64(), 1))}
}

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

// around returns a duration of about so many milliseconds, with the long tail that latencies have.
func (d dice) around(median float64) time.Duration {
	if d.chance(2) {
		median *= 3
	}
	return time.Duration(median * math.Exp(0.38*d.NormFloat64()) * float64(time.Millisecond))
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// favourite picks the first choices more often than the last.
func favourite[T any](d dice, choices ...T) T {
	return choices[int(math.Pow(d.Float64(), 1.7)*float64(len(choices)))]
}

// array returns a JSON array of n items.
func array(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ",") + "]"
}
