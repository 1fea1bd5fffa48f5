package filestorageextension

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/boltfile"
)

// maxNameLength is the longest file name that common file systems take.
const maxNameLength = 255

var unsafeInName = regexp.MustCompile(`[^a-zA-Z0-9._-]`)

// guardedStorage checks each file before the original extension opens it.
type guardedStorage struct {
	component.ShutdownFunc // the original has nothing to shut down

	factory extension.Factory
	set     extension.Settings
	cfg     *filestorage.Config
}

// original returns the wrapped extension, which holds no state. Making it creates the directory, which a full
// disk can refuse, so that is tried at each use and does not end the collector.
func (s *guardedStorage) original(ctx context.Context) (storage.Extension, error) {
	original, err := s.factory.Create(ctx, s.set, s.cfg)
	if err != nil {
		return nil, err
	}
	return original.(storage.Extension), nil
}

func (s *guardedStorage) Start(ctx context.Context, host component.Host) error {
	original, err := s.original(ctx)
	if err != nil {
		s.set.Logger.Error("The storage directory cannot be created", zap.Error(err))
		return nil
	}
	return original.Start(ctx, host)
}

// Path returns the file of a client. The exporters' queues look beside it for files that were set aside.
func (s *guardedStorage) Path(kind component.Kind, id component.ID, name string) string {
	file := strings.ToLower(kind.String()) + "_" + id.Type().String() + "_" + id.Name()
	if name != "" {
		file += "_" + name
	}
	file = unsafeInName.ReplaceAllStringFunc(file, func(c string) string { return fmt.Sprintf("~%04X", []rune(c)[0]) })
	if len(file) > maxNameLength {
		file = fmt.Sprintf("%x", sha256.Sum256([]byte(file)))
	}
	return filepath.Join(s.cfg.Directory, file)
}

func (s *guardedStorage) GetClient(ctx context.Context, kind component.Kind, id component.ID, name string) (storage.Client, error) {
	client, err := s.open(ctx, kind, id, name)
	if !errors.Is(err, boltfile.ErrDamaged) {
		return client, err
	}
	aside, renameErr := boltfile.SetAside(s.Path(kind, id, name))
	if renameErr != nil {
		return nil, errors.Join(err, renameErr)
	}
	s.set.Logger.Error("A damaged file was set aside, and an empty one takes its place", zap.String("file", aside), zap.Error(err))
	return s.open(ctx, kind, id, name)
}

func (s *guardedStorage) open(ctx context.Context, kind component.Kind, id component.ID, name string) (client storage.Client, err error) {
	original, err := s.original(ctx)
	if err != nil {
		return nil, err
	}
	path := s.Path(kind, id, name)
	if err := boltfile.Check(path, s.cfg.Timeout); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer func() {
		// Check leaves out the list of free pages, which only files written by bbolt's own tools have.
		if cause := recover(); cause != nil {
			client, err = nil, fmt.Errorf("%s: %w: %v", path, boltfile.ErrDamaged, cause)
		}
	}()
	before, _ := os.Stat(path)
	if client, err = original.GetClient(ctx, kind, id, name); err != nil {
		// A full disk cuts a new file short. It never held anything, and each try would set another one aside.
		if (before == nil || before.Size() == 0) && errors.Is(boltfile.Check(path, s.cfg.Timeout), boltfile.ErrDamaged) {
			err = errors.Join(err, os.Truncate(path, 0))
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if s.cfg.FSync {
		syncDirectories(path)
	}
	// Compaction from another file system cuts the file and writes it again, which would pass for damage.
	if s.cfg.Compaction.OnRebound && filepath.Clean(s.cfg.Compaction.Directory) != filepath.Clean(s.cfg.Directory) {
		return client, nil
	}
	return newGuardedClient(client, path), nil
}

// syncDirectories makes the names of a new file and of its directory outlive a power cut, which bbolt does not see to.
// Errors are ignored, since Windows and some file systems cannot sync a directory.
func syncDirectories(path string) {
	for _, name := range []string{filepath.Dir(path), filepath.Join(path, "..", "..")} {
		if dir, err := os.Open(name); err == nil {
			_ = dir.Sync()
			_ = dir.Close()
		}
	}
}
