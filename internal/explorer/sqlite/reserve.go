package sqlite

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
)

// SQLite needs room to delete, since each change goes to the log first. So a file beside the store holds some
// room back, and gives it up when old events must go from a full disk.
const (
	// reserveName is that file's name in the directory. It holds no data.
	reserveName = "explorer.reserve"
	// The reserve grows with the store in steps, up to what it takes to fold a full log into the file and write another.
	reserveStep = 1 << 20
	maxReserve  = 32 << 20
)

func (s *Store) reservePath() string { return filepath.Join(filepath.Dir(s.path), reserveName) }

// fillReserve takes as much as the disk has of the room that is due. The caller holds s.writing.
func (s *Store) fillReserve() {
	due := min(s.size()/reserveStep*reserveStep+reserveStep, maxReserve)
	missing := due - fileSize(s.reservePath())
	if missing <= 0 || s.closed {
		return
	}
	f, err := os.OpenFile(s.reservePath(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return // the next write of events reports what is wrong with the disk
	}
	// Zeros would take no room on a file system that compresses.
	_, _ = io.CopyN(f, rand.Reader, missing)
	_ = f.Close()
}

func (s *Store) releaseReserve() {
	_ = os.Remove(s.reservePath()) // there may be none
}
