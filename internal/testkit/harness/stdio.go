package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
)

// A binary that a test starts by itself must not reach the user's own spool, store or rules either.
func init() {
	// The go commands that tests run keep their settings.
	if config, err := os.UserConfigDir(); err == nil && os.Getenv("GOENV") == "" {
		_ = os.Setenv("GOENV", filepath.Join(config, "go", "env"))
	}
	// Nothing can be made in the first place, and nothing is found in the second.
	_ = os.Setenv("XDG_STATE_HOME", filepath.Join(os.DevNull, "state"))
	_ = os.Setenv("XDG_CONFIG_HOME", filepath.Join(os.TempDir(), "agentcat-test-no-config"))
	_ = os.Unsetenv("AGENTCAT_DATA_DIR")
}

// NoCollector is the URL of a collector that is down.
const NoCollector = "http://127.0.0.1:1"

// Stdio returns agentcat-stdio with a home of its own, and by default with a collector that is down.
func Stdio(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(Context(t), Binary(t, "agentcat-stdio"), args...)
	cmd.Env = append(os.Environ(), "AGENTCAT_COLLECTOR_URL="+NoCollector)
	cmd.Env = append(cmd.Env, launch.Home(t.TempDir())...)
	return cmd
}
