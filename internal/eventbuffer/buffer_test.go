package eventbuffer

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type item int

func (i item) Size() int { return int(i) }

func TestItemsAreGatheredIntoBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sizes := make(chan int, 10)
		b := New(1000, func(_ context.Context, items []item) { sizes <- len(items) })
		defer b.Close(t.Context())
		for range maxBatchItems + 3 {
			require.True(t, b.Add(1))
		}
		began := time.Now()
		assert.Equal(t, maxBatchItems+3, <-sizes+<-sizes)
		assert.Equal(t, linger, time.Since(began))
	})
}

func TestRoomIsTakenUntilDeliveryEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(10, func(context.Context, []item) { time.Sleep(time.Hour) })
		defer b.Close(t.Context())
		require.True(t, b.Add(6))
		time.Sleep(time.Minute)
		assert.False(t, b.Add(5))
		time.Sleep(time.Hour)
		assert.True(t, b.Add(10))
	})
}

func TestCloseHandsOverEveryItemEvenPastItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen atomic.Int64
		b := New(1<<20, func(ctx context.Context, items []item) {
			<-ctx.Done()
			seen.Add(int64(len(items)))
		})
		for range 100_000 {
			require.True(t, b.Add(1))
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		b.Close(ctx)
		assert.Equal(t, int64(100_000), seen.Load())
		assert.False(t, b.Add(1))
	})
}
