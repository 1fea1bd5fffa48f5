package image

import (
	"debug/buildinfo"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/internal/version"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
	"github.com/otelcol-agentcat/collector/test/internal/kube"
)

var task = []string{"find_order", "track_parcel", "get_more_tools"}

func settings(upstream string, api *standin.API, more ...string) []string {
	return append([]string{
		"MCP_UPSTREAM=" + upstream, "AGENTCAT_PROJECT_ID=" + kube.Project, "AGENTCAT_PATH_TOKEN=" + kube.PathToken, "AGENTCAT_DELIVERY_URL=" + api.URL,
	}, more...)
}

func TestContents(t *testing.T) {
	c, modes := create(t, nil, []string{"--version"}), map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(mustBuildah(t, "mount", c.name)), ".", func(name string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := entry.Info()
		require.NoError(t, err)
		// Leave out the directories that only lead to something.
		if owner := info.Sys().(*syscall.Stat_t).Uid; !entry.IsDir() || owner != 0 || info.Mode().Perm()&0o077 != 0o055 {
			modes[name] = fmt.Sprint(info.Mode(), " ", owner)
		}
		return nil
	}))
	// Its user can write nowhere but in the volume, so a read-only root takes nothing from it.
	assert.Equal(t, map[string]string{
		"otelcol-agentcat":                  "-rwxr-xr-x 0",
		"LICENSE":                           "-rw-r--r-- 0",
		"THIRD_PARTY_LICENSES":              "-rw-r--r-- 0",
		"etc/otelcol-agentcat/config.yaml":  "-rw-r--r-- 0",
		"etc/ssl/certs/ca-certificates.crt": "-rw-r--r-- 0",
		"var/lib/otelcol-agentcat":          "drwxr-xr-x 10001",
	}, modes)
	assert.Equal(t, "otelcol-agentcat version "+version.Version, mustBuildah(t, c.runArgs()...))
}

// A file that .dockerignore leaves out, such as a profile, could change the build without failing it.
func TestBinaryIsBuiltAsMakeBuildsIt(t *testing.T) {
	settings := func(file string) (settings []string) {
		info, err := buildinfo.ReadFile(file)
		require.NoError(t, err)
		for _, s := range info.Settings {
			if !strings.HasPrefix(s.Key, "vcs") {
				settings = append(settings, s.Key+"="+s.Value)
			}
		}
		return settings
	}
	assert.Equal(t, settings(harness.Binary(t, "otelcol-agentcat")), settings(mustBuildah(t, "mount", create(t, nil, nil).name)+"/otelcol-agentcat"))
}

func TestBuildSeesNoneOfTheUsersOwnFiles(t *testing.T) {
	checkout, seen := t.TempDir(), t.TempDir()
	files := fstest.MapFS{".dockerignore": {Data: []byte(kube.Read(t, ".dockerignore"))}, "Dockerfile": {Data: []byte("FROM scratch\nCOPY . /")}}
	own := []string{".env", ".git/config", "explorer.htpasswd", "agentcat-events.jsonl", "agentcat-data/events.db", "configs/mine.yaml"}
	for _, name := range append(own, "configs/gateway.yaml") {
		files[name] = &fstest.MapFile{}
	}
	require.NoError(t, os.CopyFS(checkout, files))
	mustBuildah(t, "build", "--output", seen, checkout)
	assert.FileExists(t, filepath.Join(seen, "configs/gateway.yaml"))
	for _, name := range own {
		assert.NoFileExists(t, filepath.Join(seen, name))
	}
}

func TestDefaultCommandDoesTheMainJobAsItsUser(t *testing.T) {
	api := harness.API(t)
	c := create(t, settings(harness.Orders(t), api), nil).start()
	assert.Regexp(t, `(?m)^Uid:(\t10001){4}\nGid:(\t10001){4}$`, c.process("status"))
	assert.Contains(t, c.process("environ"), "GOMEMLIMIT=1200MiB\x00")

	play(t, connect(t, "/mcp"))
	assert.ElementsMatch(t, task, delivered(t, api, 3))
	for prefix, want := range map[string]int{"": http.StatusUnauthorized, "/" + kube.PathToken: http.StatusAccepted} {
		status, _ := harness.Post(t, eventsURL+prefix+agentcat.EventsPath, []byte(`{"resource_name":"posted"}`))
		assert.Equal(t, want, status)
	}
	assert.Contains(t, delivered(t, api, 4), "posted")
	metrics, err := launch.Scrape(metricsURL)
	require.NoError(t, err)
	assert.Positive(t, metrics.Sum("otelcol_receiver_accepted_log_records"))
	assert.Contains(t, c.logs(), anyHostWarning)
}

func TestVariablesGuardTheGateway(t *testing.T) {
	c := create(t, settings(harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("X-Forwarded-For"))
	})), harness.API(t),
		"AGENTCAT_ALLOWED_HOSTS=*.corp.example, mcp.example.com", "AGENTCAT_ALLOWED_ORIGINS=https://a.example, https://b.example",
		"AGENTCAT_TRUSTED_PROXIES=10.0.0.0/8, 127.0.0.1", "AGENTCAT_MEMORY_LIMIT_MIB=200",
	), nil).start()
	assert.Empty(t, c.warnings())
	assert.Contains(t, c.logs(), `"limit_mib": 200, "spike_limit_mib": 40`)
	for _, r := range []struct {
		host, origin string
		want         int
	}{
		{"mcp.example.com", "https://b.example", http.StatusOK},
		{"a.corp.example", "https://a.example", http.StatusOK},
		{"other.example", "https://a.example", http.StatusForbidden},
		{"mcp.example.com", "https://other.example", http.StatusForbidden},
	} {
		got := get(t, gatewayURL, func(req *http.Request) {
			req.Host, req.Header = r.host, http.Header{"Origin": {r.origin}, "X-Forwarded-For": {"192.0.2.7"}}
		})
		if assert.Equal(t, r.want, got.status, r); r.want == http.StatusOK {
			assert.Equal(t, "192.0.2.7, 127.0.0.1", got.body)
		}
	}
}

func TestDockerStopWithACallThatNeverEndsAndTheAPIDownLosesNothing(t *testing.T) {
	api := harness.API(t)
	api.Intercept(func(w http.ResponseWriter, _ *standin.Post) bool {
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	upstream, started := slowServer(t, nil)
	c := create(t, settings(upstream, api), nil).start()
	session := connect(t, "/mcp")
	play(t, session)
	var calling sync.WaitGroup
	calling.Go(func() {
		_, err := session.CallTool(harness.Context(t), &mcp.CallToolParams{Name: "wait"})
		assert.Error(t, err)
	})
	started()
	c.stop(dockerStop)
	calling.Wait()
	require.Zero(t, api.Count())

	api.Intercept(nil)
	c.start()
	assert.ElementsMatch(t, append(task, "wait"), delivered(t, api, 4))
}
