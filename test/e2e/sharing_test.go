package e2e

import (
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const (
	// sharedURL is never looked up: a teammate's requests go straight to the test's proxy.
	sharedURL = "https://tools.example.com/explorer/"
	// sharedUsers has dana, whose password is sharedPassword, hashed with bcrypt at its lowest cost.
	sharedUsers    = "dana:$2y$04$vqgbXfaO7OReX5cVULgoCOzkJdAr7O5N2xEV.1WHf.HkiARpD14vG\n"
	sharedPassword = "correct horse"
)

// teammate reaches the explorer through a reverse proxy.
type teammate struct {
	t        *testing.T
	proxy    *httptest.Server
	password string
}

func (m teammate) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Host, req.URL.Host = req.URL.Host, m.proxy.Listener.Addr().String()
	if m.password != "" {
		req.SetBasicAuth("dana", m.password)
	}
	return m.proxy.Client().Transport.RoundTrip(req)
}

// do follows redirects, and returns the last response. Headers are names and values in turn.
func (m teammate) do(method, address string, headers ...string) (status int, header http.Header, body string) {
	m.t.Helper()
	req, err := http.NewRequestWithContext(m.t.Context(), method, address, http.NoBody)
	require.NoError(m.t, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := (&http.Client{Transport: m}).Do(req)
	require.NoError(m.t, err)
	defer resp.Body.Close()
	content, err := io.ReadAll(resp.Body)
	require.NoError(m.t, err)
	return resp.StatusCode, resp.Header, string(content)
}

func (m teammate) status(method, path string, headers ...string) int {
	m.t.Helper()
	status, _, _ := m.do(method, sharedURL+path, headers...)
	return status
}

// share runs the manual's configuration behind a proxy with a path prefix, with one failed call in it.
func share(t *testing.T, overrides string) teammate {
	_, block, found := strings.Cut(manual(t)["docs/sharing.md"], "```yaml\n# Sharing")
	require.True(t, found)
	block, _, _ = strings.Cut(block, "```")
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "explorer.htpasswd"), []byte(sharedUsers), 0o600))
	collector := harness.Start(t, harness.Setup{File: "configs/local.yaml", YAML: "#" + block, Overrides: overrides, Dir: dir})
	harness.Post(t, collector.EventsURL+agentcat.EventsPath, []byte(`{"id":"evt_1","session_id":"ses_1","event_type":"mcp:tools/call",
		"server_name":"acme/orders","resource_name":"find order?","identify_actor_given_id":"team/7","is_error":true,"error":{"message":"no such order"}}`))

	explorer, err := url.Parse(collector.ExplorerURL)
	require.NoError(t, err)
	proxy := httptest.NewTLSServer(http.StripPrefix("/explorer", harness.ReadFirst(httputil.NewSingleHostReverseProxy(explorer))))
	t.Cleanup(proxy.Close)
	dana := teammate{t, proxy, sharedPassword}
	harness.Until(t, "the explorer has the call", func() bool { return dana.status(http.MethodGet, "api/v1/events/evt_1") == http.StatusOK })
	return dana
}

func TestSharedExplorerAsksForThePasswordEverywhere(t *testing.T) {
	t.Parallel()
	dana := share(t, "")
	for _, password := range []string{"", "wrong"} {
		for _, route := range []string{"GET ", "GET events/evt_1", "GET api/v1/overview", "GET api/v1/export", "POST mcp", "DELETE api/v1/users/team%2F7"} {
			method, path, _ := strings.Cut(route, " ")
			status, header, body := teammate{t, dana.proxy, password}.do(method, sharedURL+path)
			assert.Equal(t, http.StatusUnauthorized, status, route)
			assert.Regexp(t, `^Basic realm=`, header.Get("WWW-Authenticate"), "without it a browser does not ask")
			assert.NotContains(t, body, "order")
		}
	}
	assert.Equal(t, http.StatusForbidden, dana.status(http.MethodDelete, "api/v1/users/team%2F7"), "the manual sets read_only")

	session := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: sharedURL + "mcp", HTTPClient: &http.Client{Transport: dana}}, "")
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "search_events", Arguments: map[string]string{"outcome": "error"}})
	require.NoError(t, err)
	assert.Contains(t, orders.Text(result), `"message":"no such order"`)
}

var pageLinks = regexp.MustCompile(`\s(?:href|src|action)="([^"#]+)`)

func TestEveryLinkOfASharedExplorerStaysUnderItsPrefix(t *testing.T) {
	t.Parallel()
	dana := share(t, "exporters::agentcat_explorer::read_only: false")
	queue, seen := []string{sharedURL}, map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		status, header, body := dana.do(http.MethodGet, queue[0])
		require.Equal(t, http.StatusOK, status, queue[0])
		if !strings.HasPrefix(header.Get("Content-Type"), "text/html") {
			continue
		}
		base, err := url.Parse(queue[0])
		require.NoError(t, err)
		for _, match := range pageLinks.FindAllStringSubmatch(body, -1) {
			link, err := base.Parse(html.UnescapeString(match[1]))
			require.NoError(t, err)
			if link.Scheme == "data" {
				continue
			}
			require.True(t, strings.HasPrefix(link.String(), sharedURL), "%s links to %s", base, link)
			// Filters and sorts would make the walk endless.
			if path := strings.TrimPrefix(link.EscapedPath(), "/explorer/"); !seen[path] {
				seen[path], queue = true, append(queue, link.String())
			}
		}
	}
	for _, path := range []string{"tools/-/find%20order%3F", "sessions/ses_1", "events/evt_1", "users/-/erase", "assets/explorer.css", "api/v1/export"} {
		assert.Contains(t, seen, path)
	}
}

func TestAnotherSiteCannotEraseWithATeammatesPassword(t *testing.T) {
	t.Parallel()
	dana := share(t, "exporters::agentcat_explorer::read_only: false")
	const own, other = "https://tools.example.com", "https://blog.example.com"
	for _, headers := range [][]string{{"Origin", other}, {"Origin", "null"}, {"Origin", other, "Sec-Fetch-Site", "same-site"}} {
		assert.Equal(t, http.StatusForbidden, dana.status(http.MethodPost, "users/team%2F7/erase", headers...), headers)
		assert.Equal(t, http.StatusForbidden, dana.status(http.MethodDelete, "api/v1/users/team%2F7", headers...), headers)
		assert.Equal(t, http.StatusForbidden, dana.status(http.MethodPost, "mcp", headers...), headers)
	}
	require.Equal(t, http.StatusOK, dana.status(http.MethodGet, "api/v1/events/evt_1"))

	assert.Equal(t, http.StatusOK, dana.status(http.MethodPost, "users/team%2F7/erase", "Origin", own), "the redirect stays under the prefix")
	assert.Equal(t, http.StatusNotFound, dana.status(http.MethodGet, "api/v1/events/evt_1"))
}
