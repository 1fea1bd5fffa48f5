package agentcatreceiver

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/config/confignet"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/listener"
)

// The end-to-end tests send the real SIGHUP. These take its steps one by one.

// stopForReload is the Shutdown of a reload. The next start takes over.
func (r *rig) stopForReload() {
	r.receiver.reloading = true
	var addresses []confignet.AddrConfig
	if events := r.receiver.cfg.Events.Get(); events != nil {
		addresses = append(addresses, events.ServerConfig.NetAddr)
	}
	if gateway := r.receiver.cfg.Gateway.Get(); gateway != nil {
		addresses = append(addresses, gateway.ServerConfig.NetAddr)
	}
	listener.Reserve(addresses)
	r.stop()
}

func freeAddress(t *testing.T) string {
	address, err := launch.FreeAddress()
	require.NoError(t, err)
	return address
}

func listens(address string) bool {
	conn, err := net.Dial("tcp", strings.TrimPrefix(address, "http://"))
	return err == nil && conn.Close() == nil
}

// heldWire answers a call with X-Hold only once finish is closed, and keeps a GET open with a comment for each tick.
func heldWire(t *testing.T) (upstream *wire, finish, tick chan struct{}) {
	finish, tick = make(chan struct{}), make(chan struct{})
	return newWire(t, func(w http.ResponseWriter, req *http.Request) {
		switch {
		case req.Method == http.MethodGet:
			for writeSSE(w, ": open\n"); ; {
				select {
				case <-tick:
					writeSSE(w, ": tick\n")
				case <-req.Context().Done():
					return
				}
			}
		case req.Header.Get("X-Hold") != "":
			writeSSE(w, ": open\n")
			select {
			case <-finish:
				writeSSE(w, "data: "+resultOf("1", okResult)+"\n\n")
			case <-req.Context().Done():
			}
		default:
			writeJSON(w, resultOf("1", okResult))
		}
	}), finish, tick
}

// hold starts a call that heldWire does not answer yet.
func (r *rig) hold(url string) io.Reader {
	resp, err := r.client.Do(r.request(r.t.Context(), http.MethodPost, url, callOf("1", ourArguments), "X-Hold", "1"))
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = resp.Body.Close() })
	readExactly(r.t, resp.Body, ": open\n")
	return resp.Body
}

func readToEnd(t *testing.T, stream io.Reader) string {
	t.Helper()
	text, err := io.ReadAll(stream)
	require.NoError(t, err)
	return string(text)
}

func TestReloadKeepsCallsStreamsAndCatalogue(t *testing.T) {
	upstream, finish, tick := heldWire(t)
	yaml := fmt.Sprintf(`gateway: {endpoint: "localhost:0", servers: [{upstream: {endpoint: %q, headers: {a: "1", b: "2", c: "3"}}, name: orders, event_tags: {env: "value:prod"}}]}`, upstream.url)
	old := start(t, yaml)
	stream, open := old.open(http.MethodGet, ""), old.hold(old.url)
	old.post(callOf("1", ourArguments))
	old.records(1)

	old.stopForReload()
	assert.Equal(t, resultOf("1", okResult), old.post(callOf("1", ourArguments)).body, "between the two configurations")

	next := start(t, yaml)
	require.Equal(t, old.url, next.url)
	assert.Equal(t, 2, next.count("open_streams", ""))
	var reused bool
	trace := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { reused = info.Reused }})
	resp, err := old.client.Do(old.request(trace, http.MethodPost, old.url, callOf("1", ourArguments)))
	require.NoError(t, err)
	assert.Equal(t, resultOf("1", okResult), readToEnd(t, resp.Body))
	require.NoError(t, resp.Body.Close())
	assert.True(t, reused && resp.Close, "an idle connection is kept, and ends after its next reply")

	tick <- struct{}{}
	readExactly(t, stream, ": open\n: tick\n")
	close(finish)
	assert.Contains(t, readToEnd(t, open), okResult)
	for _, e := range next.records(3) {
		assert.False(t, e.Failed())
	}
	assert.Zero(t, next.count("tool_listings", ""))
	next.stop()
	assert.Empty(t, readToEnd(t, stream), "the shutdown reaches the connections of the old configuration")
}

func TestReloadAppliesTheNewConfiguration(t *testing.T) {
	upstream, finish, _ := heldWire(t)
	old := start(t, gatewayYAML(upstream.url, "name: before", ""))
	stream, open := old.open(http.MethodGet, ""), old.hold(old.url)
	old.post(listing)
	old.stopForReload()
	next := start(t, gatewayYAML(upstream.url, "name: after", "auth: {authenticator: test}"), withAuthenticator)

	assert.Equal(t, http.StatusUnauthorized, old.post(listing).status, "also on a connection that was open")
	assert.Equal(t, ": open\n", readToEnd(t, stream), "a stream of a changed server ends cleanly")
	next.post(callOf("1", ""), "Authorization", "Bearer ann")
	close(finish)
	assert.Contains(t, readToEnd(t, open), okResult)
	got := next.records(2)
	assert.Equal(t, []string{"before", "after"}, []string{got[0].ServerName, got[1].ServerName})
}

func TestCallsPastTheBufferDuringAReloadAreCounted(t *testing.T) {
	yaml := gatewayYAML(newWire(t, nil).url, "send_server_info: false", "event_buffer_size: 20000")
	old := start(t, yaml)
	old.stopForReload()
	for range 30 {
		require.Equal(t, resultOf("1", okResult), old.post(callOf("1", ourArguments)).body)
	}
	next := start(t, yaml)
	next.stop()
	dropped := next.count("dropped_events", "buffer_full")
	assert.Greater(t, dropped, 15)
	assert.Equal(t, []int{30, 30}, []int{dropped + next.sink.LogRecordCount(), next.count("calls", "")})
}

func TestPostDuringAReloadWaitsForThePipeline(t *testing.T) {
	entered, leave := make(chan struct{}), make(chan struct{})
	old := start(t, `events: {endpoint: "localhost:0"}`, into(func(context.Context, plog.Logs) error {
		close(entered)
		<-leave
		return nil
	}))
	statuses := make(chan int)
	post := func() { statuses <- old.do(http.MethodPost, old.url+agentcat.EventsPath, `{"project_id":"p"}`).status }
	go post()
	<-entered
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		old.stopForReload()
	}()
	quiet := func(why string) {
		select {
		case <-stopped:
			require.Fail(t, why)
		case <-statuses:
			require.Fail(t, why)
		case <-time.After(100 * time.Millisecond):
		}
	}
	quiet("the pipeline must not be shut down under a post")
	close(leave)
	assert.Equal(t, http.StatusAccepted, <-statuses)
	<-stopped
	stopped = nil

	go post()
	quiet("202 means kept")
	next := start(t, `events: {endpoint: "localhost:0"}`)
	assert.Equal(t, http.StatusAccepted, <-statuses)
	next.records(1)
}

func TestReloadMovesAndRemovesListeners(t *testing.T) {
	upstream, finish, _ := heldWire(t)
	a, b := freeAddress(t), freeAddress(t)
	yaml := func(events, gateway string) string {
		return fmt.Sprintf(`{events: {endpoint: %q}, gateway: {endpoint: %q, servers: [{upstream: {endpoint: %q}}]}}`, events, gateway, upstream.url)
	}
	first := start(t, yaml(a, b))
	open := first.hold("http://" + b)
	first.stopForReload()

	swapped := start(t, yaml(b, a))
	assert.Equal(t, resultOf("1", okResult), swapped.do(http.MethodPost, "http://"+a, callOf("1", ourArguments)).body)
	assert.Equal(t, http.StatusAccepted, swapped.do(http.MethodPost, "http://"+b+agentcat.EventsPath, "{}").status)
	swapped.records(2)
	swapped.stopForReload()

	last := start(t, fmt.Sprintf(`events: {endpoint: %q}`, b))
	assert.False(t, listens(a))
	close(finish)
	assert.Contains(t, readToEnd(t, open), okResult)
	assert.False(t, last.records(1)[0].Failed())
}

func TestWithoutTheConverterAReloadClosesThePortAndKeepsOpenCalls(t *testing.T) {
	upstream, finish, _ := heldWire(t)
	yaml := fmt.Sprintf(`gateway: {endpoint: %q, servers: [{upstream: {endpoint: %q}}]}`, freeAddress(t), upstream.url)
	old := start(t, yaml)
	open := old.hold(old.url)
	listener.Reserve(nil)
	old.receiver.reloading = true
	old.stop()
	assert.False(t, listens(old.origin))
	next := start(t, yaml)
	assert.True(t, listens(old.origin))
	close(finish)
	assert.Contains(t, readToEnd(t, open), okResult)
	assert.False(t, next.records(1)[0].Failed())
}

func TestListenerThatNobodyClaimsIsClosed(t *testing.T) {
	r := start(t, gatewayYAML(newWire(t, nil).url, "", ""))
	r.stopForReload()
	r.post(callOf("1", ""))
	s, claimed := listener.Claim[*gatewayService](r.receiver.set.ID, confignet.AddrConfig{})
	require.True(t, claimed)
	s.http.Keep(r.receiver.set.ID, s, time.Millisecond)
	r.until(func() bool { return r.logs.FilterMessageSnippet("events of its last calls are dropped").Len() == 1 })
	assert.False(t, listens(r.origin))
}

func TestReloadOverTLSAndHTTP2(t *testing.T) {
	// The certificate and a client that trusts it are borrowed from a test server.
	lender := httptest.NewUnstartedServer(nil)
	lender.EnableHTTP2 = true
	lender.StartTLS()
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	upstream, finish, _ := heldWire(t)
	yaml := func(keys string) string {
		return fmt.Sprintf(`gateway: {endpoint: "127.0.0.1:0", tls: {cert_pem: %q, key_pem: %q, %s}, servers: [{upstream: {endpoint: %q}}]}`,
			pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), keys, upstream.url)
	}
	old := start(t, yaml("max_version: '1.2'"), func(r *rig) { r.client = lender.Client() })
	version := func() uint16 {
		resp, err := old.client.Do(old.request(t.Context(), http.MethodPost, old.url, listing))
		require.NoError(t, err)
		defer resp.Body.Close()
		require.Equal(t, 2, resp.ProtoMajor)
		require.Contains(t, readToEnd(t, resp.Body), "get_more_tools")
		return resp.TLS.Version
	}
	open := old.hold(old.url)
	require.EqualValues(t, tls.VersionTLS12, version())
	old.stopForReload()
	start(t, yaml("min_version: '1.3'"))

	assert.EqualValues(t, tls.VersionTLS12, version(), "the open connection")
	old.until(func() bool { return version() == tls.VersionTLS13 })
	close(finish)
	assert.Contains(t, readToEnd(t, open), okResult)
}
