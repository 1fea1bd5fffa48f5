package spool

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"github.com/gofrs/flock"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// A batch is small beside an exporter's queue, which takes all of it or nothing.
const (
	maxBatchEvents = 100
	maxBatchBytes  = 1 << 20
)

// Loss is why spooled events cannot be delivered.
type Loss string

// The losses.
const (
	// Full means that the events were the oldest when the size limit was reached.
	Full Loss = "spool_full"
	// Damaged means that their lines were cut or overwritten.
	Damaged Loss = "spool_damaged"
)

// Reader delivers spooled events, and removes them. It is for one goroutine.
type Reader struct {
	Directory string
	Selection Selection
	// Deliver returns how many of the records, from the first, can be removed. If not all, it returns an error too,
	// which wraps [ErrDeclined] if the records may be its cause.
	Deliver func(ctx context.Context, records []*event.Record) (int, error)
	// Lost is told of each lost event once, among all readers.
	Lost func(n int, why Loss)

	// folder is the one at hand.
	folder folder
	// batchSizes has the most events that a queue's next batch may hold.
	batchSizes map[queue]int
	// reached reports that the queue at hand has had an event delivered in this pass.
	reached bool
	// unsaved is progress that could not be written down. Without it a read-only disk would repeat a batch for ever.
	unsaved map[segment]int64
}

// Drain delivers what is in the selected queues, each in order. It skips a queue that
// another reader has, and leaves one at its first error. It creates no directory.
func (r *Reader) Drain(ctx context.Context) (err error) {
	for _, directory := range append(formerDirectories(runtime.GOOS, r.Directory), r.Directory) {
		r.folder = folderIn(directory)
		err = errors.Join(err, r.drainFolder(ctx))
	}
	return err
}

func (r *Reader) drainFolder(ctx context.Context) error {
	entries, err := os.ReadDir(string(r.folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	queues := map[queue]bool{}
	for _, entry := range entries {
		// A queue's lock stays when its segments and its count are gone.
		if name, ending, _ := strings.Cut(entry.Name(), "."); ending != "lock" {
			queues[queue(name)] = true
		}
	}
	for q := range queues {
		if r.Selection.has(q) {
			err = errors.Join(err, r.drainQueue(ctx, q))
		}
	}
	return err
}

func (r *Reader) drainQueue(ctx context.Context, q queue) error {
	f := r.folder
	lock := flock.New(f.path(string(q) + ".lock"))
	if ours, err := lock.TryLock(); !ours {
		return err
	}
	defer func() { _ = lock.Unlock() }() // the process's end releases it too
	// Only a queue's reader renames its files, so from here on the names hold.
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return err
	}
	r.reached = false
	for _, s := range segmentsOf(entries) {
		if s.queue != q {
			continue
		}
		// A writer may drop a segment at any time, and has then counted it.
		if failure := r.drainSegment(ctx, s); failure != nil && !errors.Is(failure, errDropped) {
			err = failure
			break
		}
	}
	// The count waits for a reader that can deliver, since that one has somebody's attention.
	if err != nil && !r.reached {
		return err
	}
	return errors.Join(err, r.reportDropped(q))
}

func (r *Reader) reportDropped(q queue) error {
	f, dropped := r.folder, 0
	err := f.locked(func() error {
		dropped = f.dropped(q)
		return os.RemoveAll(f.path(string(q) + droppedSuffix))
	})
	if err == nil && dropped > 0 {
		r.Lost(dropped, Full)
	}
	return err
}

var errDropped = errors.New("the segment is gone")

// change runs work on a segment under the lock.
func (r *Reader) change(work func() error) error {
	err := r.folder.locked(work)
	if errors.Is(err, fs.ErrNotExist) {
		return errDropped
	}
	return err
}

func (r *Reader) drainSegment(ctx context.Context, s segment) error {
	f := r.folder
	if !s.sealed {
		if err := r.change(func() error { return os.Rename(f.path(s.name()), f.path(s.sealedAt(0).name())) }); err != nil {
			return err
		}
		s = s.sealedAt(0)
	}
	for ctx.Err() == nil {
		start := max(s.offset, r.unsaved[s])
		lines, last, err := r.readBatch(s, start)
		if err != nil {
			return err
		}
		size, failure := r.deliver(ctx, lines)
		finished := last && failure == nil
		if stuck := r.resizeBatch(s.queue, failure); stuck && size == 0 && f.moveToTail(s.queue, lines[0]) == nil {
			size, finished = int64(len(lines[0])), last
		}
		next := s.sealedAt(start + size)
		if next == s && !finished {
			return failure
		}
		if err := r.saveProgress(s, next, finished); err != nil || failure != nil || finished {
			return errors.Join(err, failure)
		}
		s = next
	}
	return ctx.Err()
}

// readBatch holds the lock because on Windows a writer could not drop a file that is open.
func (r *Reader) readBatch(s segment, offset int64) (lines [][]byte, last bool, err error) {
	size := 0
	err = r.change(func() error {
		last, err = r.folder.scan(s, offset, func(line []byte) bool {
			lines, size = append(lines, line), size+len(line)
			return len(lines) < r.batchSize(s.queue) && size < maxBatchBytes
		})
		return err
	})
	return lines, last, err
}

// deliver returns how many bytes of the lines are dealt with.
func (r *Reader) deliver(ctx context.Context, lines [][]byte) (size int64, err error) {
	var records []*event.Record
	// lineOf has the index of each record's line, and then the number of lines.
	var lineOf []int
	for i, line := range lines {
		if record := new(event.Record); rawjson.Valid(line) && record.UnmarshalJSON(line) == nil {
			records, lineOf = append(records, record), append(lineOf, i)
		}
	}
	lineOf = append(lineOf, len(lines))
	delivered := 0
	if len(records) > 0 {
		delivered, err = r.Deliver(ctx, records)
		r.reached = r.reached || delivered > 0
	}
	if delivered == 0 && err != nil {
		return 0, err
	}
	done := lines[:lineOf[delivered]]
	for _, line := range done {
		size += int64(len(line))
	}
	if damaged := len(done) - delivered; damaged > 0 {
		r.Lost(damaged, Damaged)
	}
	return size, err
}

func (r *Reader) saveProgress(s, next segment, finished bool) error {
	f := r.folder
	err := r.change(func() error {
		if finished {
			return os.Remove(f.path(s.name()))
		}
		return os.Rename(f.path(s.name()), f.path(next.name()))
	})
	if delete(r.unsaved, s); err != nil && !errors.Is(err, errDropped) {
		if r.unsaved == nil {
			r.unsaved = map[segment]int64{}
		}
		r.unsaved[s] = next.offset
	}
	return err
}
