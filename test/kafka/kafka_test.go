package kafka

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func TestEventsArriveWholeAndKafkaSeesNoSecret(t *testing.T) {
	s := newTiers(t)
	s.broker.produceToEach("not OTLP")
	s.startEdge()
	s.mustPost(5, `{}`)
	s.play()
	harness.Until(t, "Kafka has events before any consumer has joined", func() bool { return s.broker.size() > partitions })
	s.startCentral()
	s.awaitAll()
	harness.Until(t, "the server's description has arrived", func() bool { return len(s.api.ServerInfo()) > 0 })

	sessions := map[string]bool{}
	for _, e := range s.api.Events() {
		assert.Equal(t, projectID, e.ProjectID)
		if e.ResourceName == "posted" {
			assert.Equal(t, "Write to [redacted:email]", e.UserIntent)
			assert.Contains(t, string(e.Parameters), `"order":9007199254740993`)
		} else {
			sessions[e.SessionID] = true
		}
	}
	assert.Len(t, sessions, 1, "the calls of a task share a session")
	assert.Zero(t, s.central.Metric("otelcol_exporter_agentcat_unredacted_events"))

	var inKafka strings.Builder
	for _, message := range s.broker.messages() {
		fmt.Fprintf(&inKafka, "%s %s %s\n", message.Key, message.Value, message.Headers)
	}
	queue, err := os.ReadFile(filepath.Join(s.edgeDir, "agentcat-queue", "exporter_kafka__logs"))
	require.NoError(t, err)
	assert.Contains(t, inKafka.String(), "Finding the latest order of [redacted:email]")
	assert.Contains(t, inKafka.String(), "service.name", "other consumers get the resource")
	assert.NotContains(t, inKafka.String(), "agentcat.delivery")
	for place, text := range map[string]string{"Kafka": inKafka.String(), "the edge's queue": string(queue), "the logs": s.edge.Output() + s.central.Output()} {
		for _, secret := range []string{orders.Email, orders.Password, orders.CarrierKey, "4242 4242", s.token} {
			assert.Zero(t, strings.Count(text, secret), "%s is in %s", secret, place)
		}
	}
}

func TestBrokerRestartLosesNothing(t *testing.T) {
	s := newTiers(t)
	s.startEdge()
	s.startCentral()
	s.play()
	s.underLoad(func() {
		harness.Events(t, s.api, 20)
		s.broker.stop()
		s.awaitPosts()
		s.play()
		s.awaitOutage()
		s.broker.start()
		s.awaitPosts()
	})
	s.awaitAll()

	// What only the broker has, and the consumers' offsets, must outlive it too.
	require.NoError(t, s.central.Stop())
	s.mustPost(50, `{}`)
	harness.Until(t, "the edge's queue is empty", func() bool { return s.edge.Metric("otelcol_exporter_queue_size") == 0 })
	s.broker.stop()
	s.startCentral()
	s.broker.start()
	s.awaitAll()
	assert.Less(t, s.central.Metric("otelcol_receiver_accepted_log_records"), float64(s.api.Count()), "the topic was read again from its start")
	assert.Zero(t, s.edge.Metric("otelcol_exporter_send_failed_log_records"))
}

func TestEdgeEndsWhileTheBrokerIsDown(t *testing.T) {
	s := newTiers(t)
	s.startEdge()
	s.startCentral()
	s.underLoad(func() {
		harness.Events(t, s.api, 20)
		s.broker.stop()
		s.awaitPosts()
		s.edge.Kill()
	})
	s.startEdge()
	s.mustPost(20, `{}`)
	s.play()
	require.NoError(t, s.edge.Stop())
	s.broker.start()
	s.startEdge()
	s.awaitAll()
}

func TestFullEdgeRefusesPostsAndServesCalls(t *testing.T) {
	s := newTiers(t)
	s.broker.stop()
	s.startEdge("--set=exporters::kafka::sending_queue::queue_size=100000")
	harness.Until(t, "a post is refused", func() bool { return !s.post(t.Context(), 1, `{}`) })
	require.NotEmpty(t, s.ledger())
	status, _ := harness.Post(t, s.edge.EventsURL+"/"+s.token+agentcat.EventsPath, []byte(`{"user_intent":"`+strings.Repeat("word ", 500)+`"}`))
	assert.Equal(t, http.StatusServiceUnavailable, status)
	s.play()
	harness.Until(t, "the calls' events are counted as dropped", func() bool {
		return s.edge.Metric("otelcol_receiver_agentcat_dropped_events", `reason="queue_full"`) >= float64(s.calls)
	})
	s.calls = 0
	s.broker.start()
	s.startCentral()
	s.awaitAll()
}

func TestFullDiskAtTheEdgeLosesNothing(t *testing.T) {
	s := newTiers(t)
	s.broker.stop()
	s.startEdge("--set=extensions::file_storage::max_size=262144")
	harness.Until(t, "a post is refused", func() bool { return !s.post(t.Context(), 5, `{}`) })
	require.NotEmpty(t, s.ledger())
	s.awaitHealth("the disk queue is unavailable")
	s.broker.start()
	s.startCentral()
	s.awaitAll()
}

// The edge of release 0.2.0 wrote the fixture, which is never made anew. It delivered five events, was sent evt_0 to
// evt_29 in posts of three while no broker answered, and was killed with some of them in flight.
func TestQueueOfAnEarlierEdgeIsDeliveredWhole(t *testing.T) {
	s := newTiers(t)
	require.NoError(t, os.CopyFS(filepath.Join(s.edgeDir, "agentcat-queue"), os.DirFS("testdata/queue-0.2.0")))
	for i := range 30 {
		s.acknowledged = append(s.acknowledged, fmt.Sprint("evt_", i))
	}
	s.startEdge()
	s.startCentral()
	s.awaitAll()
	assert.Equal(t, 30, s.api.Count())
	for _, e := range s.api.Events() {
		assert.Equal(t, "Write to [redacted:email]", e.UserIntent)
	}
}

func TestCentralCollectorsShareTheTopic(t *testing.T) {
	s := newTiers(t)
	s.startEdge()
	s.startCentral()
	first, firstDir := s.central, s.centralDir
	consumes := func(c *harness.Collector) func() bool {
		return func() bool { return c.Metric("otelcol_receiver_accepted_log_records") > 0 }
	}
	s.underLoad(func() {
		harness.Until(t, "the first consumes", consumes(first))
		s.centralDir = t.TempDir()
		s.startCentral()
		harness.Until(t, "the second consumes", consumes(s.central))
		first.Kill()
		s.awaitPosts()
	})
	// The first delivers what its own queue holds.
	s.centralDir = firstDir
	s.startCentral()
	s.awaitAll()
}

func TestRefusalThatEveryWriteGetsLosesNothing(t *testing.T) {
	t.Parallel()
	for _, refusal := range []*kerr.Error{
		kerr.NotEnoughReplicas, kerr.UnknownTopicOrPartition, kerr.TopicAuthorizationFailed, kerr.MessageTooLarge,
	} {
		t.Run(refusal.Message, func(t *testing.T) {
			s := newTiers(t)
			s.startEdge()
			s.startCentral()
			allow := s.broker.refuseWrites(refusal.Code)
			s.mustPost(10, `{}`)
			s.play()
			s.awaitHealth("no events are being delivered")
			allow()
			s.awaitAll()
			assert.Zero(t, s.edge.Metric("otelcol_exporter_send_failed_log_records"))
		})
	}
}

func TestCentralIsKilledAndTheAPIIsDown(t *testing.T) {
	const smallQueue = "--set=exporters::agentcat::sending_queue::queue_size=300"
	s := newTiers(t)
	s.startEdge()
	s.startCentral(smallQueue)
	s.underLoad(func() {
		harness.Events(t, s.api, 20)
		s.central.Kill()
		s.play()
		s.api.Intercept(func(w http.ResponseWriter, _ *standin.Post) bool {
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		})
	})
	for range 10 {
		s.mustPost(100, `{}`)
	}
	// The queue fills, and the collector ends while it holds a message that it cannot store.
	for _, end := range []func(){func() { s.central.Kill() }, func() { require.NoError(t, s.central.Stop()) }, func() { s.api.Intercept(nil) }} {
		s.startCentral(smallQueue)
		harness.Until(t, "the full queue has refused a message five times", func() bool { return strings.Count(s.central.Output(), "Backing off") >= 5 })
		end()
	}
	s.awaitAll()
}

func TestLargeEventsFitTheMessageLimit(t *testing.T) {
	s := newTiers(t)
	s.startEdge()
	s.startCentral()
	rows := func(n int) string {
		return `{"rows":[` + strings.Repeat(`"`+strings.Repeat("some words ", 900)+`",`, n) + `""]}`
	}
	// One post of 8 MB, whose events are each near max_event_size, and an event that must be shortened to that.
	s.mustPost(90, rows(9))
	s.mustPost(1, rows(400))
	s.awaitAll()
	assert.True(t, slices.ContainsFunc(s.api.Events(), func(e standin.Post) bool { return string(e.Response) == rows(9) }))
	assert.GreaterOrEqual(t, len(s.broker.messages()), 9)

	// A server's description is never shortened. One that cannot fit costs no other event.
	status, _ := harness.Post(t, s.edge.EventsURL+"/"+s.token+agentcat.ServerInfoPath, []byte(`{"project_id":"`+projectID+`","features":`+rows(110)+`}`))
	require.Equal(t, http.StatusAccepted, status)
	s.underLoad(func() {
		harness.Until(t, "it is given up", func() bool {
			return s.edge.Metric("otelcol_exporter_agentcat_dropped_events", `reason="rejected"`) == 1
		})
	})
	s.awaitAll()
	assert.Empty(t, s.api.ServerInfo())
}

func TestEdgeWithoutADiskAcknowledgesOnlyWhatKafkaHas(t *testing.T) {
	s := newTiers(t)
	s.startEdge(s.file("edge-without-disk.yaml"))
	s.startCentral()
	s.underLoad(s.broker.stop)
	s.play()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	assert.False(t, s.post(ctx, 1, `{}`), "a post got 202 with no broker")
	s.awaitOutage()
	s.broker.start()
	s.awaitAll()

	s.underLoad(s.edge.Kill)
	s.awaitAll()
	assert.NoDirExists(t, filepath.Join(s.edgeDir, "agentcat-queue"))
}

func TestKafkaHasItsOwnBuildAtTheSameVersions(t *testing.T) {
	usual, own := read(t, "builder-config.yaml"), read(t, "deploy/kafka/builder-config.yaml")
	assert.NotRegexp(t, "kafka|franz-go", usual+read(t, "go.mod"))
	lines := regexp.MustCompile(`(?m)(gomod|import|version): .*$`).FindAllString(own, -1)
	require.NotEmpty(t, lines)
	for _, line := range lines {
		if !strings.Contains(line, "kafka") {
			assert.Contains(t, usual, line+"\n")
		}
	}
}
