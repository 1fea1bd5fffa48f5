package spool

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact"
	"github.com/otelcol-agentcat/collector/internal/redact/userfile"
)

// DefaultMaxSize is the default of [WriterOptions.MaxSize].
const DefaultMaxSize = 256 << 20

// segmentsPerSpool sets a segment's size. A full spool loses one segment at a time, and every write looks at them all.
const segmentsPerSpool = 64

// WriterOptions configure a [Writer].
type WriterOptions struct {
	Directory string
	// MaxSize bounds the events of all queues together, in bytes.
	MaxSize int64
	// Collector is the base URL for which the events are meant, and ProjectID the project that they name, if any.
	Collector, ProjectID string
	// Redact returns what may go to the disk of a record, which it leaves as it is. Nil means the default redaction.
	Redact func(*event.Record) (*event.Record, error)
}

// Writer adds events to one queue. It touches no file before its first event, and is safe for concurrent use.
type Writer struct {
	opts   WriterOptions
	folder folder
	queue  queue
	// mu lets goroutines wait their turn, where the lock between processes would make them poll.
	mu sync.Mutex
}

// NewWriter returns a Writer.
func NewWriter(opts WriterOptions) *Writer {
	if opts.Redact == nil {
		defaults := userfile.Default()
		opts.Redact = func(r *event.Record) (*event.Record, error) { return defaults.Apply(r, nil) }
	}
	return &Writer{opts: opts, folder: folderIn(opts.Directory), queue: queueOf(opts.Collector, opts.ProjectID)}
}

// Written is the outcome of a write.
type Written struct {
	// Rest are the events that an error kept from being written.
	Rest []*event.Record
	// Unredactable is how many events were dropped because they could not be redacted.
	Unredactable int
	// Dropped is how many events, of any queue, the size limit has cost. Their queue's reader reports them too.
	Dropped int
}

// Write redacts copies of the records, and appends them. They then outlast a power cut.
func (w *Writer) Write(records []*event.Record) (Written, error) {
	var result Written
	var lines [][]byte
	for _, record := range records {
		switch line, err := w.redactedLine(record); {
		case err == nil:
			lines, result.Rest = append(lines, line), append(result.Rest, record)
		case !errors.Is(err, redact.ByRule):
			result.Unredactable++
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.folder.create(); err != nil {
		return result, err
	}
	err := w.folder.locked(func() error {
		s, err := w.readState()
		for err == nil && len(lines) > 0 {
			var n int
			n, err = s.add(lines)
			lines, result.Rest, result.Dropped = lines[n:], result.Rest[n:], s.dropped
		}
		return err
	})
	return result, err
}

func (w *Writer) redactedLine(record *event.Record) ([]byte, error) {
	redacted, err := w.opts.Redact(record)
	if err != nil {
		return nil, err
	}
	line, err := redacted.MarshalJSON()
	// A payload keeps its sender's spaces, and a line end among them would split the event.
	if bytes.ContainsAny(line, "\r\n") {
		line = rawjson.Compact(line)
	}
	return append(line, '\n'), err
}

// state is what a writer knows of the folder while it holds the lock.
type state struct {
	*Writer
	// files are in the order of their last writes, so that a slow queue's newest events do not go with its oldest.
	files        []file
	size         int64
	lastSequence int64
	dropped      int
}

type file struct {
	segment
	size    int64
	written time.Time
}

func (w *Writer) readState() (*state, error) {
	entries, err := os.ReadDir(string(w.folder))
	if err != nil {
		return nil, err
	}
	s := &state{Writer: w}
	for _, segment := range segmentsOf(entries) {
		info, err := os.Stat(w.folder.path(segment.name()))
		if err != nil {
			return nil, err
		}
		s.files = append(s.files, file{segment, info.Size(), info.ModTime()})
		s.size, s.lastSequence = s.size+info.Size(), segment.sequence
	}
	slices.SortStableFunc(s.files, func(a, b file) int { return a.written.Compare(b.written) })
	return s, nil
}

// add appends as many lines as fit in one segment, and returns how many it has dealt with.
func (s *state) add(lines [][]byte) (int, error) {
	size := int64(len(lines[0]))
	if size > s.opts.MaxSize {
		s.dropped++
		return 1, s.folder.addDropped(s.queue, 1)
	}
	target, n := s.takeTail(size), 1
	for ; n < len(lines) && s.fits(target.size+size+int64(len(lines[n]))); n++ {
		size += int64(len(lines[n]))
	}
	for s.size+size > s.opts.MaxSize {
		if err := s.dropOldest(); err != nil {
			return 0, err
		}
	}
	if err := s.folder.append(target.segment, target.size, bytes.Join(lines[:n], nil)); err != nil {
		return 0, err
	}
	target.size, s.size = target.size+size, s.size+size
	s.files = append(s.files, target)
	return n, nil
}

func (s *state) fits(segmentSize int64) bool { return segmentSize <= s.opts.MaxSize/segmentsPerSpool }

// takeTail returns the segment to which size bytes can be added, which may be new. It
// leaves the list of files, so that it is not dropped to make room for its own events.
func (s *state) takeTail(size int64) file {
	tail := -1
	for i, f := range s.files {
		if f.queue == s.queue && (tail < 0 || f.sequence > s.files[tail].sequence) {
			tail = i
		}
	}
	if tail >= 0 {
		if f := s.files[tail]; !f.sealed && s.fits(f.size+size) && s.folder.endsInLine(f.segment, f.size) {
			s.files = slices.Delete(s.files, tail, tail+1)
			return f
		}
	}
	// The clock keeps a name from coming back after the folder was emptied, and the last sequence guards against the clock.
	s.lastSequence = max(s.lastSequence+1, time.Now().UnixNano())
	return file{segment: segment{queue: s.queue, sequence: s.lastSequence}}
}

func (s *state) dropOldest() error {
	oldest, events := s.files[0], 0
	if _, err := s.folder.scan(oldest.segment, oldest.offset, func([]byte) bool { events++; return true }); err != nil {
		return err
	}
	if err := os.Remove(s.folder.path(oldest.name())); err != nil {
		return err
	}
	s.files, s.size, s.dropped = s.files[1:], s.size-oldest.size, s.dropped+events
	return s.folder.addDropped(oldest.queue, events)
}
