package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"github.com/ncruces/go-sqlite3"
)

var (
	errDamaged = errors.New("stored data is not what was written")
	errClosed  = errors.New("the store is closed")
)

// refusal is a reason not to touch a file. Its text follows the file's name.
type refusal struct{ reason string }

func (r *refusal) Error() string { return r.reason }

// isFull also counts the errors of a failing disk, since SQLite has no code of its own for a quota or a limit on a file's size.
func isFull(err error) bool {
	codes := []error{
		sqlite3.FULL, sqlite3.IOERR_WRITE, sqlite3.IOERR_FSYNC, sqlite3.IOERR_SHMSIZE,
		syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG,
	}
	return slices.ContainsFunc(codes, func(code error) bool { return errors.Is(err, code) })
}

// explain says what an error means for the operator, and what to do about it.
func explain(path string, err error) error {
	var refused *refusal
	switch {
	case err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.As(err, &refused):
		return fmt.Errorf("%s %w", path, err)
	case isFull(err):
		return fmt.Errorf("the disk that holds %s is full or failing: free some room, or lower retention or sqlite::max_size (%w)", path, err)
	case errors.Is(err, sqlite3.CORRUPT) || errors.Is(err, sqlite3.NOTADB) || errors.Is(err, errDamaged):
		return fmt.Errorf("%s is damaged: restore its directory from a backup, or move the directory away and restart to begin afresh (%w)", path, err)
	case errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) ||
		errors.Is(err, sqlite3.READONLY) || errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("%s cannot be written: set sqlite::directory to a directory that the collector may write to (%w)", path, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}
