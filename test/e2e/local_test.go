package e2e

import (
	"bufio"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// laptop is one user, who runs otelcol-agentcat with no argument.
type laptop struct {
	t                               *testing.T
	home, events, gateway, explorer string
	env                             []string
}

func newLaptop(t *testing.T, env ...string) *laptop {
	l := &laptop{t: t, home: t.TempDir()}
	l.env = append(launch.Home(l.home), "MCP_UPSTREAM=http://127.0.0.1:1")
	for name, url := range map[string]*string{"EVENTS": &l.events, "GATEWAY": &l.gateway, "EXPLORER": &l.explorer} {
		address := harness.FreeAddress(t)
		_, port, _ := net.SplitHostPort(address)
		*url, l.env = "http://"+address, append(l.env, "AGENTCAT_PORT_"+name+"="+port)
	}
	l.env = append(l.env, env...)
	return l
}

// command runs in a new directory each time.
func (l *laptop) command(args ...string) *exec.Cmd {
	return harness.Setup{Env: l.env}.Command(l.t, args...).Exec()
}

// start runs the collector until stop is called, with a pipe for its console.
func (l *laptop) start(args ...string) (console *os.File, stop func()) {
	t, cmd := l.t, l.command(args...)
	console, out, err := os.Pipe()
	require.NoError(t, err)
	cmd.Stdout, cmd.Stderr = out, out
	require.NoError(t, cmd.Start())
	require.NoError(t, out.Close())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), console.Close() })
	harness.Until(t, "the collector listens", func() bool {
		require.Empty(t, ended, "the collector ended")
		return listens(l.events) && listens(l.gateway)
	})
	// A port is open before it is served, and until the start is over a signal kills the process.
	status, _ := harness.Post(t, l.gateway+"/..", nil)
	require.Equal(t, http.StatusBadRequest, status)
	return console, func() {
		require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
		select {
		case err := <-ended:
			require.NoError(t, err)
		case <-harness.Context(t).Done():
			t.Fatal("SIGTERM did not end the collector")
		}
		left, err := os.ReadDir(cmd.Dir)
		require.NoError(t, err)
		assert.Empty(t, left, "the working directory")
	}
}

func listens(url string) bool {
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	return err == nil && conn.Close() == nil
}

func (l *laptop) post(events string) {
	status, reply := harness.Post(l.t, l.events+agentcat.EventsPath, []byte(events))
	require.Equal(l.t, http.StatusAccepted, status, reply)
}

func (l *laptop) await(text, route string) (reply string) {
	harness.Until(l.t, route+" has "+text, func() bool {
		reply = string(askExplorer(l.t, l.explorer, route))
		return strings.Contains(reply, text)
	})
	return reply
}

func TestNoArgumentKeepsOnePrivateStoreWhereverItStarts(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	store := filepath.Join(l.home, "agentcat", "explorer")
	console, stop := l.start()
	l.post(`{"id":"evt_1","user_intent":"Looking around"}`)
	l.await("evt_1", "events")

	second, err := l.command().CombinedOutput()
	require.Error(t, err)
	assert.Equal(t, "otelcol-agentcat is already running. Open its explorer here: "+strings.Replace(l.explorer, "127.0.0.1", "localhost", 1)+
		"\nIt keeps events here: "+store+"\n", string(second))
	stop()

	var lines []string
	for scanner := bufio.NewScanner(console); scanner.Scan(); {
		lines = append(lines, scanner.Text())
	}
	require.Greater(t, len(lines), 2)
	assert.Equal(t, []string{"Keeping events here: " + store, "Open the explorer here: " + l.explorer}, lines[:2])
	assert.LessOrEqual(t, len(lines), 6, lines)

	_, stop = l.start("--config", harness.Path(t, "configs/local.yaml"))
	l.await("evt_1", "events")
	stop()
	require.NoError(t, filepath.Walk(filepath.Join(l.home, "agentcat"), func(path string, info fs.FileInfo, err error) error {
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, "others can read %s", path)
		return nil
	}))
}

func TestTheStoreMovesWithTheVariableAndSetMergesOverTheLocalSetup(t *testing.T) {
	t.Parallel()
	store := filepath.Join(t.TempDir(), "my events: #1 ${x}")
	l := newLaptop(t, "AGENTCAT_DATA_DIR="+store)
	l.start("--set", "exporters.agentcat_explorer.read_only=true")
	assert.Contains(t, l.await(store, "status"), `"read_only":true`)
	assert.NoDirExists(t, filepath.Join(l.home, "agentcat", "explorer"))
}

func (l *laptop) writeRules(rules string) string {
	file := filepath.Join(l.home, "agentcat", "redact.yaml")
	require.NoError(l.t, os.MkdirAll(filepath.Dir(file), 0o700))
	require.NoError(l.t, os.WriteFile(file, []byte(rules), 0o600))
	return file
}

func TestTheUsersRulesHoldBesideThoseOfTheConfiguration(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.writeRules("\ufeffrules:\r\n  - {tools: [read_diary], drop: true}\r\npatterns: 'cost \\$$\\d{1,3}'\r\n")
	l.start("--set", "processors.agentcat_redact.rules=[{tools: [read_mail], drop: true}]",
		"--set", "processors.agentcat_redact.patterns=[Ada]")
	for _, tool := range []string{"read_diary", "read_mail", "read_news"} {
		l.post(`{"event_type":"mcp:tools/call","user_intent":"For Ada, at cost $12","resource_name":"` + tool + `"}`)
	}
	events := l.await("read_news", "events")
	assert.NotRegexp(t, `read_diary|read_mail|Ada,|cost \$`, events)
	assert.Contains(t, events, "For [redacted")
}

func TestRulesThatCannotBeUnderstoodStopTheLocalSetup(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	for rules, cause := range map[string]string{
		"rules:\n  - tools: [a]\n\tdrop: true\n": "line 3",
		"rule: []":                               `no key "rule"`,
		"patterns: ['(a']":                       "patterns::0",
	} {
		file := l.writeRules(rules)
		output, err := l.command().CombinedOutput()
		require.Error(t, err)
		assert.Regexp(t, "^cannot start, .*"+regexp.QuoteMeta(file)+".*"+cause+".*\n$", string(output))
	}
	assert.NoDirExists(t, filepath.Join(l.home, "agentcat", "explorer"))
	for _, rules := range []string{"", "# none yet\n", "rules:\n"} {
		l.writeRules(rules)
		output, err := l.command("validate").CombinedOutput()
		require.NoError(t, err, "%q: %s", rules, output)
	}
}

func TestAConsoleThatIsPausedOrGoneCostsOnlyItsLines(t *testing.T) {
	t.Parallel()
	for _, gone := range []bool{false, true} {
		l := newLaptop(t)
		console, stop := l.start()
		if gone {
			require.NoError(t, console.Close())
		}
		// Their lines fill the pipe several times.
		l.post(strings.Repeat(fmt.Sprintf("{\"user_intent\":%q}\n", strings.Repeat("Looking ", 25)), 1000))
		l.await(`"events":1000,`, "status")
		// The gateway logs that its upstream is down.
		status, _ := harness.Post(t, l.gateway, []byte(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
		assert.Equal(t, http.StatusBadGateway, status)
		l.post(`{"id":"evt_last"}`)
		l.await("evt_last", "events")
		stop()
	}
}
