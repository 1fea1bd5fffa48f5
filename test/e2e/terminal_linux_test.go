package e2e

import (
	"os"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

func TestClosingTheTerminalEndsTheCollector(t *testing.T) {
	t.Parallel()
	window, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	require.NoError(t, err)
	require.NoError(t, unix.IoctlSetPointerInt(window, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(window, unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err := os.OpenFile("/dev/pts/"+strconv.Itoa(number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)

	l := newLaptop(t)
	cmd := l.command()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	require.NoError(t, cmd.Start())
	require.NoError(t, terminal.Close())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	harness.Until(t, "the collector listens", func() bool { return listens(l.events) && listens(l.gateway) })

	require.NoError(t, unix.Close(window))
	harness.Until(t, "the collector has ended", func() bool { return len(ended) > 0 })
}
