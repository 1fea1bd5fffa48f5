package sendqueue

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configstorage"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/testkit/deliverytest"
)

var (
	storageID  = component.MustNewID("file_storage")
	exporterID = component.MustNewID("test")
)

// fixture is the host of queues that share real file storage.
type fixture struct {
	t         *testing.T
	dir       string
	storage   storage.Extension
	cfg       exporterhelper.QueueBatchConfig
	telemetry *componenttest.Telemetry

	mu   sync.Mutex
	lost map[Loss]int
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, dir: t.TempDir(), telemetry: componenttest.NewTelemetry(), lost: map[Loss]int{}}
	f.storage = deliverytest.FileStorage(t, f.dir)
	f.cfg = exporterhelper.QueueBatchConfig{StorageID: configoptional.Some(configstorage.ID(storageID)), NumConsumers: 1, QueueSize: 1000, Sizer: exporterhelper.RequestSizerTypeItems}
	return f
}

func (f *fixture) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{storageID: f.storage}
}

func (f *fixture) config() configoptional.Optional[exporterhelper.QueueBatchConfig] {
	return configoptional.Some(f.cfg)
}

// start returns a queue that has loaded its entries.
func (f *fixture) start() *Queue {
	q := New(Options{ID: exporterID, Config: f.config(), Logger: zap.NewNop(), Checked: func(Health) {}, Lost: func(n int, why Loss) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.lost[why] += n
	}})
	require.NoError(f.t, q.Start(f))
	f.t.Cleanup(func() { f.close(q) })
	if q.disk != nil {
		<-q.disk.ready
	}
	return q
}

func (f *fixture) close(q *Queue) {
	q.Stop()
	require.NoError(f.t, q.Close())
}

func (f *fixture) add(q *Queue, tool string, n int) {
	f.t.Helper()
	require.NoError(f.t, q.Add(f.t.Context(), calls(tool, n), false))
}

// try makes an attempt at the next batch, and returns the tools of its events, or nil if there is no batch.
func try(q *Queue, want Want, backoff time.Duration, outcome func(tool string) Outcome) []string {
	batch, _ := q.Take(want)
	if batch == nil {
		return nil
	}
	_, items := batch.Load()
	for i, tool := range tools(items) {
		if items[i].Outcome = outcome(tool); items[i].Outcome == Failed {
			items[i].FailingSince = time.Now()
		}
	}
	batch.Release(backoff)
	return tools(items)
}

func finish(string) Outcome { return Finished }
func fail(string) Outcome   { return Failed }

func (f *fixture) finishAll(q *Queue) (all []string) {
	for q.Size() > 0 {
		got := try(q, Want{Retries: true}, 0, finish)
		require.NotNil(f.t, got, "the queue has events, and hands out none")
		all = append(all, got...)
	}
	return all
}

func calls(tool string, n int) plog.Logs {
	return deliverytest.Redacted(deliverytest.Calls(tool, n)...)
}

func tools(items []*Item) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = eventlog.Read(item.Log).ResourceName
	}
	return names
}
