package spool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

const (
	formatFolder = "v1"
	// lockTimeout is reached only if the lock's holder was suspended in the moment for which it holds it.
	lockTimeout = 2 * time.Second
	lockRetry   = 2 * time.Millisecond
)

// DefaultDirectory returns the spool's place in the user's state directory.
func DefaultDirectory() (string, error) {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "agentcat", "spool"), nil
	}
	// The home directory is all that every MCP client passes on to a server. LOCALAPPDATA is not.
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	return directoryIn(runtime.GOOS, home), nil
}

func directoryIn(goos, home string) string {
	if goos == "darwin" {
		return filepath.Join(home, "Library", "Application Support", "agentcat", "spool")
	}
	// On Windows too. What the servers of an MSIX app, such as Claude Desktop, write under AppData is hidden from other programs.
	return filepath.Join(home, ".local", "state", "agentcat", "spool")
}

// formerDirectories returns where release 0.2.0 left the events of that directory, if it is the default one on Windows.
func formerDirectories(goos, directory string) []string {
	home, err := os.UserHomeDir()
	if goos != "windows" || err != nil || directory != directoryIn(goos, home) {
		return nil
	}
	names, _ := fs.Glob(os.DirFS(home), "AppData/Local/Packages/Claude_*/LocalCache/Local") // it fails only for a bad pattern
	var directories []string
	for _, name := range append(names, "AppData/Local") {
		directories = append(directories, filepath.Join(home, name, "agentcat", "spool"))
	}
	return directories
}

// folder holds the files of this format. It is ours alone, whereas the directory above it may be the user's.
type folder string

func folderIn(directory string) folder { return folder(filepath.Join(directory, formatFolder)) }

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// create makes the folder, and closes it to other users. That fails if it belongs to one of them.
func (f folder) create() error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(string(f))
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return fmt.Errorf("%s is a link, and must be a directory", f)
	}
	return os.Chmod(string(f), info.Mode().Perm()&0o700)
}

// syncNames makes a new file's name outlast a power cut.
func (f folder) syncNames() {
	if directory, err := os.Open(string(f)); err == nil {
		_ = directory.Sync() // Windows and some network file systems cannot, and the events are written all the same
		_ = directory.Close()
	}
}

// locked runs work while no other process, or goroutine, touches a file.
func (f folder) locked(work func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(f.path("lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another process holds %s", lock.Path())
	} else if err != nil {
		return err
	}
	return errors.Join(work(), lock.Unlock())
}
