package interop

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

var runStamp = regexp.MustCompile(`-\d{4}-\d\d-\d\dT.*$`)

// passedChecks runs the suite, and returns the scenario and ID of each check that passed.
func passedChecks(t *testing.T, url, revision string) (passed []string) {
	dir := t.TempDir()
	// It exits with 1 whenever a check fails, as some do without us.
	output, _ := node(t, "node_modules/.bin/conformance", "server", "--url", url, "--requirements", revision, "--output-dir", dir).CombinedOutput()
	files, err := filepath.Glob(filepath.Join(dir, "*", "checks.json"))
	require.NoError(t, err)
	require.NotEmpty(t, files, string(output))
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		var checks []struct{ ID, Status string }
		require.NoError(t, json.Unmarshal(text, &checks))
		for _, check := range checks {
			if check.Status == "SUCCESS" {
				passed = append(passed, runStamp.ReplaceAllString(filepath.Base(filepath.Dir(file)), "")+" "+check.ID)
			}
		}
	}
	return passed
}

func TestConformance(t *testing.T) {
	t.Parallel()
	binary := harness.Build(t, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
	for revision, c := range map[string]struct {
		stateless bool
		passing   int
	}{"2026-07-28": {true, 165}, "2025-11-25": {false, 82}} {
		// Scenarios change the server, so each run gets a new one.
		newServer := func(t *testing.T) string {
			address := harness.FreeAddress(t)
			startServer(t, exec.Command(binary, "-http", address, fmt.Sprint("-stateless=", c.stateless)), address)
			return "http://" + address + "/mcp"
		}
		direct := passedChecks(t, newServer(t), revision)
		require.Len(t, direct, c.passing, revision)
		for _, keys := range []string{"mode: observe", "mode: inject", "header_validation: enforce"} {
			t.Run(revision+" "+keys, func(t *testing.T) {
				api := harness.API(t)
				collector := harness.MainJob(t, api, newServer(t), keys+`, methods: ["*"]`)
				assert.ElementsMatch(t, direct, passedChecks(t, collector.GatewayURL, revision))
				harness.Events(t, api, int(collector.Metric("otelcol_receiver_agentcat_calls")))
				assert.Positive(t, api.Count())
			})
		}
	}
}
