package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const clientFile = `{"mcpServers": {"orders": {"command": "server", "args": ["-v"]}, "docs": {"url": "https://example.com"}}}`

// client is a client's file, and a user with no variables of ours.
type client struct {
	t    *testing.T
	path string
}

func newClient(t *testing.T) client {
	t.Setenv("XDG_STATE_HOME", "")
	t.Setenv("AGENTCAT_COLLECTOR_URL", "")
	t.Setenv("AGENTCAT_PORT_EVENTS", "")
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("mcp.json", []byte(clientFile), 0o600))
	return client{t, "mcp.json"}
}

func (c client) run(args ...string) string {
	cfg, err := parseFlags(args, io.Discard)
	require.NoError(c.t, err)
	var out strings.Builder
	require.NoError(c.t, cfg.editClient(&out))
	return out.String()
}

// orders returns the args of the wrapped server, and what the wrapper makes of them.
func (c client) orders() ([]string, *config) {
	content, err := os.ReadFile(c.path)
	require.NoError(c.t, err)
	var file struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	require.NoError(c.t, json.Unmarshal(content, &file))
	entry := file.MCPServers["orders"]
	assert.True(c.t, filepath.IsAbs(entry.Command), entry.Command)
	cfg, err := parseFlags(entry.Args, io.Discard)
	require.NoError(c.t, err)
	return entry.Args, cfg
}

func TestWrapConfigPassesOnItsFlagsAndSaysWhatItDid(t *testing.T) {
	c := newClient(t)
	out := c.run("--enable-agent-tracking", "--wrap-config", c.path, "-project-id=proj_1", "--event-tags", "a=value:1", "--schema-size-limits", "")
	assert.Regexp(t, `(?s)^wrapped +"orders"\nleft alone +"docs": it is a remote server\nSaved mcp.json.*wait in the spool.*256MiB.*--spool-dir "".*own rules go in .*redact.yaml`, out)
	args, cfg := c.orders()
	assert.Equal(t, []string{
		"--name", "orders", "--missing-tool-name", "get_more_tools_orders",
		"--enable-agent-tracking", "-project-id=proj_1", "--event-tags", "a=value:1", "--schema-size-limits=", "--", "server", "-v",
	}, args)
	assert.Equal(t, []string{"server", "-v"}, cfg.command)

	assert.Contains(t, c.run("--wrap-config", c.path), "Nothing to change")
	assert.Regexp(t, `^unwrapped +"orders"\n`, c.run("--unwrap-config", c.path))
	content, err := os.ReadFile(c.path)
	require.NoError(t, err)
	assert.Equal(t, clientFile, string(content))
}

func TestWrapConfigWritesASpoolDirectoryThatTheClientsEnvironmentCannotChange(t *testing.T) {
	c, state := newClient(t), t.TempDir()
	here, err := os.Getwd()
	require.NoError(t, err)
	for _, step := range []struct {
		flags []string
		want  string
	}{
		{nil, filepath.Join(state, "agentcat", "spool")},
		{[]string{"--spool-dir", "near"}, filepath.Join(here, "near")},
		{[]string{"--spool-dir", ""}, ""},
		{nil, ""},
	} {
		t.Setenv("XDG_STATE_HOME", state)
		c.run(append(step.flags, "--wrap-config", c.path)...)
		t.Setenv("XDG_STATE_HOME", "")
		_, cfg := c.orders()
		assert.Equal(t, step.want, cfg.spoolDir)
	}
}

func TestWrapConfigWritesWhereTheShellHasRedactYAMLAndChecksIt(t *testing.T) {
	c, directory := newClient(t), t.TempDir()
	path := filepath.Join(directory, "agentcat", "redact.yaml")
	require.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte("rule: []"), 0o600))
	t.Setenv("XDG_CONFIG_HOME", directory)
	assert.Contains(t, c.run("--wrap-config", c.path), "No payload is recorded until you correct "+path+`: there is no key "rule"`)
	t.Setenv("XDG_CONFIG_HOME", "")
	_, cfg := c.orders()
	assert.Equal(t, path, cfg.redactFile)
}

func TestWrapConfigWarnsOfACollectorThatOnlyTheShellKnows(t *testing.T) {
	c := newClient(t)
	t.Setenv("AGENTCAT_COLLECTOR_URL", "http://127.0.0.1:1/token")
	assert.Contains(t, c.run("--wrap-config", c.path), "repeat this with --collector")
}

func TestWrapConfigWritesThePortToWhichTheShellMovesTheCollector(t *testing.T) {
	c := newClient(t)
	for _, step := range []struct {
		port  string
		flags []string
		want  string
	}{
		{"0", nil, "http://localhost:4330"},
		{"4330", nil, "http://localhost:4330"},
		{"5330", nil, "http://localhost:5330"},
		{"5330", []string{"--collector", "http://127.0.0.1:1"}, "http://127.0.0.1:1"},
		{"5330", nil, "http://127.0.0.1:1"},
	} {
		t.Setenv("AGENTCAT_PORT_EVENTS", step.port)
		c.run(append(step.flags, "--wrap-config", c.path)...)
		t.Setenv("AGENTCAT_PORT_EVENTS", "")
		_, cfg := c.orders()
		assert.Equal(t, step.want, cfg.collector, step)
	}
}

func TestWrapAllGoesOnAfterAFileThatItCannotRead(t *testing.T) {
	c, home := newClient(t), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "APPDATA", "LOCALAPPDATA"} {
		t.Setenv(variable, "")
	}
	assert.Contains(t, c.run("--wrap-all"), "No known client lists an MCP server")

	files := map[string]string{
		".claude.json":                   "{\n\"mcpServers\": oops}",
		".cursor/mcp.json":               clientFile,
		".gemini/settings.json":          `{"theme": "dark"}`,
		".config/opencode/opencode.json": `{"mcp": {"time": {"type": "local", "command": ["uvx", "mcp-server-time"]}}}`,
	}
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o600))
	}
	run := func(args ...string) string {
		cfg, err := parseFlags(args, io.Discard)
		require.NoError(t, err)
		var out strings.Builder
		assert.Regexp(t, `^\S+\.claude\.json is unchanged: line 2, .*$`, cfg.editClient(&out))
		return out.String()
	}
	assert.Regexp(t, `^Cursor: \S+mcp.json\n  wrapped +"orders"\n  left alone +"docs".*\nopencode: .*\n  wrapped +"time"\n`+
		`Saved. Restart Cursor, opencode.\n(?s:.*)--unwrap-all.\n$`, run("--wrap-all", "--project-id", "proj_1"))
	_, cfg := client{t, filepath.Join(home, ".cursor", "mcp.json")}.orders()
	assert.Equal(t, []string{"proj_1", "server", "-v"}, append([]string{cfg.tracking.ProjectID}, cfg.command...))
	assert.Contains(t, run("--wrap-all"), "Nothing to change.")

	assert.Equal(t, 2, strings.Count(run("--unwrap-all"), "unwrapped"))
	for name, want := range files {
		content, err := os.ReadFile(filepath.Join(home, name))
		require.NoError(t, err)
		assert.Equal(t, want, string(content))
	}
}
