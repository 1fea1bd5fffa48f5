package interop

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

const desktopFile = `{
  "mcpServers": {
    "everything": {"command": "node", "args": [%q, "stdio"]},
    "memory": {"command": "node_modules/.bin/mcp-server-memory", "env": {"MEMORY_FILE_PATH": %q}},
    "My files": {
      "command": "npx",
      "args": ["--offline", "mcp-server-filesystem", %q]
    },
    "remote": {"url": "http://127.0.0.1:1/mcp"}
  }
}
`

// explorerItems returns a list of the explorer's JSON API.
func explorerItems[T any](t *testing.T, collector *harness.Collector, list string) []T {
	resp, err := http.Get(collector.ExplorerURL + "/api/v1/" + list + "?limit=1000")
	require.NoError(t, err)
	defer resp.Body.Close()
	require.Equal(t, http.StatusOK, resp.StatusCode)
	var page struct{ Items []T }
	require.NoError(t, json.NewDecoder(resp.Body).Decode(&page))
	return page.Items
}

// TestLaptopPath follows the README: one command wraps a client's file, and a second one, much later, shows the calls.
func TestLaptopPath(t *testing.T) {
	t.Parallel()
	home, documents := t.TempDir(), t.TempDir()
	user := []string{"HOME=" + home, "XDG_STATE_HOME="}
	file, note := filepath.Join(home, "claude_desktop_config.json"), filepath.Join(documents, "note.txt")
	original := fmt.Sprintf(desktopFile, everything, filepath.Join(documents, "memory.jsonl"), documents)
	require.NoError(t, os.WriteFile(file, []byte(original), 0o600))
	edit := func(args ...string) {
		cmd := harness.Stdio(t, args...)
		cmd.Env = append(cmd.Env, user...)
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, string(output))
	}
	// The one flag more keeps the test away from a collector that really runs on the default port.
	address := harness.FreeAddress(t)
	edit("--wrap-config", file, "--collector", "http://"+address)

	client := node(t, "laptop.mjs", file, fmt.Sprintf(`{
		"everything": [["echo", {"message": "Mail dana@example.com"}], ["get-sum", {"a": 1, "b": 2}]],
		"memory": [["create_entities", {"entities": [{"name": "A-1", "entityType": "order", "observations": []}]}], ["read_graph", {}], ["get_more_tools_memory", {}]],
		"My files": [["write_file", {"path": %[1]q, "content": "password=hunter2"}], ["read_text_file", {"path": %[1]q}]]
	}`, note))
	var stderr strings.Builder
	client.Env, client.Stderr = append(client.Env, user...), &stderr
	output, err := client.Output()
	require.NoError(t, err, stderr.String())
	assert.Equal(t, 3, strings.Count(stderr.String(), "Events wait for it in the spool, "+home), stderr.String())
	var sessions map[string]string
	require.NoError(t, json.Unmarshal(output, &sessions))

	_, port, _ := strings.Cut(address, ":")
	collector := harness.Start(t, harness.Setup{File: "configs/local.yaml", Env: append(user, "AGENTCAT_PORT_EVENTS="+port)})
	var want, got []string
	for server, tools := range map[string][]string{
		"everything": {"echo", "get-sum"}, "memory": {"create_entities", "read_graph", "get_more_tools"}, "My files": {"write_file", "read_text_file"},
	} {
		for _, tool := range tools {
			want = append(want, fmt.Sprint(server, " ", tool, " ", sessions[server], " Trying "))
		}
	}
	var events []json.RawMessage
	harness.Until(t, "the explorer has every call", func() bool {
		events = explorerItems[json.RawMessage](t, collector, "events")
		return len(events) >= len(want)
	})
	for _, raw := range events {
		var e struct {
			Server  string `json:"server_name"`
			Tool    string `json:"resource_name"`
			Session string `json:"session_id"`
			Intent  string `json:"user_intent"`
		}
		require.NoError(t, json.Unmarshal(raw, &e))
		got = append(got, fmt.Sprint(e.Server, " ", e.Tool, " ", e.Session, " ", strings.SplitAfter(e.Intent, " ")[0]))
		assert.NotRegexp(t, "hunter2|dana@", string(raw))
	}
	assert.ElementsMatch(t, want, got)

	type tool struct {
		Server, Tool string
		Calls        int
		Listed       bool
	}
	harness.Until(t, "the explorer knows the tools that were never called", func() bool {
		known := map[tool]bool{}
		for _, item := range explorerItems[tool](t, collector, "tools") {
			known[item] = true
		}
		return known[tool{"everything", "get-tiny-image", 0, true}] && known[tool{"memory", "open_nodes", 0, true}] && known[tool{"My files", "move_file", 0, true}]
	})

	edit("--unwrap-config", file)
	restored, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, original, string(restored))
}
