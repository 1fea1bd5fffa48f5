package browser

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/test/browser/internal/chromium"
)

const echoCall = `{"everything": [["echo", {"message": "Mail dana@example.com about ORD-7"}]]}`

var screens = map[string]chromium.Screen{"390": {Width: 390, Height: 844}, "1280": {Width: 1280, Height: 800}}

// newcomer is a user with an empty home, into which the archive has been unpacked, and with one MCP client.
type newcomer struct {
	t                                 *testing.T
	home, programs, project, settings string
	events, gateway, explorer         string
	env                               []string
}

func newNewcomer(t *testing.T, archive string) *newcomer {
	u := &newcomer{t: t, home: filepath.Join(t.TempDir(), "Dana O'Neil"), project: t.TempDir()}
	u.programs, u.settings = filepath.Join(u.home, "programs"), filepath.Join(u.home, ".cursor", "mcp.json")
	require.NoError(t, os.MkdirAll(u.programs, 0o700))
	require.NoError(t, os.MkdirAll(filepath.Dir(u.settings), 0o700))
	// Free ports keep the test away from a collector that really runs on this machine.
	u.env = []string{"HOME=" + u.home, "PATH=" + os.Getenv("PATH"), "DISABLE_DIAGNOSTICS=1"}
	for name, url := range map[string]*string{"EVENTS": &u.events, "GATEWAY": &u.gateway, "EXPLORER": &u.explorer} {
		address := harness.FreeAddress(t)
		_, port, _ := net.SplitHostPort(address)
		*url, u.env = "http://"+address, append(u.env, "AGENTCAT_PORT_"+name+"="+port)
	}
	u.run("tar", "-xzf", archive, "-C", u.programs, "--strip-components=1")
	return u
}

func (u *newcomer) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), name, args...)
	cmd.Dir, cmd.Env = u.project, u.env
	return cmd
}

func (u *newcomer) run(name string, args ...string) string {
	u.t.Helper()
	output, err := u.command(name, args...).CombinedOutput()
	require.NoError(u.t, err, "%s", output)
	return string(output)
}

// listServer gives the client one server from npm. A script, if there is one, runs before it.
func (u *newcomer) listServer(script string) string {
	server := harness.Path(u.t, "test/interop/node_modules/@modelcontextprotocol/server-everything/dist/index.js")
	settings := fmt.Sprintf("{\n  \"mcpServers\": {\n    \"everything\": {\"command\": \"node\", \"args\": [%q, \"stdio\"]}\n  }\n}\n", server)
	if script != "" {
		settings = fmt.Sprintf(`{"mcpServers": {"everything": {"command": "sh", "args": ["-c", %q, %q]}}}`, script+`; exec node "$0"`, server)
	}
	require.NoError(u.t, os.WriteFile(u.settings, []byte(settings), 0o600))
	return settings
}

// client starts the servers of the client's file and calls one, as a desktop client does.
func (u *newcomer) client() *exec.Cmd {
	return u.command("node", harness.Path(u.t, "test/interop/laptop.mjs"), u.settings, echoCall)
}

// look runs otelcol-agentcat with no argument, until stop is called.
func (u *newcomer) look(upstream string) (stop func()) {
	cmd := u.command(filepath.Join(u.programs, "otelcol-agentcat"))
	cmd.Env = append(cmd.Env, "MCP_UPSTREAM="+upstream)
	cmd.Stderr = u.t.Output()
	require.NoError(u.t, cmd.Start())
	u.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	for _, url := range []string{u.events, u.gateway} {
		harness.Until(u.t, "the collector listens", func() bool {
			conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
			return err == nil && conn.Close() == nil
		})
	}
	return func() {
		require.NoError(u.t, cmd.Process.Signal(syscall.SIGTERM))
		require.NoError(u.t, cmd.Wait())
	}
}

func (u *newcomer) findings() string {
	reply, err := http.Get(u.explorer + "/api/v1/findings")
	require.NoError(u.t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(u.t, err)
	return string(body)
}

func (u *newcomer) checkOnEachScreen(name string) {
	for width, screen := range screens {
		// A tab of a subtest closes with it, and so stops asking for the page.
		u.t.Run(name+" "+width, func(t *testing.T) { open(t, screen, u.explorer).check("page") })
	}
}

func TestANewcomerWithTheArchive(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	output, err := exec.CommandContext(t.Context(), "make", "-C", harness.Path(t, "."), "dist", "DIST="+dist).CombinedOutput()
	require.NoError(t, err, "%s", output)
	archives, err := filepath.Glob(filepath.Join(dist, "*.tar.gz"))
	require.NoError(t, err)
	require.Len(t, archives, 1)
	for name, follow := range map[string]func(*testing.T, *newcomer){
		"two commands": runTwoCommands, "first page": followTheFirstPage,
		"no start": mendAServerThatDoesNotStart, "no upstream": startTheUpstreamLate,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			follow(t, newNewcomer(t, archives[0]))
		})
	}
}

func runTwoCommands(t *testing.T, u *newcomer) {
	original, wrapper := u.listServer(""), filepath.Join(u.programs, "agentcat-stdio")
	assert.Contains(t, u.run(wrapper, "--wrap-all", "--collector", u.events), `"everything"`)
	output, err := u.client().CombinedOutput()
	require.NoError(t, err, "%s", output)

	stop := u.look("http://127.0.0.1:1")
	b := open(t, light, u.explorer)
	b.until(`document.querySelector(".latest")`)
	b.follow(".latest a", "echo")
	assert.Contains(t, b.text("main"), "Mail [redacted:email] about ORD-7")
	stop()

	u.run(wrapper, "--unwrap-all")
	restored, err := os.ReadFile(u.settings)
	require.NoError(t, err)
	assert.Equal(t, original, string(restored))
	left, err := os.ReadDir(u.project)
	require.NoError(t, err)
	assert.Empty(t, left, "the working directory")
}

func followTheFirstPage(t *testing.T, u *newcomer) {
	u.listServer("")
	upstream := harness.Orders(t)
	stop := u.look(upstream)
	u.checkOnEachScreen("empty")
	b := open(t, light, u.explorer)
	b.expectInConsole("net::ERR_")
	assert.Contains(t, b.text("main"), "Calls go on to "+upstream)
	stop()
	b.until(`document.querySelector("[role=status]").textContent.includes("No answer")`)
	u.look(upstream)
	b.until(`document.querySelector("[role=status]").textContent.includes("Waiting")`)

	b.visit(u.explorer)
	copied := eval[[]string](b, `[...document.querySelectorAll("[data-copy]")].map((button) => button.dataset.copy)`)
	require.Len(t, copied, 3)
	u.run("sh", "-c", copied[0])
	output, err := u.client().CombinedOutput()
	require.NoError(t, err, "%s", output)
	b.until(`document.querySelector(".latest")?.textContent.includes("echo")`)

	_, err = orders.Play(harness.Context(t), harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: copied[1]}, ""))
	require.NoError(t, err)
	assert.Equal(t, u.events+"\n", u.run("sh", "-c", copied[2]+"\nnode -p process.env.AGENTCAT_API_URL"))
}

func mendAServerThatDoesNotStart(t *testing.T, u *newcomer) {
	u.listServer(`[ -e ~/token ] || { printf 'Signing in as dana@example.com\n<b class=injected>TOKEN is not set</b>\n' >&2; exit 3; }`)
	u.run(filepath.Join(u.programs, "agentcat-stdio"), "--wrap-all", "--collector", u.events)
	require.Error(t, u.client().Run())

	u.look("http://127.0.0.1:1")
	b := open(t, light, u.explorer)
	b.until(`document.querySelector(".findings .first")`)
	assert.Contains(t, b.text(".first .statement"), "everything does not start. The server exited with code 3")
	assert.Equal(t, "Signing in as [redacted:email] <b class=injected>TOKEN is not set</b>", b.text(".first .last-words"))
	u.checkOnEachScreen("finding")
	b.follow(".first a", "See the attempt")
	assert.Len(t, b.texts("tbody tr"), 1)

	assert.Contains(t, u.findings(), `"exit_code":3,"last_words":"Signing in as [redacted:email]\n`)
	agent := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: u.explorer + "/mcp"}, "")
	result, err := agent.CallTool(harness.Context(t), &mcp.CallToolParams{Name: "list_findings"})
	require.NoError(t, err)
	assert.Contains(t, orders.Text(result), `"exit_code":3,"last_words":["Signing in as [redacted:email]",`)

	require.NoError(t, os.WriteFile(filepath.Join(u.home, "token"), nil, 0o600))
	output, err := u.client().CombinedOutput()
	require.NoError(t, err, "%s", output)
	harness.Until(t, "the finding has gone", func() bool { return !strings.Contains(u.findings(), "failed_start") })
}

func startTheUpstreamLate(t *testing.T, u *newcomer) {
	upstream := harness.FreeAddress(t)
	u.look("http://" + upstream)
	b := open(t, light, u.explorer)
	transport := &mcp.StreamableClientTransport{Endpoint: u.gateway + "/mcp", MaxRetries: -1}
	_, err := mcp.NewClient(&mcp.Implementation{Name: "desktop"}, nil).Connect(harness.Context(t), transport, nil)
	require.Error(t, err)
	b.until(`document.querySelector(".findings .first")`)
	assert.Contains(t, b.text(".first .last-words"), upstream)
	u.checkOnEachScreen("finding")

	listener, err := net.Listen("tcp", upstream)
	require.NoError(t, err)
	server := &http.Server{Handler: orders.Handler(orders.NewServer())}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	harness.Connect(t, transport, "")
	harness.Until(t, "the finding has gone", func() bool { return !strings.Contains(u.findings(), "failed_start") })
}
