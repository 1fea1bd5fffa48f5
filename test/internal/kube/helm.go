// Package kube renders the chart, and works out from Kubernetes objects how the kubelet would start their container.
package kube

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

// Chart returns the chart's directory.
func Chart(t testing.TB) string { return harness.Path(t, "deploy/helm/otelcol-agentcat") }

// Helm runs helm on values in YAML, away from the user's settings. It reaches no cluster but that of a --kubeconfig in args.
func Helm(t testing.TB, values string, args ...string) (output string, err error) {
	t.Helper()
	home := t.TempDir()
	cmd := exec.CommandContext(harness.Context(t), "helm", append(args, "--values=-")...)
	cmd.Env = []string{"HOME=" + home, "KUBECONFIG=" + filepath.Join(home, "none")}
	cmd.Stdin = strings.NewReader(values)
	require.NoError(t, cmd.Err, "this needs helm on PATH")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Render returns the objects of a release named mcp, in YAML.
func Render(t testing.TB, values string) string {
	t.Helper()
	output, err := Helm(t, values, "template", "mcp", Chart(t))
	require.NoError(t, err, output)
	return output
}

// Read returns the text of a file of the repository.
func Read(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(harness.Path(t, name))
	require.NoError(t, err)
	return string(text)
}
