// Package launch runs the built collector as a child process, for the demo, the tests and the benchmarks.
package launch

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	startTimeout = time.Minute
	stopTimeout  = time.Minute
)

// Collector is a running collector.
type Collector struct {
	// EventsURL and GatewayURL are those that it logged: the base URL without a path token, and the first server's.
	EventsURL, GatewayURL string
	// ExplorerURL is the explorer's origin, if it has one.
	ExplorerURL string
	// MetricsURL serves its own metrics.
	MetricsURL string

	cmd    *exec.Cmd
	output output
	exited chan struct{}
	err    error
}

// Command is how to run a collector.
type Command struct {
	Binary string
	Args   []string
	// Env adds to our own environment, less the variables that could lead to a real host.
	// Unless it names them, the ports of the ready configurations are free ones.
	Env []string
	// Dir is where relative paths of the configuration lead. It also holds the spool and the local set-up's store: see [Home].
	Dir string
}

// Exec returns the command, not yet started.
func (c Command) Exec() *exec.Cmd {
	cmd := exec.Command(c.Binary, c.Args...)
	cmd.Dir = c.Dir
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "AGENTCAT_") && !strings.HasPrefix(variable, "MCP") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	// Nothing listens on port 1, so an exporter that was given no endpoint reaches nobody.
	cmd.Env = append(cmd.Env, "DISABLE_DIAGNOSTICS=1", "AGENTCAT_API_URL=http://127.0.0.1:1")
	for _, port := range Ports {
		cmd.Env = append(cmd.Env, port+"=0")
	}
	cmd.Env = append(cmd.Env, Home(filepath.Join(cmp.Or(c.Dir, os.TempDir()), "agentcat-test-state"))...)
	cmd.Env = append(cmd.Env, c.Env...)
	return cmd
}

// Home returns the variables that keep a binary away from the user's own spool, store, rules and clients' files.
// It finds the first three in dir/agentcat.
func Home(dir string) []string {
	dir, _ = filepath.Abs(dir) // fails only without a working directory
	env := []string{"CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "COPILOT_HOME=", "GEMINI_CLI_HOME="}
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"} {
		env = append(env, name+"="+dir)
	}
	return env
}

// Ports are the variables from which the ready configurations take their ports.
var Ports = []string{
	"AGENTCAT_PORT_EVENTS", "AGENTCAT_PORT_GATEWAY", "AGENTCAT_PORT_EXPLORER", "AGENTCAT_PORT_HEALTH", "AGENTCAT_PORT_METRICS",
	"AGENTCAT_PORT_OTLP_GRPC", "AGENTCAT_PORT_OTLP_HTTP", "AGENTCAT_PORT_PROMETHEUS",
}

var (
	eventsLine   = regexp.MustCompile(`Point SDKs .*"url": ?"(https?://[^"/]+)`)
	gatewayLine  = regexp.MustCompile(`Point MCP clients .*"url": ?"([^"]+)`)
	explorerLine = regexp.MustCompile(`Open the explorer .*"url": ?"(https?://[^"/]+)`)
)

// Start runs the collector, with its own metrics on a free port, and waits until it is ready.
func (c Command) Start() (*Collector, error) {
	metrics, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(metrics)
	cmd := c.Exec()
	cmd.Args = append(cmd.Args, fmt.Sprintf("--config=yaml:service::telemetry::metrics::readers: [{pull: {exporter: {prometheus: "+
		"{host: %s, port: %s, without_scope_info: true, without_type_suffix: true, without_units: true}}}}]", host, port))
	p := &Collector{MetricsURL: "http://" + metrics + "/metrics", cmd: cmd, exited: make(chan struct{})}
	p.output.ready = make(chan struct{})
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	deadline := time.AfterFunc(startTimeout, p.Kill)
	defer deadline.Stop()
	select {
	case <-p.output.ready:
	case <-p.exited:
		return nil, fmt.Errorf("the collector did not start:\n%s", p.Output())
	}
	// The collector listens for signals only after it has said that it is ready, and nothing shows when.
	time.Sleep(100 * time.Millisecond)
	p.EventsURL, p.GatewayURL, p.ExplorerURL = p.logged(eventsLine), p.logged(gatewayLine), p.logged(explorerLine)
	return p, nil
}

func (p *Collector) logged(line *regexp.Regexp) string {
	if match := line.FindStringSubmatch(p.Output()); match != nil {
		return match[1]
	}
	return ""
}

// Output returns all that the collector has printed.
func (p *Collector) Output() string { return p.output.String() }

// Stop sends SIGTERM and waits. It fails if the collector does not end well.
func (p *Collector) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		p.Kill()
	}
	return p.err
}

// Kill ends the collector as a crash would.
func (p *Collector) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}

// ResidentBytes returns the collector's resident memory.
func (p *Collector) ResidentBytes() (int64, error) {
	metrics, err := Scrape(p.MetricsURL)
	return int64(metrics.Sum("otelcol_process_memory_rss")), err
}

type output struct {
	// ready is closed once the collector has said that it is.
	ready chan struct{}

	mu      sync.Mutex
	buf     bytes.Buffer
	isReady bool
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n, err := o.buf.Write(p)
	if !o.isReady && bytes.Contains(o.buf.Bytes(), []byte("Everything is ready")) {
		o.isReady = true
		close(o.ready)
	}
	return n, err
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}
