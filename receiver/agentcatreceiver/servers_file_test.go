package agentcatreceiver

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/otelcol-agentcat/collector/internal/listening"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/metadata"
)

func init() { serversFileInterval = 5 * time.Millisecond }

// configMap is a file as the kubelet mounts it: a link into ..data, which is a link that each update replaces.
type configMap struct {
	t    *testing.T
	path string
}

func newConfigMap(t *testing.T, content string) configMap {
	m := configMap{t, filepath.Join(t.TempDir(), "servers.yaml")}
	m.update(content)
	require.NoError(t, os.Symlink("..data/servers.yaml", m.path))
	return m
}

func (m configMap) update(content string) {
	dir := filepath.Dir(m.path)
	version, err := os.MkdirTemp(dir, "..version")
	require.NoError(m.t, err)
	require.NoError(m.t, os.WriteFile(filepath.Join(version, "servers.yaml"), []byte(content), 0o600))
	require.NoError(m.t, os.Symlink(filepath.Base(version), filepath.Join(dir, "..data_tmp")))
	require.NoError(m.t, os.Rename(filepath.Join(dir, "..data_tmp"), filepath.Join(dir, "..data")))
}

func (m configMap) yaml() string {
	return fmt.Sprintf(`gateway: {endpoint: "localhost:0", servers_file: %q}`, m.path)
}

func entry(upstream, keys string) string {
	return fmt.Sprintf("- {upstream: {endpoint: '%s'}, %s}\n", upstream, keys)
}

// afterLog does something, and waits for one more line with that text.
func (r *rig) afterLog(text string, do func()) {
	r.t.Helper()
	before := r.logs.FilterMessageSnippet(text).Len()
	do()
	r.until(func() bool { return r.logs.FilterMessageSnippet(text).Len() > before })
}

func (r *rig) swap(m configMap, content string) {
	r.t.Helper()
	r.afterLog("has the new servers", func() { m.update(content) })
}

func (r *rig) fileInvalid() int64 {
	m, err := r.telemetry.GetMetric("otelcol_receiver_agentcat_servers_file_invalid")
	require.NoError(r.t, err)
	return m.Data.(metricdata.Gauge[int64]).DataPoints[0].Value
}

func TestServersFileSwapsOnlyWhatChanged(t *testing.T) {
	upstream, finish, tick := heldWire(t)
	orders := entry(upstream.url, "path: /orders")
	m := newConfigMap(t, orders)
	r := start(t, m.yaml())
	stream := r.open(http.MethodGet, "")
	r.post(callOf("1", ourArguments))
	require.Contains(t, r.post(listing, "X-Tenant", "other").body, `"get_more_tools_orders"`)

	r.swap(m, entry(upstream.url, "path: /docs")+orders)
	assert.Contains(t, r.do(http.MethodPost, r.origin+"/docs", listing).body, `"get_more_tools_docs"`)
	assert.Contains(t, r.exporter.addresses.All(), listening.Address{Kind: listening.Gateway, URL: r.origin + "/docs", Upstream: upstream.url})
	open := r.hold(r.origin + "/docs")

	r.swap(m, orders)
	assert.Equal(t, http.StatusNotFound, r.do(http.MethodPost, r.origin+"/docs", listing).status)
	close(finish)
	assert.Contains(t, readToEnd(t, open), okResult, "a removed server finishes its calls")
	listings := r.count("tool_listings", "")
	r.post(callOf("1", ourArguments))
	assert.Equal(t, listings, r.count("tool_listings", ""), "the catalogue is kept")
	assert.Contains(t, r.post(listing).body, `"get_more_tools_orders"`)
	tick <- struct{}{}
	readExactly(t, stream, ": open\n: tick\n")
	r.records(3)

	r.swap(m, "[]")
	assert.Empty(t, readToEnd(t, stream))
}

func TestNoCallFailsWhileServersChange(t *testing.T) {
	upstream := newWire(t, nil)
	m := newConfigMap(t, entry(upstream.url, ""))
	r := start(t, m.yaml())
	done := make(chan struct{})
	var clients sync.WaitGroup
	var calls [4]int
	for i := range calls {
		clients.Go(func() {
			for {
				select {
				case <-done:
					return
				case <-time.After(time.Millisecond):
				}
				assert.Equal(t, resultOf("1", okResult), r.post(callOf("1", ourArguments)).body)
				calls[i]++
			}
		})
	}
	for version := range 20 {
		r.swap(m, entry(upstream.url, fmt.Sprint("name: v", version)))
	}
	close(done)
	clients.Wait()
	r.records(calls[0] + calls[1] + calls[2] + calls[3])
}

func TestServersFileWithAMistakeChangesNothing(t *testing.T) {
	upstream := newWire(t, nil)
	good, added := entry(upstream.url, "path: /orders"), entry(upstream.url, "path: /docs")
	m := newConfigMap(t, good)
	yaml := fmt.Sprintf(`gateway: {endpoint: "localhost:0", servers_file: %q, servers: [{upstream: {endpoint: "%s/own"}}]}`, m.path, upstream.url)
	r := start(t, yaml)
	unchanged := func(r *rig) {
		assert.Equal(t, http.StatusOK, r.do(http.MethodPost, r.origin+"/orders", listing).status)
		assert.Equal(t, http.StatusNotFound, r.do(http.MethodPost, r.origin+"/docs", listing).status)
		assert.Equal(t, int64(1), r.fileInvalid())
	}
	for content, want := range map[string]string{
		"":                                       "must be a list",
		"# hunter2":                              "must be a list",
		"upstream: hunter2":                      "must be a list",
		added + "- {a: hunter2":                  "line",
		good + "---\n" + added:                   "several YAML documents",
		added + added:                            "entries 0 and 1",
		added + "- no_such_key: a":               "no_such_key",
		added + "-":                              "upstream::endpoint",
		strings.Repeat("#", 5<<20):               "larger than 4 MiB",
		added + entry("a:3000?key=hunter2", ""):  "servers::1: upstream::endpoint",
		added + entry("http://a", "mode: watch"): "use inject, strip or observe",
		added + entry("http://a", "path: /own"):  "the gateway's own servers",
		added + entry("http://a", "identify: {user_id: 'auth:subject'}"):   "needs an authenticator",
		added + "- upstream: {endpoint: 'https://a', tls: {ca_file: /no}}": "servers::1: failed to load TLS",
	} {
		r.afterLog("keeps the servers", func() { m.update(content) })
		refusals := r.logs.FilterMessageSnippet("keeps the servers").All()
		assert.Contains(t, refusals[len(refusals)-1].ContextMap()["error"], want)
		unchanged(r)
	}
	assert.NotContains(t, r.logged(), "hunter2")

	// One reason why the file cannot be read does not hide the next.
	r.afterLog("keeps the servers", func() { m.update("#") })
	r.afterLog("keeps the servers", func() { m.update(strings.Repeat("#", 5<<20)) })
	r.afterLog("keeps the servers", func() { require.NoError(t, os.Remove(filepath.Join(filepath.Dir(m.path), "..data"))) })
	r.stopForReload()
	r = start(t, yaml)
	unchanged(r)
	r.swap(m, good+added)
	assert.Equal(t, http.StatusOK, r.do(http.MethodPost, r.origin+"/docs", listing).status)
	assert.Zero(t, r.fileInvalid())
}

func TestServersFileAsPeopleSaveIt(t *testing.T) {
	upstream := newWire(t, nil)
	t.Setenv("TEST_UPSTREAM", upstream.url)
	t.Setenv("TEST_KEY", "007")
	const list = "# Ours\n- upstream:\n    endpoint: ${env:TEST_UPSTREAM}\n    headers: {X-Key: \"${TEST_KEY}\"}\n  name: Zürich\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(list)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, content := range []string{list, bom + list, strings.ReplaceAll(list, "\n", "\r\n"), string(wide), "---\nservers:\n" + list} {
		r := start(t, newConfigMap(t, content).yaml())
		r.post(callOf("1", ""))
		assert.Equal(t, []string{"Zürich", "007"}, []string{r.records(1)[0].ServerName, upstream.last().Header.Get("X-Key")})
	}
}

func TestServersFileAtTheStart(t *testing.T) {
	m := newConfigMap(t, entry("http://a", "mode: watch"))
	_, err := loadConfig(m.yaml())
	require.ErrorContains(t, err, "gateway::servers_file")

	require.NoError(t, os.Remove(m.path))
	cfg, err := loadConfig(m.yaml())
	require.NoError(t, err, "it may be mounted only where the collector runs")
	receiver, err := NewFactory().CreateLogs(t.Context(), receivertest.NewNopSettings(metadata.Type), cfg, consumertest.NewNop())
	require.NoError(t, err)
	require.ErrorIs(t, receiver.Start(t.Context(), componenttest.NewNopHost()), os.ErrNotExist)
	require.NoError(t, receiver.Shutdown(t.Context()))
}
