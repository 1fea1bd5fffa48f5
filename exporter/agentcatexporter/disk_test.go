package agentcatexporter

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-agentcat/collector/internal/boltfile"
	"github.com/otelcol-agentcat/collector/internal/handoff"
	"github.com/otelcol-agentcat/collector/internal/testkit/deliverytest"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
)

const queueFile = "exporter_agentcat__logs"

func takeDown(api *standin.API) {
	answer(api, func(*standin.Post) int { return http.StatusServiceUnavailable })
}

func diskConfig(api *standin.API) string { return onDisk + "endpoint: " + api.URL + deliverytest.Fast }

func offer(ctx context.Context, rig *deliverytest.Rig, n int) error {
	return rig.ConsumeLogs(ctx, deliverytest.Redacted(deliverytest.Calls("tool", n)...))
}

func awaitProblem(rig *deliverytest.Rig, problem string, value int) {
	rig.Until("health and the metric tell of it", func() bool {
		return rig.Count("agentcat_storage_problem", "problem", problem) == value && strings.Contains(rig.Health(), problem) == (value == 1)
	})
}

func TestStoredEventsOutliveADiskThatFails(t *testing.T) {
	for name, failing := range map[string][]storage.OpType{
		"writes": {storage.Set}, "and deletions": {storage.Set, storage.Delete}, "and reads": {storage.Set, storage.Delete, storage.Get},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			api, disk := newAPI(t), deliverytest.NewDisk(deliverytest.FileStorage(t, t.TempDir()))
			takeDown(api)
			rig := deliverytest.StartOn(t, disk, NewFactory(), diskConfig(api))
			for range 50 {
				rig.Send(deliverytest.Calls("tool", 2)...)
			}
			rig.Stop()

			// After the restart nothing is cached.
			rig = deliverytest.StartOn(t, disk, NewFactory(), diskConfig(api))
			rig.Until("the queue is loaded", func() bool { return rig.Count("queue_size") == 100 })
			disk.Fail(failing...)
			require.Error(t, offer(t.Context(), rig, 3))
			awaitProblem(rig, "unavailable", 1)
			assert.Equal(t, 3, rig.Dropped("refused"))
			assert.Equal(t, 100, rig.Count("queue_size"))

			disk.Fail()
			api.Intercept(nil)
			rig.Until("all arrive", func() bool { return rig.Delivered() == 100 && rig.Count("queue_size") == 0 })
			rig.Until("it takes events again", func() bool { return offer(t.Context(), rig, 1) == nil && rig.Health() == "" })
		})
	}
}

func TestWithoutADiskOnlyDeliveryIsAcknowledged(t *testing.T) {
	api, disk := newAPI(t), deliverytest.NewDisk(deliverytest.FileStorage(t, t.TempDir()))
	disk.Fail(storage.Get)
	rig := deliverytest.StartOn(t, disk, NewFactory(), diskConfig(api))
	awaitProblem(rig, "unavailable", 1)

	require.NoError(t, offer(t.Context(), rig, 5))
	assert.Equal(t, 5, api.Count(), "they had arrived before the answer")

	takeDown(api)
	require.Error(t, offer(t.Context(), rig, 2))
	assert.Equal(t, 2, rig.Dropped("refused"))

	// The gateway's events wait in memory, and move to the disk when it is back.
	gateway, _ := handoff.New(t.Context())
	require.NoError(t, offer(gateway, rig, 7))
	disk.Fail()
	awaitProblem(rig, "unavailable", 0)
	rig.Until("they are stored", func() bool { return disk.Writes() == 1 })
	rig.Stop()

	api.Intercept(nil)
	deliverytest.StartOn(t, disk, NewFactory(), diskConfig(api)).Settle(7)
	assert.Equal(t, 12, api.Count())
}

func TestDescriptionsOfServersDoNotOutgrowTheQueue(t *testing.T) {
	api, dir := newAPI(t), t.TempDir()
	takeDown(api)
	rig := deliverytest.StartIn(t, dir, NewFactory(), "sending_queue: {storage: file_storage, queue_size: 40}\nendpoint: "+api.URL)
	description := deliverytest.Calls("", 1)[0]
	description.SetServerInfo([]byte(`{"name":"` + strings.Repeat("x", 1_000_000) + `"}`))
	for range 5 {
		rig.Send(description)
	}
	require.ErrorIs(t, rig.ConsumeLogs(t.Context(), deliverytest.Redacted(description)), exporterhelper.ErrQueueIsFull)
	assert.Equal(t, 1, rig.Dropped("queue_full"))
	assert.Equal(t, rig.Count("queue_capacity"), rig.Count("queue_size"), "the alert on the queue sees it")
}

// fill leaves a queue with n entries of one event, whose tool has a long name.
func fill(t *testing.T, api *standin.API, n int) (dir string, file []byte) {
	dir = t.TempDir()
	takeDown(api)
	rig := deliverytest.StartIn(t, dir, NewFactory(), diskConfig(api))
	for range n {
		rig.Send(deliverytest.Calls(strings.Repeat("x", 3000), 1)...)
	}
	rig.Stop()
	api.Intercept(nil)
	file, err := os.ReadFile(filepath.Join(dir, queueFile))
	require.NoError(t, err)
	return dir, file
}

func TestEventsOfADamagedFileAreRecoveredOnRequest(t *testing.T) {
	api := newAPI(t)
	dir, file := fill(t, api, 60)
	clear(file[:8192])
	path := filepath.Join(dir, queueFile)
	require.NoError(t, os.WriteFile(path, file, 0o600))

	// The queue is smaller than the file.
	rig := deliverytest.StartIn(t, dir, NewFactory(), "sending_queue: {storage: file_storage, queue_size: 20}\nendpoint: "+api.URL)
	awaitProblem(rig, "damaged", 1)
	aside := boltfile.Find(path, boltfile.Damaged)[0]
	assert.Contains(t, rig.Health(), aside)
	assert.Contains(t, rig.Logged(), aside)
	assert.Zero(t, api.Count())

	stem := strings.TrimSuffix(aside, ".damaged")
	require.NoError(t, os.Rename(aside, stem+".recover"))
	rig.Until("all arrive", func() bool { return api.Count() == 60 && len(boltfile.Find(path, ".recovered")) == 1 })
	awaitProblem(rig, "damaged", 0)
	assert.Zero(t, rig.Count("agentcat_dropped_events"))
}

// Collectors that users build may have the original extension, which sets nothing aside.
func TestDamagedFileWithTheOriginalStorage(t *testing.T) {
	api := newAPI(t)
	dir, file := fill(t, api, 3)
	clear(file[:8192])
	require.NoError(t, os.WriteFile(filepath.Join(dir, queueFile), file, 0o600))
	rig := deliverytest.StartOn(t, deliverytest.OriginalFileStorage(t, dir), NewFactory(), diskConfig(api))
	awaitProblem(rig, "unavailable", 1)
	require.NoError(t, offer(t.Context(), rig, 1))
	assert.Equal(t, 1, api.Count())

	require.NoError(t, os.Rename(filepath.Join(dir, queueFile), filepath.Join(dir, "elsewhere")))
	awaitProblem(rig, "unavailable", 0)
}

func TestUnreadableEntryCostsOnlyItself(t *testing.T) {
	api := newAPI(t)
	dir, file := fill(t, api, 1)
	require.NoError(t, os.WriteFile(filepath.Join(dir, queueFile), bytes.ReplaceAll(file, []byte("agentcat."), []byte("\xffgentcat.")), 0o600))
	for start := 1; start <= 2; start++ {
		rig := deliverytest.StartIn(t, dir, NewFactory(), diskConfig(api))
		awaitProblem(rig, "damaged", 1)
		assert.Contains(t, rig.Health(), queueFile+" has 1 entries", "it is neither deleted nor overwritten")
		rig.Send(deliverytest.Calls("tool", 1)...)
		rig.Settle(1)
		rig.Stop()
		assert.Equal(t, start, api.Count())
	}
}

func TestFileThatIsEmptiedWhileInUse(t *testing.T) {
	api := newAPI(t)
	dir, _ := fill(t, api, 100)
	release := make(chan struct{})
	answer(api, func(*standin.Post) int {
		<-release
		return 0
	})
	rig := deliverytest.StartIn(t, dir, NewFactory(), "sending_queue: {storage: file_storage, num_consumers: 1}\nendpoint: "+api.URL)
	rig.Until("the first entry is read", func() bool { return rig.Count("in_flight_requests") == 1 })
	require.NoError(t, os.Truncate(filepath.Join(dir, queueFile), 0))
	close(release)
	rig.Settle(100)
	assert.Equal(t, 99, rig.Dropped("damaged"))
	rig.Until("a new file is in use", func() bool {
		info, err := os.Stat(filepath.Join(dir, queueFile))
		return err == nil && info.Size() > 0 && offer(t.Context(), rig, 1) == nil && rig.Health() == ""
	})
}
