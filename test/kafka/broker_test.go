package kafka

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

const (
	topic      = "agentcat-events"
	partitions = 3
)

// broker is a cluster of two nodes with Kafka's default limits. It keeps its ports and its data through a restart.
type broker struct {
	t       *testing.T
	dir     string
	ports   []int
	cluster *kfake.Cluster
}

func newBroker(t *testing.T) *broker {
	b := &broker{t: t, dir: t.TempDir(), ports: []int{reservePort(t), reservePort(t)}}
	b.start(kfake.SeedTopics(partitions, topic))
	t.Cleanup(b.stop)
	return b
}

// lastPort is below those that the system hands out, so that no connection takes the port of a node that is down.
var lastPort atomic.Int32

func reservePort(t *testing.T) int {
	lastPort.CompareAndSwap(0, 20000+rand.Int32N(10000))
	for {
		port := int(lastPort.Add(1))
		listener, err := net.Listen("tcp", loopback(port))
		if !errors.Is(err, syscall.EADDRINUSE) {
			require.NoError(t, err)
			require.NoError(t, listener.Close())
			return port
		}
	}
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// start makes a new cluster, which knows only what the last one left on disk.
func (b *broker) start(opts ...kfake.Opt) {
	var err error
	b.cluster, err = kfake.NewCluster(append(opts, kfake.Ports(b.ports...), kfake.DataDir(b.dir))...)
	require.NoError(b.t, err)
}

// stop closes the listeners and every connection.
func (b *broker) stop() {
	if b.cluster != nil {
		b.cluster.Close()
		b.cluster = nil
	}
}

func (b *broker) addresses() (all []string) {
	for _, port := range b.ports {
		all = append(all, loopback(port))
	}
	return all
}

func (b *broker) client(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(b.addresses()...))...)
	require.NoError(b.t, err)
	b.t.Cleanup(client.Close)
	return client
}

// size returns how many messages the topic has.
func (b *broker) size() (n int) {
	for _, partition := range b.cluster.PartitionInfos(topic) {
		n += int(partition.HighWatermark)
	}
	return n
}

// messages reads the whole topic.
func (b *broker) messages() (all []*kgo.Record) {
	client, ctx := b.client(kgo.ConsumeTopics(topic)), harness.Context(b.t)
	for n := b.size(); len(all) < n; {
		fetches := client.PollFetches(ctx)
		require.NoError(b.t, fetches.Err())
		all = append(all, fetches.Records()...)
	}
	return all
}

// produceToEach puts a message in every partition, as another program might.
func (b *broker) produceToEach(value string) {
	client := b.client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for partition := range int32(partitions) {
		record := &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value)}
		require.NoError(b.t, client.ProduceSync(harness.Context(b.t), record).FirstErr())
	}
}

// refuseWrites answers every produce request with an error, until the function that it returns is called.
func (b *broker) refuseWrites(code int16) (allow func()) {
	allowed := make(chan struct{})
	b.cluster.ControlKey(int16(kmsg.Produce), func(r kmsg.Request) (kmsg.Response, error, bool) {
		select {
		case <-allowed:
			return nil, nil, false
		default:
		}
		b.cluster.KeepControl()
		reply := r.ResponseKind().(*kmsg.ProduceResponse)
		for _, t := range r.(*kmsg.ProduceRequest).Topics {
			refused := kmsg.ProduceResponseTopic{Topic: t.Topic, TopicID: t.TopicID}
			for _, p := range t.Partitions {
				partition := kmsg.NewProduceResponseTopicPartition()
				partition.Partition, partition.ErrorCode = p.Partition, code
				refused.Partitions = append(refused.Partitions, partition)
			}
			reply.Topics = append(reply.Topics, refused)
		}
		return reply, nil, true
	})
	return func() { close(allowed) }
}
