package agentcatexplorerexporter

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/handoff"
	"github.com/otelcol-agentcat/collector/internal/testkit/deliverytest"
)

// host is a collector with these exporters and extensions.
type host struct {
	exporters  []component.ID
	extensions map[component.ID]component.Component

	mu       sync.Mutex
	statuses []componentstatus.Status
}

func (h *host) GetExtensions() map[component.ID]component.Component { return h.extensions }

func (h *host) GetExporters() map[pipeline.Signal]map[component.ID]component.Component {
	logs := map[component.ID]component.Component{}
	for _, id := range h.exporters {
		logs[id] = nil
	}
	return map[pipeline.Signal]map[component.ID]component.Component{pipeline.SignalLogs: logs}
}

func (h *host) Report(e *componentstatus.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.statuses = append(h.statuses, e.Status())
}

func TestRole(t *testing.T) {
	alone := &host{exporters: []component.ID{component.MustNewID("agentcat_explorer"), component.MustNewID("agentcat_console")}}
	beside := &host{exporters: append(alone.exporters, component.MustNewIDWithName("agentcat", "eu"))}
	assert.Equal(t, []Role{RoleMain, RoleSide}, []Role{Role("").in(alone), Role("").in(beside)})
	assert.Equal(t, []Role{RoleSide, RoleMain}, []Role{RoleSide.in(alone), RoleMain.in(beside)})
}

// gated is a store whose writes each wait for a verdict, until the channel is closed.
type gated struct {
	storage.Store
	// began gets the number of entries of each write.
	began    chan int
	verdicts chan error
}

func (r *running) gate() *gated {
	g := &gated{Store: r.store, began: make(chan int, 1000), verdicts: make(chan error)}
	r.store = g
	return g
}

func (g *gated) Write(ctx context.Context, entries []*storage.Entry) error {
	g.began <- len(entries)
	if err := <-g.verdicts; err != nil {
		return err
	}
	return g.Store.Write(ctx, entries)
}

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	require.Eventually(t, done, 2*time.Minute, time.Millisecond)
}

// neverFlushes shows that a sender does not wait for a batch to fill.
const neverFlushes = "sending_queue: {num_consumers: 1, batch: {flush_timeout: 1h}}"

func TestSendersWaitForACommitAndShareIt(t *testing.T) {
	r := start(t, t.TempDir(), neverFlushes)
	store, results := r.gate(), make(chan error, 6)
	post := func(id int) { results <- r.ConsumeLogs(t.Context(), calls(fmt.Sprint(id))) }
	go post(0)
	require.Equal(t, 1, <-store.began)
	for id := range 5 {
		go post(1 + id)
	}
	eventually(t, func() bool { return r.outbox.Size() == 6 })
	require.Empty(t, results)

	close(store.verdicts)
	for range 6 {
		require.NoError(t, <-results)
	}
	assert.Equal(t, "6", r.status("events"))
	assert.Less(t, len(store.began), 5)
}

func TestMainOutputRefusesPostsAndKeepsCallsUntilTheStoreRecovers(t *testing.T) {
	h := new(host)
	r := startIn(t, h, t.TempDir(), neverFlushes+"\nretry_on_failure: {initial_interval: 1ms}")
	store, result := r.gate(), make(chan error)
	gateway, _ := handoff.New(t.Context())
	require.NoError(t, r.ConsumeLogs(gateway, calls("call")))
	go func() { result <- r.ConsumeLogs(t.Context(), calls("post")) }()
	store.verdicts <- errors.New("the disk is full")
	require.ErrorContains(t, <-result, "the disk is full")
	assert.Contains(t, r.status("problem"), "the disk is full")

	close(store.verdicts)
	eventually(t, func() bool { return r.outbox.Size() == 0 })
	require.Len(t, r.export(), 1)
	assert.Equal(t, "call", r.export()[0].ID)
	assert.Empty(t, r.status("problem"))
	assert.Equal(t, map[string]int64{"refused": 1}, r.dropped())
	assert.Equal(t, []componentstatus.Status{componentstatus.StatusRecoverableError, componentstatus.StatusOK}, h.statuses)
}

func TestWhatWaitsIsBoundedInBytes(t *testing.T) {
	const eventBytes = 1 << 20
	r := start(t, t.TempDir(), "retry_on_failure: {enabled: false}")
	store, large := r.gate(), calls("large")
	for _, lr := range eventlog.All(large) {
		lr.Attributes().PutStr("padding", strings.Repeat("x", eventBytes))
	}
	gateway, _ := handoff.New(t.Context())
	for range maxQueuedBytes / eventBytes {
		require.NoError(t, r.ConsumeLogs(gateway, large))
	}
	require.ErrorIs(t, r.ConsumeLogs(gateway, large), exporterhelper.ErrQueueIsFull)
	require.ErrorIs(t, r.ConsumeLogs(t.Context(), large), exporterhelper.ErrQueueIsFull)
	assert.LessOrEqual(t, <-store.began, maxWriteBytes/eventBytes)
	close(store.verdicts)
}

func TestSideOutputNeverHoldsUpThePipeline(t *testing.T) {
	directory := t.TempDir()
	r := start(t, directory, "{role: side, sending_queue: {queue_size: 10, batch: {min_size: 1, max_size: 5}}}")
	store := r.gate()
	for i := range 100 {
		require.NoError(t, r.ConsumeLogs(t.Context(), calls(fmt.Sprint(i))))
	}
	close(store.verdicts)
	r.stop()
	assert.Equal(t, map[string]int64{"queue_full": 90}, r.dropped())
	assert.Equal(t, "10", start(t, directory, "{}").status("events"), "shutdown writes what is queued")
}

func TestSecondExporterTakesOverWhenTheFirstEnds(t *testing.T) {
	directory := t.TempDir()
	first, second := start(t, directory, "{}"), start(t, directory, "{}")
	side := start(t, directory, "{role: side, sending_queue: {enabled: false}}")
	require.ErrorContains(t, second.ConsumeLogs(t.Context(), calls("refused")), "in use by another collector")
	require.NoError(t, side.ConsumeLogs(t.Context(), calls("lost")))
	assert.Equal(t, map[string]int64{"store_failed": 1}, side.dropped())
	assert.Contains(t, side.status("problem"), "in use by another collector")
	side.stop()

	first.stop()
	eventually(t, func() bool { return second.ConsumeLogs(t.Context(), calls("kept")) == nil })
	assert.Equal(t, []string{"1", ""}, []string{second.status("events"), second.status("problem")})
}

func TestDiskQueueAcknowledgesWhileTheStoreIsDown(t *testing.T) {
	const onDisk = "sending_queue: {storage: file_storage}"
	directory := t.TempDir()
	storage := deliverytest.FileStorage(t, t.TempDir())
	h := &host{extensions: map[component.ID]component.Component{component.MustNewID("file_storage"): storage}}
	holder, r := start(t, directory, "{}"), startIn(t, h, directory, onDisk)
	require.NoError(t, r.ConsumeLogs(t.Context(), calls("queued")))
	eventually(t, func() bool { return r.problem() != nil })
	r.stop()
	holder.stop()
	assert.Empty(t, r.dropped())

	r = startIn(t, h, directory, onDisk)
	eventually(t, func() bool { return r.status("events") == "1" })
}
