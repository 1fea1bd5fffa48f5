//go:build unix

package e2e

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/spool"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

const openingRequest = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"clientInfo":{"name":"desk","version":"1"}}}` + "\n"

// takeSpool empties the spool of wrappers whose collector is down.
func takeSpool(t *testing.T, dir string) (all []*event.Record) {
	reader := spool.Reader{Directory: dir, Selection: spool.ForCollector(harness.NoCollector)}
	reader.Deliver = func(_ context.Context, records []*event.Record) (int, error) {
		all = append(all, records...)
		return len(records), nil
	}
	require.NoError(t, reader.Drain(t.Context()))
	return all
}

// runAsAClient sends the opening request, keeps the input open, and returns the wrapper's exit code and standard error.
func runAsAClient(t *testing.T, wrapper *exec.Cmd) (code int, stderr string) {
	stdin, err := wrapper.StdinPipe()
	require.NoError(t, err)
	_, err = io.WriteString(stdin, openingRequest)
	require.NoError(t, err)
	var errorOutput strings.Builder
	wrapper.Stderr = &errorOutput
	_ = wrapper.Run() // the code is returned
	return wrapper.ProcessState.ExitCode(), errorOutput.String()
}

func writeScript(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "server")
	// Written by another process: a parallel test's fork would hold our descriptor, and the script could not run.
	require.NoError(t, exec.Command("sh", "-c", `printf %s "$1" >"$2" && chmod +x "$2"`, "sh", content, path).Run())
	return path
}

func TestStdioServerThatDoesNotStartLeavesAnEvent(t *testing.T) {
	t.Parallel()
	const exited = `^The server exited with code \d before it answered\.`
	for name, c := range map[string]struct {
		command         []string
		code            int
		message, stderr string
	}{
		"missing":        {[]string{"no-such-server"}, 127, `^The server's command "no-such-server" was not found\.$`, "give its full path"},
		"missing path":   {[]string{"./no/such/server"}, 127, "was not found", "cannot find the server's command"},
		"not executable": {[]string{"./stdio_test.go"}, 126, "could not be started.*permission denied", "permission denied"},
		"no interpreter": {[]string{writeScript(t, "#!/no/such/python\n")}, 126, "needs an interpreter that is missing", "interpreter"},
		"last words": {
			[]string{"sh", "-c", `printf '\033[31mTOKEN is not set\033[0m\r\n%s of dana@example.com is no token\n' "$PARCEL_API_KEY" >&2; exit 3`},
			3,
			exited + `\nTOKEN is not set\n\[redacted\] of \[redacted:email\] is no token$`,
			"\x1b[31mTOKEN is not set\x1b[0m\r\nplainlooking of dana@",
		},
		"usage on stdout": {[]string{"echo", `{"error":"usage: server DIRECTORY"}`}, 0, exited + `\n.*usage: server DIRECTORY`, ""},
		"endless words": {
			[]string{"sh", "-c", `yes 'a line of the log' | head -n 50000 >&2; echo the cause >&2; exit 1`},
			1,
			exited + `\n…\n(a line of the log\n){90,100}the cause$`, strings.Repeat("a line of the log\n", 50000) + "the cause\n",
		},
		"a crash": {[]string{"sh", "-c", `kill -USR1 $$`}, 128 + int(syscall.SIGUSR1), `ended by a signal \(user defined signal 1\)`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			flags := []string{"--spool-dir", dir, "--name", "parcels", "--identify-user-id", "value:ann", "--"}
			wrapper := harness.Stdio(t, append(flags, c.command...)...)
			wrapper.Env = append(wrapper.Env, "PARCEL_API_KEY=plainlooking")
			code, stderr := runAsAClient(t, wrapper)
			assert.Equal(t, c.code, code)
			assert.Contains(t, stderr, c.stderr)

			records := takeSpool(t, dir)
			require.Len(t, records, 1)
			r, failure := records[0], records[0].ErrorData()
			assert.Equal(t, []string{"mcp:initialize", "parcels", "ann", event.ErrorStartFailed},
				[]string{r.EventType, r.ServerName, r.IdentifyActorGivenID, failure.Type})
			assert.Equal(t, "desk", r.ClientName)
			assert.True(t, *r.IsError)
			assert.Equal(t, c.code, failure.Code)
			assert.Regexp(t, c.message, failure.Message)
		})
	}
}

func TestStdioServerThatItsClientEndsAtOnceIsNoFailure(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, signal := range []os.Signal{nil, syscall.SIGTERM} {
		wrapper := harness.Stdio(t, "--spool-dir", dir, "--", "sh", "-c", "read request; echo loading; read more; true")
		stdin, err := wrapper.StdinPipe()
		require.NoError(t, err)
		stdout, err := wrapper.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, wrapper.Start())
		_, err = io.WriteString(stdin, openingRequest)
		require.NoError(t, err)
		_, err = bufio.NewReader(stdout).ReadString('\n')
		require.NoError(t, err)
		if signal == nil {
			require.NoError(t, stdin.Close())
		} else {
			require.NoError(t, wrapper.Process.Signal(signal))
		}
		assert.Equal(t, signal == nil, wrapper.Wait() == nil)
		assert.Empty(t, takeSpool(t, dir))
	}
}

// The script has no #!, which an MCP client does not mind.
func TestStdioFailedStartCountsForTheServerThatWorkedAndTheNextStartEndsIt(t *testing.T) {
	t.Parallel()
	dir, script := t.TempDir(), writeScript(t, `: "${TOKEN?is not set}"; exec "$1"`)
	server := harness.Build(t, ordersPackage)
	wrapper := func(env ...string) *exec.Cmd {
		cmd := harness.Stdio(t, "--spool-dir", dir, "--", script, server)
		cmd.Env = append(cmd.Env, env...)
		return cmd
	}
	require.NoError(t, playThrough(t, wrapper("TOKEN=1")).Close())
	name := takeSpool(t, dir)[0].ServerName
	require.NotEqual(t, "server", name)

	runAsAClient(t, wrapper())
	for range 2 {
		require.NoError(t, harness.Connect(t, &mcp.CommandTransport{Command: wrapper("TOKEN=1")}, "").Close())
	}
	var starts []*event.Record
	for _, r := range takeSpool(t, dir) {
		if r.EventType == "mcp:initialize" {
			starts = append(starts, r)
			assert.Equal(t, name, r.ServerName)
			assert.NotEmpty(t, r.ClientName)
		}
	}
	require.Len(t, starts, 2)
	assert.Contains(t, starts[0].ErrorData().Message, "TOKEN: is not set")
	assert.Nil(t, starts[1].ErrorData())
}

func TestStdioBadFlagCostsTheTrackingAndNotTheServer(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{{"--descriptions", "full"}, {"--collector", "${COLLECTOR}"}} {
		wrapper := harness.Stdio(t, append(flags, "--", "cat")...)
		var stderr strings.Builder
		wrapper.Stdin, wrapper.Stderr = strings.NewReader(openingRequest), &stderr
		output, err := wrapper.Output()
		require.NoError(t, err)
		assert.Equal(t, openingRequest, string(output))
		assert.Regexp(t, flags[0][1:]+".*\nThe server runs, but nothing is recorded", stderr.String())
	}
	require.EqualError(t, harness.Stdio(t, "--wrap-all", "--", "cat").Run(), "exit status 2")
}

func TestStdioServerOutlivesAClientThatClosesStandardError(t *testing.T) {
	t.Parallel()
	gone, stderr, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, gone.Close())
	defer func() { require.NoError(t, stderr.Close()) }()
	wrapper := harness.Stdio(t, "--", "sh", "-c", "yes log | head -n 100000 >&2; echo alive")
	wrapper.Stderr = stderr
	output, err := wrapper.Output()
	require.NoError(t, err)
	assert.Equal(t, "alive\n", string(output))
}

func TestStdioExpandsAHomeInTheCommand(t *testing.T) {
	t.Parallel()
	wrapper := harness.Stdio(t, "--", "~/server")
	wrapper.Env = append(wrapper.Env, "HOME="+filepath.Dir(writeScript(t, "echo started")))
	output, err := wrapper.Output()
	require.NoError(t, err)
	assert.Equal(t, "started\n", string(output))
}
