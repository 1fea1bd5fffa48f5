package spool

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
)

func TestWhatIsDeclinedHoldsUpNothingAndIsKept(t *testing.T) {
	all := numbered("e", 0, 150)
	for name, c := range map[string]struct {
		largest int
		bad     []string
	}{
		"one event":           {maxBatchEvents, all[40:41]},
		"the first few":       {maxBatchEvents, all[:5]},
		"the last":            {maxBatchEvents, all[149:]},
		"any batch above ten": {10, nil},
		"everything":          {0, all},
	} {
		t.Run(name, func(t *testing.T) {
			dir, got := t.TempDir(), new(sink)
			write(t, writerFor(dir, local, DefaultMaxSize), all...)
			require.NoError(t, folderIn(dir).addDropped(queueOf(local, ""), 7))
			reader := got.reader(dir, ForCollector(local))
			take := reader.Deliver
			reader.Deliver = func(ctx context.Context, records []*event.Record) (int, error) {
				if len(records) > c.largest || slices.ContainsFunc(records, func(r *event.Record) bool { return slices.Contains(c.bad, r.ID) }) {
					return 0, ErrDeclined
				}
				return take(ctx, records)
			}
			for range 40 {
				_ = reader.Drain(t.Context())
			}
			assert.Len(t, got.ids, len(all)-len(c.bad))
			paths, _ := onDisk(t, dir)
			assert.LessOrEqual(t, len(paths), 2)

			left := drain(t, dir, ForCollector(local))
			assert.ElementsMatch(t, c.bad, left.ids)
			if len(got.ids) == 0 {
				got = left
			}
			assert.Equal(t, map[Loss]int{Full: 7}, got.lost, "the first reader that delivers reports it")
		})
	}
}
