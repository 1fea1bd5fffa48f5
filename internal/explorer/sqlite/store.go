package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

const (
	// FileName is the database's name in the directory.
	FileName = "explorer.db"
	lockName = "explorer.lock"
	// maxReaders bounds the queries that run at once, and with them the memory that queries take.
	maxReaders = 4
	// reopenInterval is how long a failure to open the store stands before it is tried again.
	reopenInterval = time.Second
)

// Options are the settings of a store.
type Options struct {
	// Directory is made if it does not exist.
	Directory string
	// Retention is how long events are kept. Zero is for ever.
	Retention time.Duration
	// MaxSize bounds the files' bytes: the oldest events go first. Zero is no bound.
	MaxSize int64
	// Warn is told when the removal or the migration of old events fails. It may be nil.
	Warn func(error)
	// Unavailable, if it is set, is told why the store cannot be opened, and Open does not fail for that. Each method
	// then tries again, and returns the reason.
	Unavailable func(error)

	// These let tests seal small segments, and migrate few events.
	segmentEvents  int64
	migrationBatch int
}

// Store is a storage.Store.
type Store struct {
	opts Options
	path string
	lock *flock.Flock

	// opening guards the last attempt to open the store.
	opening sync.Mutex
	tried   time.Time
	openErr error

	// writing is held for each write, and guards writer and logWasBusy.
	writing    sync.Mutex
	writer     *writer
	logWasBusy time.Time
	// file is shared while a read runs, and held alone to close or replace the file. Take writing first.
	file   sync.RWMutex
	closed bool
	// readers has a place for each read that may run. A place is nil until its connection is needed.
	readers chan *conn
	// backingUp is held for as long as a backup's copy exists.
	backingUp sync.Mutex

	// caches is replaced with the file.
	caches *caches

	// running ends when Close begins.
	running  context.Context
	stop     context.CancelFunc
	sweeping sync.WaitGroup
}

var _ storage.Store = (*Store)(nil)

// Open opens the store in a directory, which no other collector may be using. Its errors are fit to show.
func Open(opts Options) (*Store, error) {
	opts.segmentEvents = cmp.Or(opts.segmentEvents, segmentEvents)
	opts.migrationBatch = cmp.Or(opts.migrationBatch, migrationBatch)
	directory, err := filepath.Abs(opts.Directory)
	if err != nil {
		return nil, err
	}
	s := &Store{
		opts: opts, path: filepath.Join(directory, FileName), lock: flock.New(filepath.Join(directory, lockName)),
		readers: make(chan *conn, maxReaders), caches: newCaches(),
	}
	for range maxReaders {
		s.readers <- nil
	}
	s.running, s.stop = context.WithCancel(context.Background())
	if err := s.ensureOpen(); err != nil && opts.Unavailable == nil {
		return nil, err
	}
	return s, nil
}

// ensureOpen must succeed before anything touches the directory, which may be another collector's.
func (s *Store) ensureOpen() error {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.running.Err() != nil {
		return errClosed
	}
	if s.tried.IsZero() || s.openErr != nil && time.Since(s.tried) >= reopenInterval {
		s.openErr = s.open()
		s.tried = time.Now()
		if s.openErr != nil && s.opts.Unavailable != nil {
			s.opts.Unavailable(s.openErr)
		}
	}
	return s.openErr
}

func (s *Store) open() error {
	directory := filepath.Dir(s.path)
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return explain(directory, err)
	}
	if locked, err := s.lock.TryLock(); err != nil || !locked {
		return explain(directory,
			cmp.Or[error](err, &refusal{"is in use by another collector: stop that one, or give each its own sqlite::directory"}))
	}
	lastWrite := s.lastWrite()
	err := s.openWriter()
	if isFull(err) {
		// Even reading takes a little room, for the log's index.
		s.releaseReserve()
		err = s.openWriter()
	}
	if err != nil {
		return errors.Join(explain(s.path, err), s.lock.Unlock())
	}
	s.sweeping.Go(func() { s.sweep(s.running, lastWrite) })
	return nil
}

// lastWrite returns when the file or its log last changed.
func (s *Store) lastWrite() (last time.Time) {
	for _, path := range []string{s.path, s.path + "-wal"} {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

// Close waits for what is running, and releases the directory.
func (s *Store) Close() error {
	s.opening.Lock()
	s.stop()
	s.opening.Unlock()
	s.sweeping.Wait()
	s.writing.Lock()
	defer s.writing.Unlock()
	s.file.Lock()
	defer s.file.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	return errors.Join(s.closeConns(), s.lock.Unlock())
}

// closeConns needs both locks. The writer goes last, and folds the log into the file.
func (s *Store) closeConns() (err error) {
	for range maxReaders {
		if c := <-s.readers; c != nil {
			err = errors.Join(err, c.close())
		}
		s.readers <- nil
	}
	if s.writer != nil {
		err, s.writer = errors.Join(err, s.writer.close()), nil
	}
	return err
}

// logLimit is the size that the write-ahead log is cut back to. Between writes it has at most twice that.
func (s *Store) logLimit() int64 {
	const limit = 16 << 20
	return min(cmp.Or(s.opts.MaxSize/16, limit), limit)
}

func (s *Store) openWriter() error {
	// SQLite would make the file readable by all.
	if err := createPrivate(s.path); err != nil {
		return err
	}
	// A commit is acknowledged to senders, so it must outlast a power cut. On macOS only fullfsync does that.
	c, err := openConn(s.path, fmt.Sprintf("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; "+
		"PRAGMA secure_delete = ON; PRAGMA cache_size = -4096; "+
		"PRAGMA journal_size_limit = %d; PRAGMA wal_autocheckpoint = %d", s.logLimit(), max(s.logLimit()/2/pageSize, 1)))
	if err != nil {
		return err
	}
	if err := prepareFile(c); err != nil {
		_ = c.close() // err says more
		return err
	}
	// The first read makes the log, which has events too.
	if c.readState(); c.err != nil {
		_ = c.close() // c.err says more
		return c.err
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		_ = os.Chmod(s.path+suffix, 0o600) // not every file system has modes
	}
	s.writer = &writer{conn: c, segmentEvents: s.opts.segmentEvents}
	return nil
}

const pageSize = 16384

func createPrivate(path string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.Close()
}

// write runs do in a transaction. The caller holds s.writing.
func (s *Store) write(ctx context.Context, do func(*writer)) error {
	if s.closed {
		return errClosed
	}
	if s.writer == nil {
		if err := s.openWriter(); err != nil {
			return explain(s.path, err)
		}
	}
	w := s.writer
	err := w.transaction(ctx, "BEGIN IMMEDIATE", func() {
		w.begin()
		do(w)
		w.finish()
	})
	if err != nil {
		// The connection's next statement may be outside a transaction.
		w.err = nil
	}
	if w.broken {
		_, s.writer = w.close(), nil // err says more
	}
	return explain(s.path, err)
}

// read runs do on one snapshot of the store, which holds up no write.
func (s *Store) read(ctx context.Context, do func(*view)) (err error) {
	if err := s.ensureOpen(); err != nil {
		return err
	}
	s.file.RLock()
	defer s.file.RUnlock()
	if s.closed {
		return errClosed
	}
	var c *conn
	select {
	case c = <-s.readers:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { s.readers <- c }()
	if c == nil {
		if c, err = openConn(s.path, "PRAGMA query_only = ON; PRAGMA cache_size = -1024"); err != nil {
			return explain(s.path, err)
		}
	}
	err = c.transaction(ctx, "BEGIN", func() { do(newView(c, s.caches)) })
	if c.broken {
		_, c = c.close(), nil // err says more
	}
	return explain(s.path, err)
}

// Health implements storage.Store.
func (s *Store) Health(ctx context.Context) (h storage.Health, err error) {
	if err := s.ensureOpen(); err != nil {
		return h, err
	}
	h = storage.Health{Store: "sqlite", Location: filepath.Dir(s.path), Bytes: s.size(), MaxBytes: s.opts.MaxSize}
	err = s.read(ctx, func(v *view) {
		h.Migrating = v.unmigrated()
		for i, seg := range v.segments() {
			h.Events += seg.events
			if i == 0 || seg.minTime < h.Oldest.UnixMicro() {
				h.Oldest = fromMicros(seg.minTime)
			}
			if i == 0 || seg.maxTime > h.Newest.UnixMicro() {
				h.Newest = fromMicros(seg.maxTime)
			}
		}
	})
	return h, err
}

func (s *Store) size() int64 { return fileSize(s.path) + fileSize(s.path+"-wal") }

func fileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

func fromMicros(micros int64) time.Time { return time.UnixMicro(micros).UTC() }
