package e2e

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// storeStack is a collector that exports to both the explorer and AgentCat.
type storeStack struct {
	*harness.Collector
	t   *testing.T
	api *standin.API
}

// storeSetup takes further keys of the explorer, in flow style.
func storeSetup(t *testing.T, api *standin.API, dir, keys string) harness.Setup {
	return harness.Setup{Dir: dir, YAML: fmt.Sprintf(`
receivers:
  agentcat:
    project_id: proj_test
    events: {endpoint: "localhost:0"}
    gateway: {endpoint: "localhost:0", servers: [{upstream: {endpoint: %q}}]}
processors: {agentcat_redact: }
exporters:
  agentcat: {endpoint: %q}
  agentcat_explorer: {endpoint: "localhost:0", %s}
service:
  pipelines:
    logs: {receivers: [agentcat], processors: [agentcat_redact], exporters: [agentcat_explorer, agentcat]}`, harness.Orders(t), api.URL, keys)}
}

func startStoreStack(t *testing.T, dir, keys string) storeStack {
	api := harness.API(t)
	return storeStack{harness.Start(t, storeSetup(t, api, dir, keys)), t, api}
}

// startStoreOnly leaves AgentCat out, for tests with many events.
func startStoreOnly(t *testing.T, dir string) storeStack {
	setup := storeSetup(t, harness.API(t), dir, "")
	setup.Overrides = "service::pipelines::logs::exporters: [agentcat_explorer]"
	return storeStack{Collector: harness.Start(t, setup), t: t}
}

// askURL sends a request with no body. Each header is a name, ": " and a value.
func askURL(t *testing.T, method, url string, headers ...string) (int, http.Header, []byte) {
	t.Helper()
	req, err := http.NewRequestWithContext(harness.Context(t), method, url, nil)
	require.NoError(t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if req.Header.Set(name, value); name == "Host" {
			req.Host = value
		}
	}
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return resp.StatusCode, resp.Header, body
}

func (s storeStack) get(route string) []byte {
	s.t.Helper()
	status, _, body := askURL(s.t, http.MethodGet, s.ExplorerURL+"/api/v1/"+route)
	require.Equal(s.t, http.StatusOK, status, "%s: %s", route, body)
	return body
}

func (s storeStack) number(route, member string) int {
	s.t.Helper()
	n, err := strconv.Atoi(string(rawjson.Get(s.get(route), member)))
	require.NoError(s.t, err)
	return n
}

func (s storeStack) awaitCalls(n int) {
	s.t.Helper()
	harness.Until(s.t, fmt.Sprint("the explorer has ", n, " calls"), func() bool { return s.number("overview", "calls") >= n })
}

func (s storeStack) post(lines []byte) {
	s.t.Helper()
	status, reply := harness.Post(s.t, s.EventsURL+agentcat.EventsPath, lines)
	require.Equal(s.t, http.StatusAccepted, status, reply)
}

// play does the example task through the gateway: two calls, of which one fails, and a report.
func (s storeStack) play() {
	s.t.Helper()
	steps, err := orders.Play(harness.Context(s.t), harness.Connect(s.t, &mcp.StreamableClientTransport{Endpoint: strings.TrimSuffix(s.GatewayURL, "/") + "/mcp"}, ""))
	require.NoError(s.t, err)
	require.Len(s.t, steps, 3)
}

// postedCalls returns n calls as JSON Lines. Members gives those of each that differ from the usual.
func postedCalls(n int, members func(i int) string) (lines []byte) {
	for i := range n {
		lines = fmt.Appendf(lines, `{"id":%q,"event_type":"mcp:tools/call","timestamp":%q,"server_name":"orders","resource_name":"find","duration":5,%s}`+"\n",
			agentcat.NewID(agentcat.PrefixEvent), time.Now().Format(time.RFC3339Nano), members(i))
	}
	return lines
}

func storeBytes(t *testing.T, dir string) (all []byte) {
	files, err := filepath.Glob(filepath.Join(dir, "agentcat-data", "*"))
	require.NoError(t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		all = append(all, content...)
	}
	return all
}

func TestExplorerKeepsRedactedCallsAndExportsThemToAnother(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := startStoreStack(t, dir, "")
	s.play()
	harness.Until(t, "the report is stored", func() bool { return len(rawjson.Objects(rawjson.Get(s.get("missing"), "items"))) == 1 })
	s.awaitCalls(2)
	assert.Equal(t, []int{2, 1, 1}, []int{s.number("overview", "calls"), s.number("overview", "errors"), s.number("overview", "sessions")})
	harness.Until(t, "the listing's cost is known", func() bool {
		listings := rawjson.Objects(rawjson.Get(s.get("tools"), "listings"))
		return len(listings) == 1 && string(listings[0].Get("tracking_tokens")) != "0"
	})
	assert.Contains(t, string(s.get("redactions")), `"kind":"email"`)
	export := s.get("export?format=jsonl&type=mcp:tools/call")
	for _, secret := range []string{orders.Email, orders.Password, orders.CarrierKey} {
		assert.NotContains(t, string(export), secret)
		assert.False(t, bytes.Contains(storeBytes(t, dir), []byte(secret)))
	}

	other := startStoreStack(t, t.TempDir(), "")
	other.post(export)
	other.post(export)
	harness.Until(t, "both posts are stored", func() bool {
		return other.Metric("otelcol_exporter_agentcat_delivered_events", `exporter="agentcat_explorer"`) == 6
	})
	assert.Equal(t, string(export), string(other.get("export")))
	assert.Equal(t, string(s.get("overview")), string(other.get("overview")))
}

func TestExplorerErasesAUserFromItsFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := startStoreOnly(t, dir)
	// Enough to seal a segment.
	s.post(postedCalls(8400, func(i int) string {
		who := []string{"zqxdana", "other", "third"}[i/10%3]
		return fmt.Sprintf(`"session_id":"%s-%d","identify_actor_given_id":%[1]q,"user_intent":"About %[1]s","is_error":true,"error":{"message":"no %[1]s"}`, who, i/10)
	}))
	s.awaitCalls(8400)
	require.True(t, bytes.Contains(storeBytes(t, dir), []byte("zqxdana")))

	erase := s.ExplorerURL + "/api/v1/users/zqxdana"
	for _, header := range []string{"Origin: https://evil.example", "Sec-Fetch-Site: cross-site", "Host: evil.example"} {
		status, _, _ := askURL(t, http.MethodDelete, erase, header)
		assert.Equal(t, http.StatusForbidden, status, header)
	}
	_, _, reply := askURL(t, http.MethodDelete, erase)
	assert.JSONEq(t, `{"deleted":2800}`, string(reply))
	assert.False(t, bytes.Contains(storeBytes(t, dir), []byte("zqxdana")))
	assert.NotContains(t, s.Output(), "zqxdana")
	assert.Equal(t, []int{5600, 2, 0}, []int{s.number("overview", "calls"), s.number("overview", "users"), s.number("overview?q=zqxdana", "calls")})

	s.play()
	s.awaitCalls(5602)
	require.NoError(t, s.Stop())
	readOnly := startStoreStack(t, dir, "read_only: true")
	status, _, _ := askURL(t, http.MethodDelete, readOnly.ExplorerURL+"/api/v1/users/other")
	assert.Equal(t, http.StatusForbidden, status)
	assert.Equal(t, 5602, readOnly.number("overview", "calls"))
}

func TestExplorerAgreesWithItselfAfterKill(t *testing.T) {
	t.Parallel()
	dir, kept := t.TempDir(), 0
	for round := range 3 {
		s := startStoreOnly(t, dir)
		calls, failures, sessions := 0, 0, map[string]bool{}
		for line := range bytes.Lines(s.get("export")) {
			calls, sessions[string(rawjson.Get(line, "session_id"))] = calls+1, true
			if string(rawjson.Get(line, "is_error")) == "true" {
				failures++
			}
		}
		require.GreaterOrEqual(t, calls, kept, "what was shown once is still there")
		require.Equal(t, []int{calls, failures, len(sessions), calls},
			[]int{s.number("overview", "calls"), s.number("overview", "errors"), s.number("overview", "sessions"), s.number("overview?q=parcel", "calls")})
		if round == 2 {
			return
		}
		s.post(postedCalls(9000, func(i int) string {
			return fmt.Sprintf(`"session_id":"s%d-%d","is_error":%t,"user_intent":"parcel","parameters":{"arguments":{"n":%d}}`, round, i/9, i%7 == 0, i%4)
		}))
		// The kill comes while the rest is being written, and in the second round about when a segment is sealed.
		kept = calls + 4000
		s.awaitCalls(kept)
		s.Kill()
	}
}

// checkOnlyTheExplorerSuffers makes calls through a collector whose store is broken.
func (s storeStack) checkOnlyTheExplorerSuffers(message string, eventsBefore int) {
	s.t.Helper()
	s.play()
	harness.Events(s.t, s.api, eventsBefore+3)
	harness.Until(s.t, "the drops are counted", func() bool {
		return s.Metric("otelcol_exporter_agentcat_dropped_events", `exporter="agentcat_explorer"`, `reason="store_failed"`) >= 3
	})
	assert.Zero(s.t, s.Metric("otelcol_exporter_agentcat_dropped_events", `exporter="agentcat"`))
	harness.Until(s.t, "the log says what is wrong", func() bool { return strings.Contains(s.Output(), message) })
	harness.Until(s.t, "the page says what is wrong", func() bool {
		_, _, page := askURL(s.t, http.MethodGet, s.ExplorerURL+"/")
		return bytes.Contains(page, []byte(message))
	})
}

func TestExplorerOnADirectoryInUse(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first, second := startStoreStack(t, dir, ""), startStoreStack(t, dir, "")
	second.checkOnlyTheExplorerSuffers("is in use by another collector", 0)
	first.play()
	first.awaitCalls(2)

	first.Kill()
	harness.Until(t, "the second takes over", func() bool { return second.number("status", "events") > 0 })
	second.play()
	second.awaitCalls(4)
}

func TestExplorerWithADamagedFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := startStoreStack(t, dir, "")
	s.play()
	require.NoError(t, s.Stop())
	file := filepath.Join(dir, "agentcat-data", "explorer.db")
	require.NoError(t, os.Truncate(file, 40_000))
	damaged, err := os.ReadFile(file)
	require.NoError(t, err)

	s = startStoreStack(t, dir, "")
	s.checkOnlyTheExplorerSuffers("explorer.db is damaged", 0)
	require.NoError(t, s.Stop())
	after, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(damaged, after), "the file is left for whoever wants to rescue it")
}

func TestExplorerOnAFullDisk(t *testing.T) {
	t.Parallel()
	api, dir := harness.API(t), t.TempDir()
	setup := storeSetup(t, api, dir, "")
	s := storeStack{harness.Start(t, setup), t, api}
	s.post(postedCalls(10, func(int) string { return `"session_id":"s"` }))
	s.awaitCalls(10)
	require.NoError(t, s.Stop())

	// No file may grow past 64 KiB, which leaves the log no room for one write.
	command := setup.Command(t)
	command.Binary, command.Args = "bash", append([]string{"-c", `ulimit -f 64 && exec "$0" "$@"`, command.Binary}, command.Args...)
	s.Collector = harness.StartCommand(t, command)
	s.checkOnlyTheExplorerSuffers("free some room", 10)
	assert.Equal(t, 10, s.number("overview", "calls"), "what it has can still be read")
	s.Kill()

	s.Collector = harness.Start(t, setup)
	s.play()
	s.awaitCalls(12)
}

func TestExplorerWithAwkwardData(t *testing.T) {
	t.Parallel()
	s := startStoreOnly(t, t.TempDir())
	s.post(postedCalls(10_000, func(i int) string {
		return fmt.Sprintf(`"session_id":"long","parameters":{"arguments":{"n":%d}}`, i%5000)
	}))
	s.post(postedCalls(5000, func(i int) string { return fmt.Sprintf(`"resource_name":"tool_%d"`, i) }))
	text := strings.Repeat("long words ", 2900)
	s.post(postedCalls(1, func(int) string {
		return fmt.Sprintf(`"id":"large","parameters":{"arguments":{"a":%q,"b":%[1]q,"c":%[1]q}}`, text)
	}))
	s.post(postedCalls(1, func(int) string {
		return fmt.Sprintf(`"timestamp":%q`, time.Now().AddDate(1, 0, 0).Format(time.RFC3339))
	}))
	s.awaitCalls(15_002)

	assert.Equal(t, []int{10_000, 5001, 1, 15_002}, []int{
		s.number("sessions/long", "total"), s.number("tools", "total"), s.number("overview", "sessions"), s.number("overview?to="+time.Now().UTC().Add(time.Minute).Format(time.RFC3339), "calls"),
	})
	assert.Greater(t, len(s.get("events/large")), 90_000)
	for path := range strings.FieldsSeq("/ /tools /tools/orders/find /sessions /sessions/long /events /events/large /errors /missing /clients /users /releases /redactions") {
		status, _, page := askURL(t, http.MethodGet, s.ExplorerURL+path)
		assert.Equal(t, http.StatusOK, status, path)
		assert.Less(t, len(page), 1<<20, path)
	}
}

func TestExplorerSharedBehindBasicAuthAndAPathPrefix(t *testing.T) {
	t.Parallel()
	setup := storeSetup(t, harness.API(t), t.TempDir(), "auth: {authenticator: basicauth/team}")
	setup.Overrides = `{extensions: {basicauth/team: {htpasswd: {inline: "dana:open sesame"}}}, service: {extensions: [basicauth/team]}}`
	s := storeStack{Collector: harness.Start(t, setup), t: t}
	s.post(postedCalls(1, func(int) string { return `"identify_actor_given_id":"a/b"` }))
	target, err := url.Parse(s.ExplorerURL)
	require.NoError(t, err)
	proxy := harness.Serve(t, http.StripPrefix("/team/explorer", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.SetXForwarded()
	}}))
	as := func(password string) string {
		return strings.Replace(proxy, "://", "://dana:"+url.PathEscape(password)+"@", 1) + "/team/explorer"
	}

	for _, base := range []string{proxy + "/team/explorer", as("wrong")} {
		for _, path := range []string{"/", "/api/v1/export", "/mcp"} {
			status, header, _ := askURL(t, http.MethodGet, base+path)
			assert.Equal(t, http.StatusUnauthorized, status, path)
			assert.Contains(t, header.Get("WWW-Authenticate"), "Basic realm=", path)
		}
	}
	s.ExplorerURL = as("open sesame")
	s.awaitCalls(1)
	status, header, page := askURL(t, http.MethodGet, s.ExplorerURL+"/tools/orders/find")
	assert.Equal(t, http.StatusOK, status)
	assert.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'")
	assert.NotRegexp(t, `(href|src|action)="/`, string(page), "a link from the root would leave the prefix")

	// A browser sends the password with another site's request too.
	status, _, _ = askURL(t, http.MethodDelete, s.ExplorerURL+"/api/v1/users/a%2Fb", "Origin: http://evil.example")
	assert.Equal(t, http.StatusForbidden, status)
	_, _, reply := askURL(t, http.MethodDelete, s.ExplorerURL+"/api/v1/users/a%2Fb", "Origin: "+proxy)
	assert.JSONEq(t, `{"deleted":1}`, string(reply))
}

func TestExplorerBeyondLoopbackNeedsAuth(t *testing.T) {
	t.Parallel()
	setup := storeSetup(t, harness.API(t), t.TempDir(), "")
	setup.Overrides = `exporters::agentcat_explorer::endpoint: "0.0.0.0:4332"`
	output, err := setup.Command(t, "validate").Exec().CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "set auth, or set allow_unauthenticated")
}

// unzipped returns a new directory with the files of a fixture.
func unzipped(t *testing.T, name string) string {
	fixture, err := zip.OpenReader(filepath.Join("testdata", name))
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, errors.Join(os.CopyFS(dir, fixture), fixture.Close()))
	return dir
}

// Every release must open the stores of those before it, so the fixture is never made anew.
//
// Release 0.2.0 wrote it under configs/local.yaml. It was sent 8,400 calls, one of them dated 2200, and erased a user.
// Then it was sent a description and test/testdata/sdk-events, made export.jsonl, and was killed. So the store has a
// sealed segment, a tail, bundles, single bodies, and a log that is not folded into the file.
func TestExplorerOpensTheStoreOfRelease020Whole(t *testing.T) {
	t.Parallel()
	dir := unzipped(t, "explorer-store-0.2.0.zip")
	setup := storeSetup(t, harness.API(t), dir, "retention: 0")
	s := storeStack{Collector: harness.Start(t, setup), t: t}
	harness.Until(t, "the call of 2200 is dated by its arrival", func() bool { return s.number("overview?from=2100-01-01T00:00:00Z", "calls") == 0 })

	want := slices.Sorted(strings.Lines(string(readFile(t, filepath.Join(dir, "export.jsonl")))))
	got := slices.Sorted(strings.Lines(string(s.get("export"))))
	require.Len(t, got, len(want))
	for i := range want {
		require.Equal(t, want[i], got[i])
	}
	assert.Equal(t, []int{8222, 823, 84}, []int{s.number("overview", "calls"), s.number("overview", "errors"), s.number("overview?q=overdue", "calls")})
	assert.Contains(t, string(s.get("tools/depot/archive")), `"listed":true`)
	s.post(postedCalls(1, func(int) string { return `"session_id":"new"` }))
	s.awaitCalls(8223)
}

// Release 0.2.0 wrote this queue under configs/clickhouse.yaml, with the database down. It was sent a description and
// 61 calls, the last dated 2200, and was killed while some entries were in flight. Any store will do to take them.
func TestExplorerDeliversTheQueueOfRelease020(t *testing.T) {
	t.Parallel()
	setup := storeSetup(t, harness.API(t), unzipped(t, "explorer-queue-0.2.0.zip"), "retention: 0, sending_queue: {storage: file_storage}")
	setup.Overrides = "{extensions: {file_storage: {directory: agentcat-queue}}, service: {extensions: [file_storage]}}"
	s := storeStack{Collector: harness.Start(t, setup), t: t}
	harness.Until(t, "all is stored", func() bool { return s.Metric("otelcol_exporter_agentcat_delivered_events") == 62 })
	assert.Equal(t, 61, s.number("overview?to=2100-01-01T00:00:00Z", "calls"))
	assert.Contains(t, string(s.get("tools/depot/archive")), `"listed":true`)
}
