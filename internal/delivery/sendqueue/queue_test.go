package sendqueue

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/testkit/deliverytest"
)

func TestOrder(t *testing.T) {
	f := newFixture(t)
	q := f.start()
	for _, tool := range []string{"a", "b", "c", "d", "e"} {
		f.add(q, tool, 1)
	}
	assert.Equal(t, []string{"a"}, try(q, Want{}, time.Hour, fail))
	assert.Equal(t, []string{"b"}, try(q, Want{}, 0, fail))
	assert.Equal(t, []string{"e"}, try(q, Want{Retries: true, NewestFirst: true}, 0, finish), "before a retry that is due")
	assert.Equal(t, []string{"b"}, try(q, Want{Retries: true}, 0, finish))
	assert.Equal(t, []string{"c"}, try(q, Want{Retries: true}, 0, func(string) Outcome { return Postponed }))
	assert.Equal(t, []string{"c"}, try(q, Want{Retries: true}, 0, finish), "it kept its place")
	assert.Equal(t, []string{"d"}, try(q, Want{Retries: true}, 0, finish))

	batch, due := q.Take(Want{Retries: true})
	assert.Nil(t, batch)
	assert.WithinDuration(t, time.Now().Add(time.Hour), due, 10*time.Minute)
	q.EndBackoffs()
	assert.Equal(t, []string{"a"}, f.finishAll(q))
}

func TestFailingEntryDoesNotTakeEveryProbe(t *testing.T) {
	f, probe := newFixture(t), Want{NewestFirst: true, Single: true}
	q := f.start()
	f.add(q, "before", 1)
	f.add(q, "doomed", 100)
	batch, _ := q.Take(probe)
	_, items := batch.Load()
	f.add(q, "meanwhile", 1)
	items[0].Outcome, items[0].FailingSince = Failed, time.Now()
	batch.Release(0)

	assert.Equal(t, []string{"meanwhile"}, try(q, probe, 0, finish))
	assert.Equal(t, []string{"before"}, try(q, probe, 0, finish))
	assert.Len(t, try(q, probe, 0, finish), 99)
}

func TestEntryThatComesBackDoesNotBuryNewerOnes(t *testing.T) {
	f, probe := newFixture(t), Want{NewestFirst: true, Single: true}
	q := f.start()
	f.add(q, "earlier", 1)
	batch, _ := q.Take(probe)
	_, items := batch.Load()
	f.add(q, "meanwhile", 1)
	items[0].Outcome = Postponed
	batch.Release(0)

	assert.Equal(t, []string{"meanwhile"}, try(q, probe, 0, finish))
	assert.Equal(t, []string{"earlier"}, try(q, probe, 0, finish))
}

func TestOrderOutlivesTheReuseOfSlots(t *testing.T) {
	f := newFixture(t)
	q := f.start()
	f.add(q, "delivered", 1)
	f.add(q, "first", 1)
	try(q, Want{}, 0, finish)
	f.close(q)
	q = f.start()
	f.add(q, "second", 1)
	f.close(q)
	assert.Equal(t, []string{"first", "second"}, f.finishAll(f.start()))
}

func TestBatches(t *testing.T) {
	f := newFixture(t)
	batch := exporterhelper.BatchConfig{FlushTimeout: time.Hour, Sizer: exporterhelper.RequestSizerTypeItems, MinSize: 4, MaxSize: 4}
	batch.Partition.MetadataKeys = []string{"tenant"}
	f.cfg.Batch = configoptional.Some(batch)
	q := f.start()
	add := func(tenant string) {
		ctx := client.NewContext(t.Context(), client.Info{Metadata: client.NewMetadata(map[string][]string{"tenant": {tenant}})})
		require.NoError(t, q.Add(ctx, calls(tenant, 3), false))
	}
	add("a")
	add("b")
	b, flush := q.Take(Want{})
	require.Nil(t, b)
	assert.WithinDuration(t, time.Now().Add(time.Hour), flush, 10*time.Minute)

	add("a")
	b, _ = q.Take(Want{})
	ctx, items := b.Load()
	assert.Equal(t, slices.Repeat([]string{"a"}, 6), tools(items))
	assert.Equal(t, []string{"a"}, client.FromContext(ctx).Metadata.Get("tenant"))
	assert.Equal(t, [][]*Item{items[:4], items[4:]}, q.Split(items))
	b.Release(0)
	assert.Len(t, try(q, Want{Single: true}, 0, finish), 3, "a probe does not wait")
}

func TestSizers(t *testing.T) {
	for sizer, want := range map[exporterhelper.RequestSizerType][2]int64{
		exporterhelper.RequestSizerTypeRequests: {2, 2}, exporterhelper.RequestSizerTypeItems: {4, 4}, exporterhelper.RequestSizerTypeBytes: {4000, 16000},
	} {
		f := newFixture(t)
		f.cfg.Sizer, f.cfg.QueueSize = sizer, 1<<20
		q := f.start()
		f.add(q, strings.Repeat("x", 1000), 3)
		f.add(q, strings.Repeat("x", 1000), 1)
		size := q.Size()
		assert.True(t, want[0] <= size && size <= want[1], "%v: %d", sizer, size)
		f.close(q)
		q = f.start()
		assert.Equal(t, size, q.Size())
		assert.Len(t, f.finishAll(q), 4)
	}
}

func TestLargeEntriesCountByTheirBytesOnDisk(t *testing.T) {
	f := newFixture(t)
	f.cfg.QueueSize = 10
	withResponse := func(bytes int) plog.Logs {
		record := deliverytest.FailedCall(time.Now())
		record.Response = make([]byte, bytes)
		return deliverytest.Redacted(record)
	}
	q := f.start()
	require.NoError(t, q.Add(t.Context(), withResponse(102400), false))
	assert.EqualValues(t, 1, q.Size(), "an event of the default max_event_size")
	require.NoError(t, q.Add(t.Context(), withResponse(4*itemBytes), false))
	assert.EqualValues(t, 6, q.Size())
	f.close(q)

	f.cfg.QueueSize = 3
	q = f.start()
	require.ErrorIs(t, q.Add(t.Context(), calls("small", 1), false), exporterhelper.ErrQueueIsFull)
	assert.Len(t, f.finishAll(q), 2, "what was stored is delivered, though it is over the bound")
	require.NoError(t, q.Add(t.Context(), withResponse(4*itemBytes), false), "an empty queue takes one that is larger than itself")
	assert.EqualValues(t, 3, q.Size())
}

func TestBlockOnOverflow(t *testing.T) {
	f := newFixture(t)
	f.cfg.QueueSize, f.cfg.BlockOnOverflow = 2, true
	q := f.start()
	f.add(q, "failing", 2)
	require.ErrorIs(t, q.Add(t.Context(), calls("never fits", 3), false), exporterhelper.ErrQueueIsFull)

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, q.Add(ctx, calls("impatient", 1), false), context.DeadlineExceeded)

	added := make(chan error, 1)
	go func() { added <- q.Add(t.Context(), calls("patient", 2), false) }()
	for range 100 {
		try(q, Want{Retries: true}, 0, fail)
	}
	require.Empty(t, added)
	try(q, Want{Retries: true}, 0, finish)
	require.NoError(t, <-added)

	go func() { added <- q.Add(t.Context(), calls("too late", 1), false) }()
	q.Stop()
	require.Error(t, <-added)
}

func TestProbesShareTheirReads(t *testing.T) {
	f := newFixture(t)
	q := f.start()
	for range 200 {
		f.add(q, "tool", 1)
	}
	f.close(q)
	disk := deliverytest.NewDisk(f.storage)
	f.storage = disk
	q = f.start()
	for range 600 {
		require.Len(t, try(q, Want{Retries: true, NewestFirst: true, Single: true}, 0, fail), 1)
	}
	assert.Equal(t, 1, disk.Transactions())
	assert.Zero(t, disk.Writes())
}

func TestMemoryIsBounded(t *testing.T) {
	f := newFixture(t)
	disk := deliverytest.NewDisk(f.storage)
	f.storage, f.cfg.Sizer = disk, exporterhelper.RequestSizerTypeRequests
	q, large := f.start(), strings.Repeat("x", 1<<20)
	for range 10 {
		f.add(q, large, 1)
	}
	assert.LessOrEqual(t, q.cache.bytes, cacheBytes)

	disk.Fail(storage.Set)
	held := 0
	for ; q.Add(t.Context(), calls(large, 1), true) == nil; held++ {
		require.Less(t, held, unstoredBytes>>20)
	}
	assert.EqualValues(t, 10+held, q.Size())
	f.close(q)
	assert.Equal(t, map[Loss]int{Shutdown: held}, f.lost)
}

func TestUnknownStorageStopsTheStart(t *testing.T) {
	q := New(Options{Config: newFixture(t).config()})
	require.ErrorContains(t, q.Start(componenttest.NewNopHost()), "sending_queue::storage: file_storage is not")
}

// Whatever fails and whenever the queue is restarted, it still has each event that it took and that nobody finished.
func TestNothingIsLostAtRandom(t *testing.T) {
	for seed := range uint64(8) {
		f, random := newFixture(t), rand.New(rand.NewPCG(seed, 0))
		disk := deliverytest.NewDisk(f.storage)
		f.storage = disk
		q, owed := f.start(), map[string]bool{}
		for step := range 300 {
			switch n := random.IntN(100); {
			case n < 40:
				records := deliverytest.Calls("", 1+random.IntN(5))
				for i, record := range records {
					record.ResourceName = fmt.Sprint(step, "/", i)
				}
				if q.Add(t.Context(), deliverytest.Redacted(records...), false) == nil {
					for _, record := range records {
						owed[record.ResourceName] = true
					}
				}
			case n < 90:
				try(q, Want{Retries: n%2 == 0, NewestFirst: n%3 == 0, Single: n%5 == 0}, 0, func(tool string) Outcome {
					outcome := []Outcome{Postponed, Failed, Finished}[random.IntN(3)]
					if outcome == Finished {
						delete(owed, tool)
					}
					return outcome
				})
			case n < 97:
				disk.Fail([][]storage.OpType{nil, {storage.Set}, {storage.Set, storage.Delete}}[n%3]...)
			default:
				// On a failing disk, finished events may come back.
				f.close(q)
				q = f.start()
				require.GreaterOrEqual(t, q.Size(), int64(len(owed)))
			}
		}
		assert.Subset(t, f.finishAll(q), slices.Collect(maps.Keys(owed)), "seed %d", seed)
		assert.Empty(t, f.lost)
	}
}
