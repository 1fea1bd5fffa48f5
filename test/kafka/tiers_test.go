package kafka

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const projectID = "proj_2bLOE2neoYp85KPH9zlHtTvifDJ"

// tiers is an edge, a broker, a central collector and an API, with a ledger of what must arrive.
type tiers struct {
	t                   *testing.T
	broker              *broker
	api                 *standin.API
	upstream, token     string
	health              int
	edge, central       *harness.Collector
	edgeDir, centralDir string

	mu           sync.Mutex
	acknowledged []string
	calls        int
}

// starting keeps one test's new listeners from taking the port that another's collector is about to open.
var starting sync.Mutex

func newTiers(t *testing.T) *tiers {
	t.Parallel()
	starting.Lock()
	defer starting.Unlock()
	return &tiers{
		t: t, broker: newBroker(t), api: harness.API(t), upstream: harness.Orders(t) + "/mcp",
		token: rand.Text(), health: reservePort(t), edgeDir: t.TempDir(), centralDir: t.TempDir(),
	}
}

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(harness.Path(t, name))
	require.NoError(t, err)
	return string(text)
}

// file returns the argument for a file of deploy/kafka, with its listeners on loopback.
func (s *tiers) file(name string) string {
	return "--config=yaml:" + strings.ReplaceAll(read(s.t, "deploy/kafka/"+name), "0.0.0.0", "localhost")
}

func (s *tiers) start(dir string, args []string, env ...string) *harness.Collector {
	starting.Lock()
	defer starting.Unlock()
	env = append(env, "KAFKA_BROKERS="+strings.Join(s.broker.addresses(), ","), "KAFKA_TOPIC="+topic)
	return harness.StartCommand(s.t, launch.Command{Binary: harness.Binary(s.t, "otelcol-agentcat-kafka"), Args: args, Dir: dir, Env: env})
}

func (s *tiers) startEdge(args ...string) {
	s.edge = s.start(s.edgeDir, append([]string{s.file("edge.yaml")}, args...),
		"MCP_UPSTREAM="+s.upstream, "AGENTCAT_PROJECT_ID="+projectID, "AGENTCAT_PATH_TOKEN="+s.token, "AGENTCAT_PORT_HEALTH="+strconv.Itoa(s.health))
}

func (s *tiers) startCentral(args ...string) {
	s.central = s.start(s.centralDir, append([]string{s.file("central.yaml")}, args...), "AGENTCAT_DELIVERY_URL="+s.api.URL)
}

// awaitOutage waits until the edge has found no broker.
func (s *tiers) awaitOutage() {
	awaitLog(s.t, s.edge, "connection refused")
	s.awaitHealth("no events are being delivered")
}

// awaitHealth waits until the edge names a problem. Its status must stay 200, so that calls keep coming.
func (s *tiers) awaitHealth(problem string) {
	harness.Until(s.t, "the health check says "+problem, func() bool {
		resp, err := http.Get("http://" + loopback(s.health))
		require.NoError(s.t, err)
		defer resp.Body.Close()
		require.Equal(s.t, http.StatusOK, resp.StatusCode)
		body, err := io.ReadAll(resp.Body)
		require.NoError(s.t, err)
		return strings.Contains(string(body), problem)
	})
}

// post sends n events as an SDK does, each with a secret and the result, and notes them if they get 202.
func (s *tiers) post(ctx context.Context, n int, result string) (acknowledged bool) {
	var body bytes.Buffer
	ids := make([]string, n)
	for i := range ids {
		ids[i] = agentcat.NewID(agentcat.PrefixEvent)
		fmt.Fprintf(&body, `{"id":%q,"project_id":%q,"event_type":"mcp:tools/call","resource_name":"posted","user_intent":"Write to %s",`+
			`"parameters":{"arguments":{"password":%q,"order":9007199254740993}},"response":%s}`+"\n", ids[i], projectID, orders.Email, orders.Password, result)
	}
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.edge.EventsURL+"/"+s.token+agentcat.EventsPath, &body) // the URL is valid
	request.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusAccepted {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.acknowledged = append(s.acknowledged, ids...)
	return true
}

func (s *tiers) mustPost(n int, result string) {
	s.t.Helper()
	require.True(s.t, s.post(harness.Context(s.t), n, result), "the post did not get 202")
}

// play has a real client do a task through the gateway.
func (s *tiers) play() {
	s.t.Helper()
	steps, err := orders.Play(harness.Context(s.t), harness.Connect(s.t, &mcp.StreamableClientTransport{Endpoint: s.edge.GatewayURL}, ""))
	require.NoError(s.t, err)
	s.calls += len(steps)
}

// underLoad runs f while posts keep coming, so that a fault meets events on their way.
func (s *tiers) underLoad(f func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var posters sync.WaitGroup
	defer posters.Wait()
	defer cancel()
	posters.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			s.post(ctx, 2, `{}`)
		}
	})
	s.awaitPosts()
	f()
}

func (s *tiers) ledger() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.acknowledged)
}

// awaitPosts waits until more of the load has been acknowledged.
func (s *tiers) awaitPosts() {
	before := len(s.ledger())
	harness.Until(s.t, "more posts got 202", func() bool { return len(s.ledger()) >= before+20 })
}

// awaitAll waits until the API has every event that got 202, and one for each call.
func (s *tiers) awaitAll() {
	s.t.Helper()
	missing, calls := s.ledger(), 0
	defer func() {
		if s.t.Failed() {
			s.t.Logf("%d of %d posted events and %d of %d calls are missing", len(missing), len(s.ledger()), s.calls-calls, s.calls)
		}
	}()
	seen := -1
	harness.Until(s.t, "every event has arrived", func() bool {
		if s.api.Count() == seen {
			return false
		}
		events, arrived := s.api.Events(), map[string]bool{}
		seen, calls = len(events), 0
		for _, e := range events {
			if arrived[e.ID] = true; e.ResourceName != "posted" {
				calls++
			}
		}
		missing = slices.DeleteFunc(missing, func(id string) bool { return arrived[id] })
		return len(missing) == 0 && calls >= s.calls
	})
	assert.Equal(s.t, s.calls, calls)
}

func awaitLog(t *testing.T, c *harness.Collector, text string) {
	t.Helper()
	harness.Until(t, "the collector logs "+text, func() bool { return strings.Contains(c.Output(), text) })
}
