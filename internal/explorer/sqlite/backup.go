package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
)

func (s *Store) backupPath() string { return s.path + ".backup" }

// Backup implements storage.Store. The copy is made beside the store, since a container may have no other directory.
// There is one at a time, so that backups take no more disk than the store does.
func (s *Store) Backup(ctx context.Context) (fs.File, error) {
	if err := s.ensureOpen(); err != nil {
		return nil, err
	}
	s.backingUp.Lock()
	release := sync.OnceValue(func() error {
		defer s.backingUp.Unlock()
		return removeCopy(s.backupPath())
	})
	f, err := s.makeBackup(ctx)
	if err != nil {
		return nil, errors.Join(explain(s.path, err), release())
	}
	return &backup{File: f, release: release}, nil
}

// makeBackup reads one snapshot on a connection of its own, so it holds up neither writes nor queries.
func (s *Store) makeBackup(ctx context.Context) (*os.File, error) {
	s.file.RLock()
	defer s.file.RUnlock()
	if s.closed {
		return nil, errClosed
	}
	c, err := openConn(s.path, "PRAGMA cache_size = -1024")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(c.copyTo(ctx, s.backupPath()), c.close()); err != nil {
		return nil, err
	}
	return os.Open(s.backupPath())
}

// backup is a copy that is removed once it has been read.
type backup struct {
	fs.File
	release func() error
}

func (b *backup) Close() error { return errors.Join(b.File.Close(), b.release()) }

// removeAbandonedBackup removes the copy that a crash left behind, in which erased and expired events would live on.
func (s *Store) removeAbandonedBackup() error {
	if !s.backingUp.TryLock() {
		return nil
	}
	defer s.backingUp.Unlock()
	return removeCopy(s.backupPath())
}

// copyTo writes the database to a new private file, with nothing of what was deleted from it.
func (c *conn) copyTo(ctx context.Context, path string) (err error) {
	if err := removeCopy(path); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer func() {
		// As in a transaction, the library panics over a damaged file.
		if p := recover(); p != nil {
			c.broken, err = true, fmt.Errorf("%w: %v", errDamaged, p)
		}
		err = errors.Join(err, f.Sync(), f.Close())
	}()
	defer c.db.SetInterrupt(c.db.SetInterrupt(ctx))
	c.exec("VACUUM INTO ?", path)
	return c.err
}

func removeCopy(path string) error {
	for _, name := range []string{path, path + "-journal"} {
		if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
