//go:build unix

package e2e

import (
	"bufio"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
)

const ordersPackage = "github.com/otelcol-agentcat/collector/examples/orders"

func TestSameTaskGivesSameEventsOnEveryTransport(t *testing.T) {
	t.Parallel()
	api, server := harness.API(t), harness.Build(t, ordersPackage)
	collector := harness.MainJob(t, api, harness.Orders(t), "")
	stdio := func() mcp.Transport {
		return &mcp.CommandTransport{Command: harness.Stdio(t, "--collector", collector.EventsURL, "--", server)}
	}
	for version, transports := range map[string][]mcp.Transport{
		"2024-11-05": {&mcp.StreamableClientTransport{Endpoint: collector.GatewayURL + "legacy"}, &mcp.SSEClientTransport{Endpoint: collector.GatewayURL + "sse"}, stdio()},
		"2026-07-28": {&mcp.StreamableClientTransport{Endpoint: collector.GatewayURL + "mcp"}, stdio()},
	} {
		var first []string
		for i, transport := range transports {
			var got []string
			for _, e := range playTask(t, api, harness.Connect(t, transport, version)) {
				got = append(got, harness.Essence(e))
			}
			if i == 0 {
				first = got
			}
			assert.Equal(t, first, got, "%s over %T", version, transport)
			assert.Contains(t, got[0], version)
		}
	}
}

func TestStdioServerWorksWithTheCollectorDown(t *testing.T) {
	t.Parallel()
	var stderr strings.Builder
	cmd := harness.Stdio(t, "--", harness.Build(t, ordersPackage))
	cmd.Stderr = &stderr
	session := harness.Connect(t, &mcp.CommandTransport{Command: cmd}, "")
	steps, err := orders.Play(harness.Context(t), session)
	require.NoError(t, err)
	assert.Len(t, steps, 3)
	require.NoError(t, session.Close())
	assert.Regexp(t, `^agentcat-stdio: cannot send events to the collector .*\n$`, stderr.String())
}

func TestStdioFlushesAtExitAndRecordsUnansweredCalls(t *testing.T) {
	t.Parallel()
	api := harness.API(t)
	collector := harness.MainJob(t, api, "http://127.0.0.1:1", "")
	cmd := harness.Stdio(t, "--collector", collector.EventsURL, "--mode", "observe", "--project-id", "proj_mine", "--identify-user-id", "value:ann", "--",
		"sh", "-c", `read request; echo '{"id":0,"result":{}}'; echo failing >&2; printf 'no line end'; exit 7`)
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t"}}`+"\n"), &stdout, &stderr
	require.EqualError(t, cmd.Run(), "exit status 7")
	assert.Equal(t, []string{`{"id":0,"result":{}}` + "\nno line end", "failing\n"}, []string{stdout.String(), stderr.String()})
	e := harness.Events(t, api, 1)[0]
	assert.Equal(t, []string{"proj_mine", "ann", "sh", "unanswered"}, []string{e.ProjectID, e.IdentifyActorGivenID, e.ServerName, e.ErrorData().Type})
}

func TestStdioFindsACommandAsItsClientWould(t *testing.T) {
	t.Parallel()
	cmd := harness.Stdio(t, "--", "server")
	cmd.Dir, cmd.Env = t.TempDir(), append(cmd.Env, "PATH=node_modules/.bin")
	require.NoError(t, os.MkdirAll(cmd.Dir+"/node_modules/.bin", 0o700))
	require.NoError(t, os.Symlink("/bin/sh", cmd.Dir+"/node_modules/.bin/server"))
	cmd.Stdin = strings.NewReader("echo started\n")
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Equal(t, "started\n", string(output))
}

func TestStdioLeavesNoProcess(t *testing.T) {
	t.Parallel()
	// The server ignores the end of its input, and sh does not pass signals on.
	const stubborn, deaf = `sh -c 'echo ready; exec sleep 600'; true`, `trap '' TERM; sleep 600 & echo ready; wait`
	for name, c := range map[string]struct {
		script string
		signal os.Signal
		want   string
	}{
		"end of input":              {stubborn, nil, "signal: terminated"},
		"end of input, deaf server": {deaf, nil, "signal: killed"},
		"SIGTERM":                   {stubborn, syscall.SIGTERM, "signal: terminated"},
		"SIGKILL":                   {deaf, syscall.SIGKILL, "signal: killed"},
		"a signal that is handled":  {`trap 'exit 5' HUP; (trap '' HUP TERM; echo ready; exec sleep 600) & wait`, syscall.SIGHUP, "exit status 5"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Every descendant inherits this pipe, so it ends with the last of them.
			witness, inherited, err := os.Pipe()
			require.NoError(t, err)
			defer func() { require.NoError(t, witness.Close()) }()
			cmd := harness.Stdio(t, "--", "sh", "-c", c.script)
			cmd.ExtraFiles = []*os.File{inherited}
			stdin, err := cmd.StdinPipe()
			require.NoError(t, err)
			stdout, err := cmd.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, cmd.Start())
			require.NoError(t, inherited.Close())
			_, err = bufio.NewReader(stdout).ReadString('\n')
			require.NoError(t, err)

			if c.signal == nil {
				require.NoError(t, stdin.Close())
			} else {
				require.NoError(t, cmd.Process.Signal(c.signal))
			}
			require.EqualError(t, cmd.Wait(), c.want)
			deadline, _ := harness.Context(t).Deadline()
			require.NoError(t, witness.SetReadDeadline(deadline))
			_, err = io.ReadAll(witness)
			require.NoError(t, err, "a process is left")
		})
	}
}
