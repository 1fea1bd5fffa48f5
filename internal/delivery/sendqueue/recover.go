package sendqueue

import (
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/boltfile"
)

// roomInterval is how often a recovery looks for room in the queue.
const roomInterval = 50 * time.Millisecond

// recoverFiles queues what can be read from each file whose owner has asked for that by renaming it.
// It is not done unasked, because it also finds events that were delivered long ago.
func (d *disk) recoverFiles(ctx context.Context) {
	failed := map[string]bool{}
	for {
		for _, path := range d.find(boltfile.Recover) {
			if failed[path] {
				continue
			}
			events, err := d.recoverFile(ctx, path)
			if ctx.Err() != nil || errors.Is(err, errClosed) {
				return
			}
			if failed[path] = err != nil; err != nil {
				d.queue.opts.Logger.Error("A damaged queue could not be recovered", zap.String("file", path), zap.Int("events", events), zap.Error(err))
			} else {
				d.queue.opts.Logger.Info("Recovered the events of a damaged queue", zap.String("file", path), zap.Int("events", events))
			}
		}
		if !wait(ctx, checkInterval) {
			return
		}
	}
}

func (d *disk) recoverFile(ctx context.Context, path string) (events int, err error) {
	seen := map[[sha256.Size]byte]bool{}
	err = boltfile.Scan(path, func(_ string, data []byte) error {
		digest := sha256.Sum256(data)
		sender, items, err := decode(data)
		if err != nil || seen[digest] {
			return ctx.Err()
		}
		seen[digest] = true
		if err = d.addRecovered(ctx, sender, items); err == nil {
			events += len(items)
		}
		return err
	})
	if err != nil {
		return events, err
	}
	return events, os.Rename(path, strings.TrimSuffix(path, boltfile.Recover)+boltfile.Recovered)
}

// addRecovered waits for room, of which it leaves half to new events.
func (d *disk) addRecovered(ctx, sender context.Context, items []*Item) error {
	q, logs := d.queue, unfinished(items)
	for {
		if size := q.Size(); size <= q.cfg.QueueSize/2 {
			err := q.Add(sender, logs, false)
			if passing := errors.Is(err, ErrNotStored) || errors.Is(err, exporterhelper.ErrQueueIsFull) && size > 0; !passing {
				return err
			}
		}
		if !wait(ctx, roomInterval) {
			return ctx.Err()
		}
	}
}

// wait reports whether the whole time passed.
func wait(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
