package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

func TestAServerThatHangsLeavesNoProcess(t *testing.T) {
	t.Parallel()
	pidFile := filepath.Join(t.TempDir(), "pid")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	code := make(chan int)
	go func() {
		script := `trap '' TERM; sleep 600 & echo $! > "$0"; wait`
		code <- run(ctx, []string{"--timeout", "10m", "--", "sh", "-c", script, pidFile}, nil, io.Discard, io.Discard)
	}()
	var pid []byte
	harness.Until(t, "the server has a child", func() bool {
		pid, _ = os.ReadFile(pidFile)
		return len(pid) > 0
	})
	interrupt()
	assert.Equal(t, exitNotChecked, <-code)
	harness.Until(t, "the child has ended", func() bool {
		// It is empty for a process that only waits to be reaped.
		command, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/cmdline")
		return len(command) == 0
	})
}
