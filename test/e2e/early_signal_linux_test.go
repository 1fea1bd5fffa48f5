package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

func TestSIGHUPDuringTheStartDoesNotEndTheProcess(t *testing.T) {
	t.Parallel()
	// The collector is certain to be starting while it waits for this part of its configuration.
	path := filepath.Join(t.TempDir(), "slow.yaml")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	cmd := harness.Setup{YAML: "exporters: {nop: }"}.Command(t).Exec()
	cmd.Args = append(cmd.Args, "--config="+path)
	require.NoError(t, cmd.Start())
	var config *os.File
	harness.Until(t, "it reads the file", func() bool {
		config, _ = os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return config != nil
	})
	require.NoError(t, cmd.Process.Signal(syscall.SIGHUP))
	_, _ = config.WriteString("{not YAML") // this fails if the process has ended
	require.NoError(t, config.Close())
	assert.EqualError(t, cmd.Wait(), "exit status 1", "it lived to refuse its configuration")
}
