package agentcatexplorerexporter

import (
	"archive/zip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/testkit/awkward"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

var secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte("a key that only this test has"))

// attempt is a request that a receiver has verified, and has yet to answer.
type attempt struct {
	id, body string
	answer   chan int

	Type, Text string
	Data       struct{ ID, Tool, URL string }
}

// receive serves an address until stop is called.
func receive(t *testing.T, address string, attempts chan<- attempt) (stop func()) {
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		a := attempt{id: r.Header.Get("webhook-id"), body: string(body), answer: make(chan int, 1)}
		assert.NoError(t, verifier.Verify(body, r.Header))
		assert.NoError(t, json.Unmarshal(body, &a))
		attempts <- a
		select {
		case status := <-a.answer:
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		case <-r.Context().Done():
		}
	})}
	go func() { _ = server.Serve(listener) }()
	stop = func() { _ = server.Close() }
	t.Cleanup(stop)
	return stop
}

func next(t *testing.T, attempts <-chan attempt) attempt {
	t.Helper()
	select {
	case a := <-attempts:
		return a
	case <-time.After(harness.Patience):
		require.FailNow(t, "no message came")
		return attempt{}
	}
}

func (r *running) ships(tool, version string, failures, calls int) {
	var entries []*storage.Entry
	for i := range calls {
		call := awkward.Call(fmt.Sprint("evt_", tool, version, i), time.Now(), "", "shop", tool, `{"order":"in the arguments"}`)
		if call.ServerVersion = version; i < failures {
			awkward.Fail(call, "Ask <!channel> at evil.example")
		}
		entries = append(entries, storage.NewEntry(call))
	}
	require.NoError(r.t, r.store.Write(r.t.Context(), entries))
}

func (r *running) put(id, body string, header ...string) int {
	req, err := http.NewRequest(http.MethodPut, r.url()+"/api/v1/findings/"+id+"/status", strings.NewReader(body))
	require.NoError(r.t, err)
	if len(header) > 0 {
		req.Header.Set(header[0], header[1])
	}
	resp, err := r.client.Do(req)
	require.NoError(r.t, err)
	require.NoError(r.t, resp.Body.Close())
	return resp.StatusCode
}

func (r *running) findings() map[string]triage.Finding {
	list, err := explorer.New(r.store, explorer.Options{}).FindingsWith(r.t.Context(), query.Filter{}, triage.AnyStatus, query.Page{})
	require.NoError(r.t, err)
	byTool := map[string]triage.Finding{}
	for _, f := range list.Items {
		byTool[f.Tool] = f
	}
	return byTool
}

func TestAMessageOutlastsAReceiverThatFailsHangsAndRestarts(t *testing.T) {
	t.Parallel()
	directory, address, attempts := t.TempDir(), harness.FreeAddress(t), make(chan attempt, 100)
	yaml := fmt.Sprintf(`notify: {interval: 20ms, link_base: "https://x.example/p/",
  webhooks: [{endpoint: "http://%s/T0KEN", secret: %s, timeout: 1s}]}`,
		address, secret)
	r := start(t, directory, yaml)
	r.ships("get", "1.0", 10, 20)
	harness.Until(t, "the log says that nobody listens", func() bool { return r.logs.FilterMessageSnippet("webhook").Len() > 0 })
	assert.NotContains(t, fmt.Sprint(r.logs.All()), "T0KEN")

	stop := receive(t, address, attempts)
	first := next(t, attempts)
	assert.Equal(t, "finding.opened", first.Type)
	assert.Equal(t, "https://x.example/p/findings/"+r.findings()["get"].ID, first.Data.URL)
	assert.NotRegexp(t, `<!channel>|evil\.example`, first.Text)
	assert.NotContains(t, first.body, "in the arguments")
	first.answer <- http.StatusInternalServerError
	again := func() attempt {
		a := next(t, attempts)
		require.Equal(t, []string{first.id, first.body}, []string{a.id, a.body})
		return a
	}
	again().answer <- http.StatusFound
	again() // It hangs until the timeout.
	again()
	stop()
	r.stop()

	receive(t, address, attempts)
	r = start(t, directory, strings.Replace(yaml, "timeout: 1s", "timeout: 1m", 1))
	again().answer <- http.StatusNoContent
	r.ships("get", "1.1", 0, 40)
	fixed := next(t, attempts)
	for fixed.id == first.id {
		// The first collector may have left an attempt that nobody read.
		fixed.answer <- http.StatusNoContent
		fixed = next(t, attempts)
	}
	assert.Equal(t, []string{"finding.fixed", first.Data.ID}, []string{fixed.Type, fixed.Data.ID})
}

func TestAStatusIsGuardedAndLogged(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	r := start(t, directory, "{}")
	r.ships("get", "1.0", 10, 20)
	id := r.findings()["get"].ID
	assert.Equal(t, http.StatusForbidden, r.put(id, `{"status":"ignored"}`, "Origin", "http://other.example"))
	assert.Equal(t, http.StatusBadRequest, r.put(id, `{"status":"fixed"}`))
	assert.Equal(t, http.StatusBadRequest, r.put(id, `status=ignored`))
	assert.Equal(t, http.StatusNotFound, r.put("fnd_0", `{"status":"ignored"}`))
	assert.Equal(t, http.StatusOK, r.put(id, `{"status":"resolved"}`, "X-Forwarded-User", "dana"))
	logged := r.logs.FilterMessageSnippet("set a finding's status").All()
	require.Len(t, logged, 1)
	assert.Subset(t, logged[0].ContextMap(), map[string]any{"finding": id, "status": "resolved", "X-Forwarded-User": []any{"dana"}})
	r.stop()

	r = start(t, directory, "read_only: true")
	assert.Equal(t, http.StatusForbidden, r.put(id, `{"status":"open"}`))
	assert.Equal(t, findings.Resolved, r.findings()["get"].Status)
}

// The fixture is a store in which the tool "mended" was fixed in 1.1 and has since lost that version's calls, people
// have marked two others, and the message about "waiting" could not be delivered. Never rewrite it.
func TestStoredStatesOpenWhole(t *testing.T) {
	t.Parallel()
	archive, err := zip.OpenReader("testdata/finding-states-0.3.0.zip")
	require.NoError(t, err)
	defer func() { assert.NoError(t, archive.Close()) }()
	directory, address, attempts := t.TempDir(), harness.FreeAddress(t), make(chan attempt, 100)
	require.NoError(t, os.CopyFS(directory, archive))
	receive(t, address, attempts)
	// A ledger belongs to an address, so the receiver is reached as that address's proxy.
	r := start(t, directory, fmt.Sprintf(`{retention: 0, notify: {webhooks: [{endpoint: "http://localhost:1/hook",
  proxy_url: "http://%s", secret: %s}]}}`,
		address, secret))
	statuses := map[string]findings.Status{}
	for tool, f := range r.findings() {
		statuses[tool] = f.Status
	}
	assert.Equal(t, map[string]findings.Status{"mended": "fixed", "resolved": "resolved", "ignored": "ignored", "waiting": "open"}, statuses)
	a := next(t, attempts)
	assert.Equal(t, []string{"finding.opened", "waiting", "msg_8a7c0316d41e6e0addfd767b"}, []string{a.Type, a.Data.Tool, a.id})
}
