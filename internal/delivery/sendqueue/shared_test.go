package sendqueue

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/deliverytest"
)

func TestPostsThatWaitTogetherShareACommit(t *testing.T) {
	f := newFixture(t)
	disk := deliverytest.NewDisk(f.storage)
	f.storage = disk
	q := f.start()
	const waiting = 300
	var posts sync.WaitGroup
	adding := &q.disk.store.adding
	// The others come while the first is being synced.
	disk.AfterEach(sync.OnceFunc(func() {
		for range waiting {
			posts.Go(func() { assert.NoError(t, q.Add(t.Context(), calls("tool", 1), false)) })
		}
		assert.Eventually(t, func() bool {
			adding.mu.Lock()
			defer adding.mu.Unlock()
			return adding.next != nil && len(adding.next.members) == waiting
		}, time.Minute, time.Millisecond)
	}))
	f.add(q, "tool", 1)
	posts.Wait()
	assert.Equal(t, 2, disk.Writes())

	f.close(q)
	require.Len(t, f.finishAll(f.start()), 1+waiting)
}
