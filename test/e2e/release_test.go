package e2e

import (
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

// Each release has a folder in testdata with its configurations and its public names. No file there is ever rewritten.
const releases = "test/e2e/testdata/release-*/"

// joined returns the text of all files that match.
func joined(t *testing.T, patterns ...string) string {
	return strings.Join(slices.Collect(maps.Values(repositoryFiles(t, patterns...))), "\n")
}

func TestConfigurationsOfReleasesAreValid(t *testing.T) {
	t.Parallel()
	for name, yaml := range repositoryFiles(t, releases+"configs/*.yaml") {
		assert.Empty(t, validate(t, yaml), name)
	}
}

func TestFlagsOfReleasesRemain(t *testing.T) {
	t.Parallel()
	help, err := exec.Command(harness.Binary(t, "agentcat-stdio"), "--help").CombinedOutput()
	require.NoError(t, err)
	for name := range strings.FieldsSeq(joined(t, releases+"flags.txt")) {
		assert.Regexp(t, `(?m)^ +--?`+regexp.QuoteMeta(name)+`\s`, string(help))
	}
}

// These pages and the code that emits the metrics are generated from the same metadata.yaml.
func TestMetricsOfReleasesRemain(t *testing.T) {
	t.Parallel()
	metrics := regexp.MustCompile(`otelcol_\w+`).FindAllString(joined(t, "*/*/documentation.md"), -1)
	assert.Subset(t, metrics, strings.Fields(joined(t, releases+"metrics.txt")))
}
