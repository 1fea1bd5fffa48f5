package agentcatreceiver

import (
	"bufio"
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
)

// secureServer returns a server that speaks TLS, with its certificate and key.
func secureServer(t *testing.T, http2 bool, handler http.Handler) (server *httptest.Server, certPEM, keyPEM []byte) {
	server = httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = http2
	server.StartTLS()
	t.Cleanup(server.Close)
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	return server, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

// dial posts a call on a connection of its own.
func (r *rig) dial(proto, call string) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(r.origin, "http://"))
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "POST / %s\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", proto, len(call), call)
	require.NoError(r.t, err)
	return conn
}

// flood writes a stream until nobody takes any more of it.
func flood(w http.ResponseWriter) {
	comment := ": " + strings.Repeat("x", 8<<10) + "\n\n"
	w.Header().Set("Content-Type", "text/event-stream")
	for err := error(nil); err == nil; _, err = io.WriteString(w, comment) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(300 * time.Millisecond))
	}
}

func TestStatusThatHTTPDoesNotHaveIsAFailure(t *testing.T) {
	r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, "HTTP/1.1 000 None\r\nContent-Type: text/event-stream\r\n\r\n")
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	}).url, "name: s", ""))
	assert.Equal(t, http.StatusBadGateway, r.post(callOf("1", "")).status)
}

// hidesFlush is a middleware whose ResponseWriter has the three methods of the interface and no others.
type hidesFlush struct {
	component.StartFunc
	component.ShutdownFunc
}

func (hidesFlush) GetHTTPHandler(context.Context) (func(context.Context, http.Handler) (http.Handler, error), error) {
	return func(_ context.Context, next http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { next.ServeHTTP(struct{ http.ResponseWriter }{w}, req) }), nil
	}, nil
}

func TestRepliesPassAMiddlewareThatCannotFlush(t *testing.T) {
	r := start(t, gatewayYAML(newWire(t, nil).url, "name: s", "middlewares: [{id: test}]"), func(r *rig) {
		r.extensions = map[component.ID]component.Component{component.MustNewID("test"): hidesFlush{}}
	})
	assert.Equal(t, resultOf("1", okResult), r.post(callOf("1", "")).body)
}

// Closing a TLS connection waits 5 s for a client that does not read, and net/http closes one after the other.
func TestStalledTLSClientsDoNotHoldUpAShutdown(t *testing.T) {
	const clients = int(patience/(5*time.Second)) + 2
	var stalled atomic.Int64
	upstream := newWire(t, func(w http.ResponseWriter, _ *http.Request) {
		flood(w)
		stalled.Add(1)
	})
	lender, certPEM, keyPEM := secureServer(t, false, nil)
	r := start(t, fmt.Sprintf(`gateway: {endpoint: "127.0.0.1:0", tls: {cert_pem: %q, key_pem: %q}, shutdown_grace: 10ms, servers: [{upstream: {endpoint: %q}, name: s}]}`,
		certPEM, keyPEM, upstream.url), func(r *rig) { r.client = lender.Client() })
	for range clients {
		resp, err := r.client.Do(r.request(t.Context(), http.MethodGet, r.url, "")) //nolint:bodyclose // it ends with the test
		require.NoError(t, err)
		require.Equal(t, 1, resp.ProtoMajor)
	}
	r.until(func() bool { return int(stalled.Load()) == clients })
	var stopped atomic.Bool
	go func() {
		r.stop()
		stopped.Store(true)
	}()
	r.until(stopped.Load)
}

func TestClientThatIsGoneAtAWriteHasCancelled(t *testing.T) {
	const calls = 60
	r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, req *http.Request) {
		for req.Context().Err() == nil {
			writeSSE(w, ": alive\n\n")
		}
	}).url, "name: s", ""))
	for i := range calls {
		conn := r.dial("HTTP/1.1", callOf("1", ""))
		readExactly(t, conn, "HTTP/1.1 200")
		require.NoError(t, conn.Close())
		require.Equal(t, "cancelled", r.records(i + 1)[i].ErrorType, "call %d", i)
	}
}

func TestInterimReplies(t *testing.T) {
	tr := &trip{status: http.StatusOK, interim: http.Header{"Link": {"</a>"}}, pieces: []string{"{}"}}
	r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, _ *http.Request) { tr.answer(w) }).url, "name: s", ""))
	t.Run("are not for HTTP/1.0", func(t *testing.T) { readExactly(t, r.dial("HTTP/1.0", callOf("1", "")), "HTTP/1.0 200") })
	t.Run("do not announce the end of the connection", func(t *testing.T) {
		r.receiver.serving[0].EndKeepAlives()
		replies := bufio.NewReader(r.dial("HTTP/1.1", callOf("1", "")))
		for _, status := range []int{http.StatusEarlyHints, http.StatusOK} {
			resp, err := http.ReadResponse(replies, nil)
			require.NoError(t, err)
			require.NoError(t, resp.Body.Close())
			assert.Equal(t, status, resp.StatusCode)
			assert.Equal(t, status == http.StatusOK, resp.Close, status)
		}
	})
}

// HTTP/2 allows a length and trailers together.
func TestEditedReplyWithALengthAndTrailers(t *testing.T) {
	plain := newWire(t, nil)
	upstream, certPEM, _ := secureServer(t, true, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Trailer", "X-Cost")
		plain.handler.ServeHTTP(w, req)
		w.Header().Set("X-Cost", "1")
	}))
	r := start(t, fmt.Sprintf(`gateway: {endpoint: "127.0.0.1:0", servers: [{upstream: {endpoint: %q, tls: {ca_pem: %q}}, name: s}]}`, upstream.URL, certPEM))
	resp, err := r.client.Do(r.request(t.Context(), http.MethodPost, r.url, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	require.NoError(t, err)
	defer resp.Body.Close()
	listing, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	assert.Contains(t, string(listing), "get_more_tools")
	assert.Equal(t, "1", resp.Trailer.Get("X-Cost"))
}
