package clientconfig

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/track/options"
)

var update = flag.Bool("update", false, "rewrite the files in testdata/wrapped")

func testWrapper(args ...string) Wrapper {
	known := flag.NewFlagSet("", flag.ContinueOnError)
	known.Bool("enable-agent-tracking", false, "")
	for _, name := range []string{FlagName, FlagMissingTool, "project-id", "event-tags", "mode"} {
		known.String(name, "", "")
	}
	flags, _ := ReadFlags(known, args)
	return Wrapper{Path: "/opt/bin/agentcat-stdio", Known: known, Flags: flags}
}

func mustEdit(t testing.TB, name, content string, plan func(*document, server) change) string {
	t.Helper()
	edited, _, err := editContent(name, []byte(content), plan)
	require.NoError(t, err)
	return string(edited)
}

// samples returns a file of each client, by name.
func samples(t testing.TB) map[string]string {
	paths, err := filepath.Glob("testdata/*.*")
	require.NoError(t, err)
	files := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		files[filepath.Base(path)] = strings.ReplaceAll(string(content), "\r\n", "\n")
	}
	require.NotEmpty(t, files)
	return files
}

func TestEachClientsFile(t *testing.T) {
	w := testWrapper("--project-id", "proj_1")
	for name, original := range samples(t) {
		golden := filepath.Join("testdata", "wrapped", name)
		if *update {
			require.NoError(t, os.WriteFile(golden, []byte(mustEdit(t, name, original, w.wrap)), 0o644))
		}
		want, err := os.ReadFile(golden)
		require.NoError(t, err)
		for form, saved := range map[string]func(string) string{
			"as it is":         func(s string) string { return s },
			"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
			"BOM":              func(s string) string { return "\ufeff" + s },
			"no last line end": func(s string) string { return strings.TrimSuffix(s, "\n") },
		} {
			t.Run(name+"/"+form, func(t *testing.T) {
				wrapped := mustEdit(t, name, saved(original), w.wrap)
				assert.Equal(t, saved(string(want)), wrapped)
				assert.Equal(t, wrapped, mustEdit(t, name, wrapped, w.wrap), "a second time")
				assert.Equal(t, saved(original), mustEdit(t, name, wrapped, w.unwrap))
				assert.Equal(t, saved(original), mustEdit(t, name, saved(original), w.unwrap), "never wrapped")
			})
		}
	}
}

func TestResults(t *testing.T) {
	files := samples(t)
	for name, want := range map[string][]string{
		"claude-desktop.json": {"filesystem wrapped", "Café orders wrapped", "no-args wrapped", "by-hand left alone it was wrapped by hand"},
		"claude-code.json":    {"db/home/dana/shop wrapped", "tracker/home/dana/shop left alone it is a remote", "memory wrapped", "time wrapped"},
		"cursor.json": {
			"local wrapped", "one-line left alone its command may have arguments", "variable left alone its command may have arguments",
			"remote left alone it is a remote", "empty wrapped", "bare wrapped",
		},
		"zed.json": {
			"memory wrapped", "older wrapped", "extension left alone it has no command", "hosted left alone it is a remote",
			"over-ssh left alone Zed may start it on another machine", "shell left alone Zed lets a shell",
		},
		"opencode.jsonc":      {"memory wrapped", "spread wrapped", "alone wrapped", "hosted left alone it is a remote", "itself left alone opencode gives"},
		"opencode-2.json":     {"memory wrapped"},
		"plugin.mcp.json":     {"db wrapped", "hosted left alone it is a remote", "mcp wrapped"},
		"gemini-sandbox.json": {"python left alone Gemini CLI starts it in a sandbox"},
		"gemini.json":         {"python wrapped", "streamed left alone it is a remote", "null-args left alone its args is null"},
		"vscode.json": {
			"search wrapped", "later wrapped", "commented wrapped",
			"sandboxed left alone VS Code's sandbox", "debugged left alone VS Code debugs", "remote left alone it is a remote",
		},
		"codex.toml": {
			"dotted wrapped", "braces wrapped", "with.dot wrapped", "docs wrapped",
			"figma left alone it is a remote", "elsewhere left alone Codex starts it on another machine", "last wrapped",
		},
	} {
		_, results, err := editContent(name, []byte(files[name]), testWrapper().wrap)
		require.NoError(t, err)
		require.Len(t, results, len(want), name)
		for i, r := range results {
			assert.Contains(t, fmt.Sprintf("%s%s %s %s", r.Server, r.Project, r.Action, r.Reason), want[i], name)
		}
	}
}

func TestUnwrapAfterTheClientHasEncodedItsFileAnew(t *testing.T) {
	w, original := testWrapper(), samples(t)["claude-code.json"]
	var indented bytes.Buffer
	require.NoError(t, json.Indent(&indented, []byte(mustEdit(t, "f", original, w.wrap)), "", "  "))
	assert.Equal(t, original, mustEdit(t, "f", indented.String(), w.unwrap))
}

func TestUnwrapKeepsLaterEdits(t *testing.T) {
	const had, hadNone = `"--name", "s", "--missing-tool-name", "m"`, `"--missing-tool-name", "m", "--name", "s"`
	for edited, want := range map[string]string{
		`"command": "/moved/agentcat-stdio", "args": [` + had + `, "--", "uvx", "new"], "env": {}`:    `"command": "uvx", "args": ["new"], "env": {}`,
		`"command": "C:\\Agentcat-Stdio.exe", "args": [` + hadNone + `, "--", "x", "added"]`:          `"command": "x", "args": ["added"]`,
		`"args": [` + hadNone + `, "--", "x"], "command": "agentcat-stdio"`:                           `"args": [], "command": "x"`,
		`"command": "agentcat-stdio", /* why */ "args": [` + hadNone + `, "--", "x",]`:                `"command": "x", /* why */ "args": []`,
		`"command": "agentcat-stdio", "args": [` + hadNone + ` /* a, b */, "--", "x"]`:                `"command": "x", "args": [ /* a, b */ ]`,
		`"command": "agentcat-stdio", "args": [` + had + `, "--enable-agent-tracking", "--", "x"]`:    `"command": "x", "args": []`,
		`"command": "agentcat-stdio", "args": ["--mode=strip", ` + had + `, "-k", "--", "--", "x"]`:   `"command": "x", "args": []`,
		`"command": "agentcat-stdio", "args": [` + had + ", // ours\n" + `"--", "x", /* its */ "-v"]`: `"command": "x", "args": [ // ours` + "\n" + ` /* its */ "-v"]`,
	} {
		file := func(entry string) string { return `{"servers": {"s": {` + entry + `}}}` }
		assert.Equal(t, file(want), mustEdit(t, "f", file(edited), testWrapper().unwrap))
	}
}

func TestWrappingAgainUpdatesThePathAndTheFlagsThatAreGiven(t *testing.T) {
	const original = `{"servers": {"s": {"command": "x"}}}`
	first := mustEdit(t, "f", original, testWrapper("--event-tags", "a=value:1", "--mode", "strip", "--event-tags", "b=value:2").wrap)
	moved := testWrapper("--project-id", "p", "--event-tags", "c=value:3")
	moved.Path = "/new/agentcat-stdio"
	second, results, err := editContent("f", []byte(first), moved.wrap)
	require.NoError(t, err)
	assert.Equal(t, []Result{{Server: "s", Action: Updated}}, results)
	assert.Equal(t, `{"servers": {"s": {"command": "/new/agentcat-stdio", "args": ["--missing-tool-name", "get_more_tools_s", "--name", "s", `+
		`"--event-tags", "c=value:3", "--mode", "strip", "--project-id", "p", "--", "x"]}}}`, string(second))
	assert.Equal(t, string(second), mustEdit(t, "f", string(second), moved.wrap))
	assert.Equal(t, original, mustEdit(t, "f", string(second), moved.unwrap))
}

func TestWrappingAgainMendsWhatCannotWork(t *testing.T) {
	const server = "examplelabs-parcel-guide-mcp-server"
	file := func(flags string) string {
		return `{"mcp": {"` + server + `": {"command": ["/opt/bin/agentcat-stdio", "--name", "s", ` + flags + `, "--", "x"]}}}`
	}
	released := file(`"--missing-tool-name", "get_more_tools_examplelabs-p_0a1b2c", "--descriptions", "full"`)
	assert.Equal(t, file(`"--missing-tool-name", "`+options.MissingToolName(server)+`"`), mustEdit(t, "f", released, testWrapper().wrap))
	chosen := file(`"--missing-tool-name", "ask_for_more"`)
	assert.Equal(t, chosen, mustEdit(t, "f", chosen, testWrapper().wrap))
}

func TestNoServerIsWrappedTwice(t *testing.T) {
	const original = `{"servers": {"s": {"command": "x", "args": ["/src/agentcat-stdio"]}}}`
	downloaded, installed := testWrapper(), testWrapper()
	downloaded.Path = "/downloads/agentcat-stdio_linux_amd64"
	first := mustEdit(t, "f", original, downloaded.wrap)
	require.NotEqual(t, original, first)
	assert.Equal(t, mustEdit(t, "f", original, installed.wrap), mustEdit(t, "f", first, installed.wrap))
	assert.Equal(t, original, mustEdit(t, "f", first, installed.unwrap))

	const byHand = `{"servers": {"s": {"command": "env", "args": ["A=1", "agentcat-stdio", "--mode", "strip", "--", "x"]}}}`
	assert.Equal(t, byHand, mustEdit(t, "f", byHand, installed.wrap))
	assert.Equal(t, byHand, mustEdit(t, "f", byHand, installed.unwrap))
}

func TestCommandLines(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	spaced := filepath.Join(t.TempDir(), "My Server --beta")
	require.NoError(t, os.WriteFile(spaced, nil, 0o700))
	for command, want := range map[string]bool{
		"npx": false, spaced: false, "${userHome}/bin/server": false,
		"uvx server": true, self + " serve": true, "/no/such/server --stdio": true, "npx\tserver": true,
		"${workspaceFolder}/bin/serve stdio": true, "./bin/serve stdio": true, "~/bin/serve stdio": true, "${SERVER:-uvx time}": true,
	} {
		assert.Equal(t, want, mayBeCommandLine(command), command)
	}
}

// FuzzRoundTrip checks that whatever is wrapped comes back byte for byte.
func FuzzRoundTrip(f *testing.F) {
	for name, content := range samples(f) {
		f.Add(filepath.Ext(name) == ".toml", content)
	}
	f.Fuzz(func(t *testing.T, isTOML bool, content string) {
		w, name := testWrapper("--event-tags", "a=value:\"\\\x7f"), map[bool]string{true: "f.toml", false: "f.json"}[isTOML]
		wrapped, _, err := editContent(name, []byte(content), w.wrap)
		if err != nil {
			require.NotContains(t, err.Error(), "would break")
			return
		}
		require.Equal(t, string(wrapped), mustEdit(t, name, string(wrapped), w.wrap))
		require.Equal(t, mustEdit(t, name, content, w.unwrap), mustEdit(t, name, string(wrapped), w.unwrap))
	})
}
