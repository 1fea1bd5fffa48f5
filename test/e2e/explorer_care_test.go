package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

func TestTheManualsRestoreBringsABackupBack(t *testing.T) {
	t.Parallel()
	_, section, _ := strings.Cut(manual(t)["docs/explorer-api.md"], "## Backup and restore")
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, 2)
	require.Len(t, blocks, 2)
	dir := t.TempDir()
	store := filepath.Join(dir, "the store")
	run := func(script string) {
		cmd := exec.CommandContext(harness.Context(t), "sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "STORE=" + store}
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, string(output))
	}
	start := func() storeStack {
		return startStoreStack(t, dir, fmt.Sprintf("read_only: true, sqlite: {directory: %q}", store))
	}
	calls := func(n int) []byte {
		return postedCalls(n, func(i int) string { return fmt.Sprintf(`"user_intent":"Parcel %d"`, i) })
	}

	s := start()
	s.post(calls(50))
	s.awaitCalls(50)
	export := s.get("export")
	// The manual's first command is a plain download, and this suite does not need curl.
	require.Equal(t, "curl -fsS -o backup.db localhost:4332/api/v1/backup\n", blocks[0][1])
	require.NoError(t, os.WriteFile(filepath.Join(dir, "backup.db"), s.get("backup"), 0o600))
	for _, header := range []string{"Origin: https://other.example", "Host: other.example"} {
		status, _, _ := askURL(t, http.MethodGet, s.ExplorerURL+"/api/v1/backup", header)
		assert.Equal(t, http.StatusForbidden, status, header)
	}
	s.post(calls(20))
	s.awaitCalls(70)
	// A kill leaves the log of the later calls behind, which must not get into the restored file.
	s.Kill()

	run(blocks[1][1])
	s = start()
	assert.Equal(t, string(export), string(s.get("export")))
	assert.Equal(t, 1, s.number("overview?q=%22parcel+49%22", "calls"))
	s.post(calls(1))
	s.awaitCalls(51)
}

func TestEachErasureIsLoggedWithWhoAsked(t *testing.T) {
	t.Parallel()
	setup := storeSetup(t, harness.API(t), t.TempDir(), "auth: {authenticator: basicauth}")
	setup.Overrides = `{extensions: {basicauth: {htpasswd: {inline: "dana:secret"}}}, service: {extensions: [basicauth]}}`
	s := storeStack{Collector: harness.Start(t, setup), t: t}
	status, _, _ := askURL(t, http.MethodGet, s.ExplorerURL+"/api/v1/backup")
	assert.Equal(t, http.StatusUnauthorized, status)
	s.ExplorerURL = strings.Replace(s.ExplorerURL, "://", "://dana:secret@", 1)
	s.post(postedCalls(8, func(i int) string {
		return fmt.Sprintf(`"session_id":"shared","identify_actor_given_id":%q`, []string{"zqxann", "ben"}[min(i/3, 1)])
	}))
	s.awaitCalls(8)

	status, _, _ = askURL(t, http.MethodPost, s.ExplorerURL+"/users/zqxann/erase", "X-Forwarded-For: 192.0.2.7")
	require.Equal(t, http.StatusOK, status)
	assert.Equal(t, 5, s.number("overview?user=ben", "calls"))
	// The collector's log keeps only ten equal messages in a row.
	const erasures = 15
	for range erasures - 1 {
		status, _, _ = askURL(t, http.MethodDelete, s.ExplorerURL+"/api/v1/users/zqxann")
		require.Equal(t, http.StatusOK, status)
	}
	require.NoError(t, s.Stop())
	lines := regexp.MustCompile(`Erasure \d+ removed.*`).FindAllString(s.Output(), -1)
	require.Len(t, lines, erasures)
	assert.Regexp(t, `"events": 3, "address": "\S+:\d+", "asked_by": "dana", "X-Forwarded-For": \["192.0.2.7"\]`, lines[0])
	assert.Regexp(t, `"events": 0, "address": "\S+:\d+", "asked_by": "dana"`, lines[1])
	assert.NotContains(t, s.Output(), "zqxann")
}
