package image

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/test/internal/kube"
)

// dockerStop is how long docker stop waits before it kills.
const dockerStop = 10 * time.Second

// container is a copy of the image's files and its volume, which last through a restart.
type container struct {
	t     *testing.T
	name  string
	flags []string
	// command is the image's entrypoint, and the arguments.
	command []string

	// These are of the latest start.
	pid    int
	output string
	exited chan struct{}
	err    error
}

func mustBuildah(t *testing.T, args ...string) string {
	t.Helper()
	output, err := buildah(args...)
	require.NoError(t, err)
	return output
}

// create makes a container with no capability. Without args it has the image's own.
func create(t *testing.T, env, args []string) *container {
	t.Helper()
	c := &container{t: t, name: mustBuildah(t, "from", "--pull-never", image), flags: []string{"--cap-drop=ALL"}}
	t.Cleanup(func() { mustBuildah(t, "rm", c.name) })
	var inspected struct {
		OCIv1 struct {
			Config struct{ Entrypoint, Cmd []string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(mustBuildah(t, "inspect", c.name)), &inspected))
	if args == nil {
		args = inspected.OCIv1.Config.Cmd
	}
	c.command = slices.Concat(inspected.OCIv1.Config.Entrypoint, args)
	for _, variable := range env {
		c.flags = append(c.flags, "--env", variable)
	}
	return c
}

func (c *container) runArgs() []string {
	return slices.Concat([]string{"run"}, c.flags, []string{c.name, "--"}, c.command)
}

// start runs the container, and waits until it is healthy.
func (c *container) start() *container {
	t := c.t
	t.Helper()
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	require.NoError(t, err)
	cmd, exited := buildahCommand(c.runArgs()...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = output, output
	require.NoError(t, cmd.Start())
	c.pid, c.output, c.exited = 0, output.Name(), exited
	go func() {
		c.err = cmd.Wait()
		_ = output.Close()
		close(exited)
	}()
	t.Cleanup(func() {
		if c.signal(syscall.SIGKILL); c.pid == 0 {
			_ = cmd.Process.Kill()
		}
		<-exited
		if http.DefaultClient.CloseIdleConnections(); t.Failed() {
			t.Log(c.logs())
		}
	})
	harness.Until(t, "the container is healthy", func() bool {
		require.True(t, c.running(), "the container has ended")
		return strings.Contains(c.logs(), "Everything is ready") && get(t, healthURL, nil).status == http.StatusOK
	})
	// Buildah does not say which process it has started. This /proc has only those of the tests.
	commands, err := filepath.Glob("/proc/[0-9]*/cmdline")
	require.NoError(t, err)
	for _, file := range commands {
		if command, _ := os.ReadFile(file); string(command) == strings.Join(c.command, "\x00")+"\x00" {
			c.pid, _ = strconv.Atoi(filepath.Base(filepath.Dir(file)))
		}
	}
	require.NotZero(t, c.pid)
	return c
}

// startPod starts the image as the kubelet would, and also returns where its ConfigMaps and Secrets are.
func startPod(t *testing.T, pod kube.Pod, env ...string) (c *container, files string) {
	t.Helper()
	files, claim := t.TempDir(), t.TempDir()
	pod.WriteFiles(t, files)
	// A new volume is root's, and fsGroup opens it to the pod's group.
	require.NoError(t, os.Chown(claim, 0, pod.FSGroup))
	require.NoError(t, os.Chmod(claim, 0o775|os.ModeSetgid))
	c = create(t, slices.Concat(pod.Env, env), pod.Args)
	c.flags = append(c.flags, "--volume", claim+":"+pod.Claim)
	for mount := range pod.Files {
		c.flags = append(c.flags, "--volume", filepath.Join(files, mount)+":"+mount+":ro")
	}
	return c.start(), files
}

func (c *container) running() bool {
	select {
	case <-c.exited:
		return false
	default:
		return true
	}
}

func (c *container) signal(s syscall.Signal) {
	if c.pid != 0 && c.running() {
		_ = syscall.Kill(c.pid, s) // it may have ended since
	}
}

// stop sends SIGTERM, and SIGKILL when the time is up. The test fails if it came to that.
func (c *container) stop(limit time.Duration) {
	c.signal(syscall.SIGTERM)
	defer time.AfterFunc(limit, func() { c.signal(syscall.SIGKILL) }).Stop()
	<-c.exited
	assert.NoError(c.t, c.err)
}

func (c *container) read(file string) string {
	text, err := os.ReadFile(file)
	require.NoError(c.t, err)
	return string(text)
}

func (c *container) logs() string { return c.read(c.output) }

// process returns a file of /proc about the collector.
func (c *container) process(name string) string {
	return c.read(filepath.Join("/proc", strconv.Itoa(c.pid), name))
}

func (c *container) warnings() []string {
	return slices.DeleteFunc(strings.Split(c.logs(), "\n"), func(line string) bool {
		return !strings.Contains(line, "\twarn\t") && !strings.Contains(line, "\terror\t")
	})
}
