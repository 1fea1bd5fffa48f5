package agentcatreceiver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

const maxServersFile = 4 << 20

// serversFileInterval paces the reads of servers_file. Reading it by name, unlike a watch on
// the file, follows Kubernetes' swap of a link, an editor's rename and a network volume.
var serversFileInterval = 500 * time.Millisecond

// serversFile keeps the gateway's servers those of a file.
type serversFile struct {
	path   string
	apply  func(ctx context.Context, content []byte) error
	logger *zap.Logger

	// judged is what was last applied or refused.
	judged fileState
	// invalid is 1 while the file differs from the servers in use.
	invalid atomic.Int64
}

// fileState is a file's content, or why it could not be read.
type fileState struct {
	content []byte
	err     error
}

func (s fileState) equal(other fileState) bool {
	return bytes.Equal(s.content, other.content) && fmt.Sprint(s.err) == fmt.Sprint(other.err)
}

func readServersFile(path string) fileState {
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fileState{err: fmt.Errorf("%s is not a file: name a YAML file with a list of servers", path)}
	}
	file, err := os.Open(path)
	if err != nil {
		return fileState{err: err}
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxServersFile+1))
	if len(content) > maxServersFile {
		return fileState{err: fmt.Errorf("%s is larger than %d MiB", path, maxServersFile>>20)}
	}
	return fileState{content, err}
}

// validateServersFile lets the validate command find mistakes in the file. A file that is not there may be mounted only
// where the collector runs, and at a reload the gateway has the last valid servers to go on with.
func validateServersFile(cfg *GatewayConfig) error {
	if cfg == nil || cfg.ServersFile == "" || calledByCollector("reloadConfiguration") {
		return nil
	}
	state := readServersFile(cfg.ServersFile)
	err := state.err
	if err == nil {
		_, err = cfg.ParseServers(context.Background(), state.content, zap.NewNop())
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("gateway::servers_file: %w", err)
	}
	return nil
}

func (f *serversFile) judge(ctx context.Context, state fileState) error {
	f.judged = state
	err := state.err
	if err == nil {
		err = f.apply(ctx, state.content)
	}
	if err != nil {
		f.invalid.Store(1)
		return err
	}
	f.invalid.Store(0)
	return nil
}

func (f *serversFile) refused(err error) {
	f.logger.Error("Cannot use servers_file, so the gateway keeps the servers that it had: correct the file",
		zap.String("path", f.path), zap.Error(err))
}

// watch follows the file until ctx is done, and calls changed after each swap.
func (f *serversFile) watch(ctx context.Context, changed func()) {
	for last := f.judged; ; {
		select {
		case <-time.After(serversFileInterval):
		case <-ctx.Done():
			return
		}
		// Half of a file that is being written may be a valid list, so it has to read the same twice.
		state := readServersFile(f.path)
		settled := state.equal(last)
		last = state
		if !settled || state.equal(f.judged) {
			continue
		}
		if err := f.judge(ctx, state); err != nil {
			f.refused(err)
			continue
		}
		f.logger.Info("The gateway has the new servers of servers_file", zap.String("path", f.path))
		changed()
	}
}
