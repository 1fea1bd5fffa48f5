//go:build unix

package clientconfig

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const oneServer = `{"mcpServers": {"s": {"command": "x"}}}`

func writeFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// assertOnlyFile checks the content of a file, and that nothing was left beside it.
func assertOnlyFile(t *testing.T, path, want string) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(content))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestLinkAndModeStay(t *testing.T) {
	target, link := writeFile(t, "dotfile", oneServer), filepath.Join(t.TempDir(), "mcp.json")
	require.NoError(t, os.Chmod(target, 0o464))
	require.NoError(t, os.Symlink(target, link))
	original, err := os.Stat(target)
	require.NoError(t, err)

	_, err = testWrapper().Wrap(link)
	require.NoError(t, err)
	assertOnlyFile(t, target, mustEdit(t, "f", oneServer, testWrapper().wrap))
	wrapped, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o464), wrapped.Mode())
	assert.False(t, os.SameFile(original, wrapped), "a file that is written in place can be read half done")

	_, err = testWrapper().Wrap(link)
	require.NoError(t, err)
	again, err := os.Stat(target)
	require.NoError(t, err)
	assert.True(t, os.SameFile(wrapped, again), "the second time writes nothing")

	_, err = testWrapper().Unwrap(link)
	require.NoError(t, err)
	assertOnlyFile(t, target, oneServer)
	_, err = os.Readlink(link)
	require.NoError(t, err)
}

func TestTheClientsOwnWriteIsNotLost(t *testing.T) {
	path := writeFile(t, "mcp.json", oneServer)
	_, err := editFile(path, func(d *document, s server) change {
		require.NoError(t, os.WriteFile(path, []byte("newer"), 0o600))
		return testWrapper().wrap(d, s)
	})
	require.ErrorContains(t, err, "another program changed it")
	assertOnlyFile(t, path, "newer")
}

func TestFileThatIsNotUnderstoodStaysAsItIs(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"f.json", "{\"mcpServers\": {\n\"a\": {}\n\"b\": {}}}", `line 3, column 1: invalid character '"' after object value`},
		{"f.json", "{\"mcpServers\": {\n\"a\": {\"command\": \"C:\\Users\"}}}", "line 2, column 18: invalid literal"},
		{"f.json", "{\n\"mcpServers\": []}", "line 2: mcpServers must hold servers by their names"},
		{"f.json", "{\"servers\": {\"good\": {\"command\": \"x\"},\n\"a\": {\"command\": [\"x\"]}}}", `line 2: the command of "a" must be a string`},
		{"f.json", "{\"servers\": {\"a\": {\"command\": \"x\",\n\n\"args\": \"-y\"}}}", `line 3: the args of "a" must be a list of strings`},
		{"f.json", "\xff\xfe{\x00}\x00", "line 1: the file is in UTF-16"},
		{"f.json", `{"name": "a package"}`, "it lists no MCP servers"},
		{"tasks.json", `{"build": {"command": "make"}}`, "it lists no MCP servers"},
		{"f.json", "{\"mcp\": {\"a\": {\n\"command\": [1]}}}", `line 2: the command of "a" must be a string`},
		{"f.json", "", "it lists no MCP servers"},
		{"f.json", `{"mcpServers": {`, "line 1, column 17: parsing value: unexpected EOF"},
		{"f.bak", "[mcp_servers.a]", "the name of a TOML file ends in .toml"},
		{"f.toml", "[mcp_servers.a]\ncommand = npx\n", "line 2, column 11: "},
		{"f.toml", "[mcp_servers.a]\ncommand = 'x'\ncommand = 'y'\n", "line 3, column 1: "},
		{"f.toml", "[mcp_servers.a]\ncommand = 'x'\nargs = [['y']]\n", `line 3: the args of "a" must be a list of strings`},
		{"f.toml", "\n[[mcp_servers]]\ncommand = 'x'\n", "line 2: mcp_servers must hold servers by their names"},
	} {
		path := writeFile(t, c.name, c.content)
		_, err := testWrapper().Wrap(path)
		require.ErrorContains(t, err, c.want)
		assertOnlyFile(t, path, c.content)
	}
	_, err := testWrapper().Wrap(t.TempDir())
	require.EqualError(t, err, "it is not a file")
}
