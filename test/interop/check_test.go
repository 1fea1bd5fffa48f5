package interop

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

type checkReport struct {
	Problems []check.Problem
	Results  []check.Result
	Totals   map[string]int
}

func agentcatCheck(t *testing.T, code int, env []string, args ...string) (report checkReport) {
	t.Helper()
	cmd := exec.CommandContext(harness.Context(t), harness.Binary(t, "agentcat-check"), "--format", "json", "--timeout", "2m")
	var stderr strings.Builder
	cmd.Args, cmd.Env, cmd.Stderr = append(cmd.Args, args...), env, &stderr
	output, _ := cmd.Output()
	require.Equal(t, code, cmd.ProcessState.ExitCode(), "%s%s", output, &stderr)
	require.NoError(t, json.Unmarshal(output, &report))
	return report
}

type listedFinding struct{ ID, Kind, Tool string }

// TestFromFindingToProvenFix goes round the loop as a server's author would.
func TestFromFindingToProvenFix(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"check_server.mjs", "check_server.py"} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			refunds := filepath.Join(t.TempDir(), "refunds")
			release := func(number string) *exec.Cmd {
				if filepath.Ext(script) == ".py" {
					return python(t, script, number, refunds)
				}
				return node(t, script, number, refunds)
			}
			env := release("1").Env
			stdio := func(number string) []string { return append([]string{"--"}, release(number).Args...) }
			collector := harness.Start(t, harness.Setup{File: "configs/local.yaml"})
			connect := func(number string) *mcp.ClientSession {
				wrapper := harness.Stdio(t, append([]string{"--collector", collector.EventsURL}, stdio(number)...)...)
				wrapper.Env = append(wrapper.Env, "FASTMCP_CHECK_FOR_UPDATES=off")
				session := harness.Connect(t, &mcp.CommandTransport{Command: wrapper}, "2025-11-25")
				_, err := session.ListTools(harness.Context(t), nil)
				require.NoError(t, err)
				return session
			}
			findingOf := func(tool string) (found listedFinding) {
				harness.Until(t, tool+" has a finding", func() bool {
					all := explorerItems[listedFinding](t, collector, "findings")
					i := slices.IndexFunc(all, func(f listedFinding) bool { return f.Tool == tool })
					if i >= 0 {
						found = all[i]
					}
					return i >= 0
				})
				return found
			}

			session := connect("1")
			calls := []string{
				`get_order "id":1`, `get_order "id":101`, `get_order "id":102`, `get_order "id":103`,
				`search "query":"lamp"`, `search "query":"desk"`,
				`customer "email":"dana@example.com"`, `refund "id":1`,
			}
			for _, call := range calls {
				tool, argument, _ := strings.Cut(call, " ")
				arguments := json.RawMessage(`{` + argument + `,"session_id":"start","context":"Helping a customer"}`)
				_, err := session.CallTool(harness.Context(t), &mcp.CallToolParams{Name: tool, Arguments: arguments})
				require.NoError(t, err)
			}
			harness.Until(t, "the calls are stored", func() bool {
				events := explorerItems[struct {
					Type string `json:"event_type"`
				}](t, collector, "events")
				n := 0
				for _, e := range events {
					n += strings.Count(e.Type, "tools/call")
				}
				return n == len(calls)
			})

			suite := filepath.Join(t.TempDir(), "suite.jsonl")
			breaking := agentcatCheck(t, 3, env, append([]string{"--calls", collector.ExplorerURL, "--save", suite}, stdio("2")...)...)
			assert.Equal(t, map[string]int{"breaks": 2, "unsure": 1, "ok": 5}, breaking.Totals)
			assert.Contains(t, breaking.Results[0].Reason, `"text" is required`)

			mended := stdio("3")
			if filepath.Ext(script) == ".py" {
				address := harness.FreeAddress(t)
				_, port, _ := net.SplitHostPort(address)
				startServer(t, python(t, script, "3", refunds, port), address)
				mended = []string{"http://" + address + "/mcp"}
			}
			compatible := agentcatCheck(t, 0, env, append([]string{"--calls", suite, "--run"}, mended...)...)
			assert.Equal(t, map[string]int{"ok": 3, "fixed": 1, "unsure": 1, "skipped": 1}, compatible.Totals)

			// The page and the MCP server give the same command.
			id := findingOf("get_order").ID
			command := proofOnPage(t, collector.ExplorerURL+"/findings/"+id)
			agent := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: collector.ExplorerURL + "/mcp"}, "")
			told, err := agent.CallTool(harness.Context(t), &mcp.CallToolParams{Name: "list_findings"})
			require.NoError(t, err)
			assert.Contains(t, told.Content[0].(*mcp.TextContent).Text, strings.Join(command, " "))
			unmended := agentcatCheck(t, 3, env, slices.Concat(command, stdio("2"))...)
			assert.Equal(t, map[string]int{"still_fails": 3, "ok": 1}, unmended.Totals)
			assert.Equal(t, map[string]int{"fixed": 3, "ok": 1}, agentcatCheck(t, 0, env, slices.Concat(command, mended)...).Totals)
			agentcatCheck(t, 0, env, slices.Concat([]string{"--calls", suite, "--finding", id, "--run"}, mended)...)

			// If the breaking release ships all the same, the explorer says so.
			connect("2")
			broken := findingOf("search")
			assert.Equal(t, "breaking_change", broken.Kind)
			command = proofOnPage(t, collector.ExplorerURL+"/findings/"+broken.ID)
			assert.Equal(t, map[string]int{"ok": 2}, agentcatCheck(t, 0, env, slices.Concat(command, mended)...).Totals)

			made, err := os.ReadFile(refunds)
			require.NoError(t, err)
			assert.Equal(t, "1\n", string(made), "only the agent made a refund")
		})
	}
}

// proofOnPage returns the flags of the command that a finding's page shows.
func proofOnPage(t *testing.T, address string) []string {
	response, err := http.Get(address)
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	match := regexp.MustCompile(`>agentcat-check (.*) -- SERVER_COMMAND<`).FindSubmatch(page)
	require.NotNil(t, match, string(page))
	return strings.Fields(string(match[1]))
}

// TestVerdictsAgreeWithAjv holds random values against random schemas of three dialects.
func TestVerdictsAgreeWithAjv(t *testing.T) {
	t.Parallel()
	var cases []struct {
		Tool   json.RawMessage
		Values []json.RawMessage
		Valid  []bool
	}
	output, err := node(t, "check_ajv.mjs", "1", "600").Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(output, &cases))
	counts := map[bool]int{}
	for _, c := range cases {
		listing := check.NewListing([][]byte{c.Tool})
		for i, value := range c.Values {
			got := listing.Judge(&check.Call{Tool: "t", Arguments: value})
			require.NotEqual(t, check.Skipped, got.Verdict, "%s: %s", c.Tool, got.Reason)
			assert.Equal(t, c.Valid[i], got.Verdict != check.Breaks, "%s\n%s\n%s", c.Tool, value, got.Reason)
			counts[c.Valid[i]]++
		}
	}
	assert.Greater(t, min(counts[true], counts[false]), 3000, "both verdicts are common")
}
