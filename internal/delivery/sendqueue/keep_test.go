package sendqueue

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
)

// inMemory returns a queue of 10 events whose batches never fill.
func inMemory(opts Options) *Queue {
	const items = 10
	batch := exporterhelper.BatchConfig{FlushTimeout: time.Hour, Sizer: exporterhelper.RequestSizerTypeItems, MinSize: 1000}
	opts.Config = configoptional.Some(exporterhelper.QueueBatchConfig{QueueSize: items, Sizer: batch.Sizer, Batch: configoptional.Some(batch)})
	opts.Lost = func(int, Loss) {}
	return New(opts)
}

func TestKeepWaitsForOneAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, results := inMemory(Options{}), make(chan error, 2)
		keep := func(tool string, n int) {
			go func() { results <- q.Keep(t.Context(), calls(tool, n)) }()
			synctest.Wait()
			require.Empty(t, results)
		}
		require.NoError(t, q.Add(t.Context(), calls("added", 1), true))
		keep("a", 1)
		keep("b", 1)
		assert.Equal(t, []string{"added", "a", "b"}, try(q, Want{}, 0, fail), "they share an attempt, and wait for no flush")
		require.ErrorIs(t, <-results, ErrUndelivered)
		require.ErrorIs(t, <-results, ErrUndelivered)
		assert.Equal(t, []string{"added"}, try(q, Want{Retries: true}, 0, finish))

		keep("larger than the queue", 11)
		assert.Len(t, try(q, Want{}, 0, finish), 11)
		assert.NoError(t, <-results)
	})
}

func TestKeepReturnsOnceStored(t *testing.T) {
	f := newFixture(t)
	q := f.start()
	require.NoError(t, q.Keep(t.Context(), calls("a", 1)))
	assert.Equal(t, []string{"a"}, try(q, Want{}, 0, fail))
	f.close(q)
	assert.Equal(t, []string{"a"}, f.finishAll(f.start()))
}

func TestBoundsInBytes(t *testing.T) {
	q := inMemory(Options{MaxMemory: 1, BatchBytes: 1})
	require.NoError(t, q.Add(t.Context(), calls("a", 1), true))
	require.ErrorIs(t, q.Add(t.Context(), calls("b", 1), true), exporterhelper.ErrQueueIsFull)
	require.ErrorIs(t, q.Keep(t.Context(), calls("b", 1)), exporterhelper.ErrQueueIsFull)
	assert.Equal(t, []string{"a"}, try(q, Want{}, 0, finish))
	assert.NoError(t, q.Add(t.Context(), calls("b", 1), true))
}
