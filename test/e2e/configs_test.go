package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
)

func repositoryFiles(t *testing.T, patterns ...string) map[string]string {
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, err := filepath.Glob(harness.Path(t, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			files[strings.TrimPrefix(path, harness.Path(t, ".")+"/")] = string(text)
		}
	}
	return files
}

func manual(t *testing.T) map[string]string {
	return repositoryFiles(t, "*.md", "docs/*.md", "*/*/README.md")
}

// validate returns what the built collector says about a configuration file, or "" if it is valid.
func validate(t *testing.T, yaml string) string {
	file := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(file, []byte(yaml), 0o600))
	output, err := harness.Setup{Env: []string{
		"MCP_UPSTREAM=http://localhost:3000/mcp", "AGENTCAT_PROJECT_ID=proj_1", "AGENTCAT_PATH_TOKEN=token", "AGENTCAT_QUEUE_DIR=" + t.TempDir(),
		"AGENTCAT_HASH_KEY=" + strings.Repeat("k", 32), "DD_API_KEY=key", "POSTHOG_API_KEY=key", "SENTRY_DSN=http://abc@localhost/1",
	}}.Command(t, "validate", "--config", file).Exec().CombinedOutput()
	if err == nil {
		return ""
	}
	return fmt.Sprint(err, ": ", string(output))
}

func TestEveryConfigurationIsValid(t *testing.T) {
	t.Parallel()
	for name, yaml := range repositoryFiles(t, "configs/*.yaml") {
		assert.Empty(t, validate(t, yaml), name)
		assert.Empty(t, validate(t, "\ufeff"+strings.ReplaceAll(yaml, "\n", "\r\n")), "%s as Windows saves it", name)
	}
	blocks, found := regexp.MustCompile("(?s)```yaml\n(.*?)```"), 0
	for name, text := range manual(t) {
		for _, block := range blocks.FindAllStringSubmatch(text, -1) {
			if yaml := "\n" + block[1]; strings.Contains(yaml, "\nservice:") && strings.Contains(yaml, "\nreceivers:") {
				found++
				assert.Empty(t, validate(t, yaml), name)
			}
		}
	}
	assert.GreaterOrEqual(t, found, 3)
}

func TestLinksOfTheManualLeadSomewhere(t *testing.T) {
	t.Parallel()
	links := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	for name, text := range manual(t) {
		for _, link := range links.FindAllStringSubmatch(text, -1) {
			_, err := os.Stat(harness.Path(t, filepath.Join(filepath.Dir(name), link[1])))
			assert.NoError(t, err, name)
		}
	}
}

func TestUsualMistakesNameTheMend(t *testing.T) {
	t.Parallel()
	const valid = `
receivers: {agentcat: {gateway: {servers: [{upstream: {endpoint: "http://localhost:3000"}, mode: inject}]}}}
processors: {agentcat_redact: {detectors: [email]}}
exporters: {agentcat_sentry: {dsn: "http://abc@localhost/1"}}
service: {pipelines: {logs: {receivers: [agentcat], processors: [agentcat_redact], exporters: [agentcat_sentry]}}}`
	require.Empty(t, validate(t, valid))
	for _, c := range [][3]string{
		{"http://localhost:3000", "localhost:3000", "upstream::endpoint: must be a URL that starts with http://"},
		{"mode: inject}", "}, {upstream: {endpoint: 'http://other'}}", "another path or host"},
		{"mode: inject", "resolve_session_id: 'cookie:x'", "start it with header:"},
		{"[email]", "[mail]", "payment_card"},
		{"detectors: [email]", "patterns: ['(a']", "patterns"},
		{"abc@", "", "dsn"},
	} {
		assert.Contains(t, validate(t, strings.Replace(valid, c[0], c[1], 1)), c[2])
	}
}

func TestTwoTiersOfTheManual(t *testing.T) {
	t.Parallel()
	api, hop, dir := harness.API(t), harness.FreeAddress(t), t.TempDir()
	start := func(title, overrides string) *harness.Collector {
		_, block, found := strings.Cut(manual(t)["docs/production.md"], "```yaml\n# "+title)
		require.True(t, found, title)
		block, _, _ = strings.Cut(block, "```")
		return harness.Start(t, harness.Setup{YAML: "#" + block, Overrides: overrides, Env: []string{
			"MCP_UPSTREAM=" + harness.Orders(t) + "/mcp", "AGENTCAT_PROJECT_ID=p", "AGENTCAT_PATH_TOKEN=token", "AGENTCAT_QUEUE_DIR=" + dir,
		}})
	}
	start("The central tier", fmt.Sprintf(`{receivers: {otlp: {protocols: {grpc: {endpoint: %q}}}, agentcat: {events: {endpoint: "localhost:0"}}},
		exporters: {agentcat: {endpoint: %q}}}`, hop, api.URL))
	gateway := start("Each gateway", fmt.Sprintf(`{receivers: {agentcat: {gateway: {endpoint: "localhost:0"}}},
		exporters: {otlp_grpc: {endpoint: %q, tls: {insecure: true}}}}`, hop))
	playTask(t, api, harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: gateway.GatewayURL}, ""))
}

func TestReadyConfigurationsTakeEveryPortFromTheEnvironment(t *testing.T) {
	t.Parallel()
	variables := regexp.MustCompile(`\$\{env:(AGENTCAT_PORT_\w+):-\d+\}`)
	for _, name := range []string{"local", "agentcat", "metrics", "otel", "vendors", "gateway"} {
		t.Run(name, func(t *testing.T) {
			file := "configs/" + name + ".yaml"
			yaml := repositoryFiles(t, file)[file]
			// A test listens only on loopback.
			setup := harness.Setup{YAML: strings.ReplaceAll(yaml, "0.0.0.0", "localhost"), Overrides: "exporters::agentcat::endpoint: http://127.0.0.1:1", Env: []string{
				"MCP_UPSTREAM=http://127.0.0.1:1", "AGENTCAT_PROJECT_ID=p", "AGENTCAT_PATH_TOKEN=token", "AGENTCAT_QUEUE_DIR=" + t.TempDir(),
				"DD_API_KEY=key", "DD_SITE=localhost", "POSTHOG_API_KEY=key", "POSTHOG_HOST=http://127.0.0.1:1", "SENTRY_DSN=http://abc@127.0.0.1:1/1",
			}}
			var addresses []string
			for _, match := range variables.FindAllStringSubmatch(yaml, -1) {
				require.Contains(t, launch.Ports, match[1])
				require.Contains(t, manual(t)["docs/install.md"], "`"+match[1]+"`")
				address := harness.FreeAddress(t)
				_, port, _ := net.SplitHostPort(address)
				setup.Env, addresses = append(setup.Env, match[1]+"="+port), append(addresses, address)
			}
			require.GreaterOrEqual(t, len(addresses), 2)

			// Start would choose the port of the collector's own metrics.
			cmd := setup.Command(t).Exec()
			require.NoError(t, cmd.Start())
			defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
			for _, address := range addresses {
				harness.Until(t, address+" listens", func() bool {
					conn, err := net.Dial("tcp", address)
					return err == nil && conn.Close() == nil
				})
			}
		})
	}
}
