package sqlite

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

const (
	// removalBatch is how many old events go in one transaction, between which new ones can be written.
	removalBatch = 4096
	// sweepRetry is short, because on a full disk new events may be waiting for the old ones to go.
	sweepRetry = 10 * time.Second
)

// sweep finishes what a crash cut short, migrates an older store, and removes events as they expire.
func (s *Store) sweep(ctx context.Context, lastWrite time.Time) {
	warn := func(err error) {
		if ctx.Err() == nil {
			s.warn(err)
		}
	}
	s.writing.Lock()
	warn(s.finishErasure(ctx))
	warn(s.redate(ctx, lastWrite))
	s.writing.Unlock()
	for {
		pause := min(max(s.opts.Retention/20, time.Second), 10*time.Minute)
		if err := cmp.Or(s.removeOld(ctx), s.migrate(ctx)); err != nil {
			warn(err)
			pause = sweepRetry
		} else if s.opts.Retention <= 0 {
			return
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// removeOld applies MaxSize and Retention.
func (s *Store) removeOld(ctx context.Context) error {
	s.writing.Lock()
	err := s.keepSize(ctx)
	s.writing.Unlock()
	if s.opts.Retention <= 0 {
		return err
	}
	return cmp.Or(err, s.expire(ctx, time.Now().Add(-s.opts.Retention)))
}

// expire removes the events from before a time, and the definitions that were not listed since.
func (s *Store) expire(ctx context.Context, before time.Time) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	defer s.fillReserve()
	c, changed := cleanup{Store: s}, false
	err := c.inSteps(ctx, removalBatch, func(w *writer, limit int) bool {
		removed, _ := w.removeOldest(&storage.Selection{To: before}, limit)
		changed = changed || removed > 0
		if removed == limit {
			return false
		}
		if w.removeDefinitions(before.UnixMicro()) || changed {
			changed = true
			w.removeUnusedTexts()
		}
		return true
	})
	if !changed {
		return err
	}
	return cmp.Or(err, c.shrink(ctx, math.MaxInt64))
}

// pages returns the bytes of the database, and those of them that hold something.
func (c *conn) pages() (total, used int64) {
	var free int64
	c.query("SELECT page_count, freelist_count FROM pragma_page_count, pragma_freelist_count").scan(&total, &free)
	return total * pageSize, (total - free) * pageSize
}

// keepSize removes the oldest events until the files fit MaxSize. The caller holds s.writing.
func (s *Store) keepSize(ctx context.Context) error {
	s.limitLog()
	limit := s.opts.MaxSize - 2*s.logLimit()
	if s.opts.MaxSize <= 0 || s.writer == nil {
		return nil
	}
	if total, _ := s.writer.pages(); total <= limit {
		return nil
	}
	c := cleanup{Store: s}
	err := c.inSteps(ctx, removalBatch, func(w *writer, most int) bool {
		_, used := w.pages()
		var events int64
		for _, h := range w.view().segments() {
			events += h.events
		}
		// Some room to spare keeps the next writes from each having to make their own.
		excess := used - limit + min(limit/20, 16<<20)
		if excess <= 0 || events == 0 {
			if excess > 0 {
				w.removeDefinitions(math.MaxInt64)
			}
			w.removeUnusedTexts()
			return true
		}
		_, last := w.removeOldest(&storage.Selection{}, int(min(max(excess/max(used/events, 1), events/100+1), int64(most))))
		w.removeDefinitions(last - (2 * time.Hour).Microseconds()) // a server describes itself about hourly
		return false
	})
	return cmp.Or(err, c.shrink(ctx, limit))
}

// cleanup is one removal of old events. Its methods need s.writing.
type cleanup struct {
	*Store
	// diskFull is set once it has had to release the reserve.
	diskFull bool
}

// inSteps repeats a transaction that deals with at most limit things, until it reports that it is done. New events
// can be written between steps. On a full disk they wait, since they would take the reserve's room, and the steps
// become as small as they must.
func (c *cleanup) inSteps(ctx context.Context, limit int, step func(w *writer, limit int) (done bool)) error {
	for {
		var done bool
		err := c.write(ctx, func(w *writer) { done = step(w, limit) })
		switch {
		case isFull(err) && !c.diskFull:
			c.diskFull = true
			c.releaseReserve()
		case isFull(err) && limit > 1:
			limit = max(limit/4, 1)
		case err != nil || done:
			return err
		}
		if c.diskFull {
			c.emptyLog()
		} else {
			c.writing.Unlock()
			c.writing.Lock() // a write that waited has had its turn
		}
	}
}

// shrink gives free pages back to the disk, if that is full, the file is over maxSize or much of it is free. Then it
// empties the log, which still has what was removed.
func (c *cleanup) shrink(ctx context.Context, maxSize int64) error {
	const pagesInStep = 2048
	defer c.emptyLog()
	return c.inSteps(ctx, pagesInStep, func(w *writer, limit int) bool {
		total, used := w.pages()
		if total == used || !c.diskFull && total <= maxSize && total-used < total/4 {
			return true
		}
		w.script(fmt.Sprintf("PRAGMA incremental_vacuum(%d)", limit))
		return false
	})
}

// limitLog empties a log that has grown because some query was always reading it. After a slow query has kept it
// from that, it lets some time pass, so that not every write waits.
func (s *Store) limitLog() {
	const pause = 5 * time.Second
	tooLarge := func() bool { return fileSize(s.path+"-wal") > 2*s.logLimit() }
	if s.writer == nil || !tooLarge() || time.Since(s.logWasBusy) < pause {
		return
	}
	if s.emptyLog(); tooLarge() {
		s.logWasBusy = time.Now()
	}
}

// emptyLog waits only briefly for queries, since writes wait meanwhile. If they are slower, a later call succeeds.
func (s *Store) emptyLog() {
	if s.writer == nil {
		return
	}
	_ = s.writer.db.Exec("PRAGMA busy_timeout = 200; PRAGMA wal_checkpoint(TRUNCATE)")
	_ = s.writer.db.Exec("PRAGMA busy_timeout = 5000")
}
