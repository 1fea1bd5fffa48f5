//go:build unix

package inline

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"net/textproto"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	patience = 30 * time.Second
	ok       = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
)

// server answers each request with the bytes that a test chooses.
type server struct {
	url *url.URL
	// opened and open count its connections.
	opened, open atomic.Int64
	// request is the last one, as it was written.
	request atomic.Pointer[string]
}

// serve calls answer for each request, and closes the connection if that returns false.
func serve(t *testing.T, answer func(net.Conn) (keep bool)) *server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &server{url: &url.URL{Scheme: "http", Host: listener.Addr().String(), Path: "/mcp"}}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.opened.Add(1)
			s.open.Add(1)
			running.Go(func() {
				defer s.open.Add(-1)
				defer func() { _ = conn.Close() }()
				defer context.AfterFunc(t.Context(), func() { _ = conn.Close() })()
				for r := bufio.NewReader(conn); s.read(r) && answer(conn); { //nolint:revive // the condition does the work
				}
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return s
}

func (s *server) read(r *bufio.Reader) bool {
	req, err := http.ReadRequest(r)
	if err != nil {
		return false
	}
	text, err := httputil.DumpRequest(req, true)
	s.request.Store(new(string(text)))
	return err == nil
}

func always(reply string, keep bool) func(net.Conn) bool {
	return func(conn net.Conn) bool {
		_, _ = io.WriteString(conn, reply)
		return keep
	}
}

func (s *server) waitForOpen(t *testing.T, n int64) {
	t.Helper()
	require.Eventually(t, func() bool { return s.open.Load() == n }, patience, time.Millisecond)
}

func newBase(t *testing.T) *http.Transport {
	base := &http.Transport{DialContext: new(net.Dialer).DialContext, MaxResponseHeaderBytes: 64 << 10}
	t.Cleanup(base.CloseIdleConnections)
	return base
}

func (s *server) post(ctx context.Context, body string) *http.Request {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.url.String(), strings.NewReader(body))
	req.Header.Set("Accept-Encoding", "identity")
	return req
}

// outcome is all that a caller and the server can tell of a round trip.
type outcome struct {
	request         string
	interim         []int
	status          int
	length          int64
	header, trailer http.Header
	body            string
	failed, broke   bool
}

func (s *server) roundTrip(t *testing.T, transport http.RoundTripper, body string) (o outcome) {
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(status int, _ textproto.MIMEHeader) error {
		o.interim = append(o.interim, status)
		return nil
	}})
	resp, err := transport.RoundTrip(s.post(ctx, body))
	if o.request, o.failed = *s.request.Load(), err != nil; o.failed {
		return o
	}
	defer resp.Body.Close()
	read, err := io.ReadAll(resp.Body)
	o.status, o.length, o.header, o.trailer, o.body, o.broke = resp.StatusCode, resp.ContentLength, resp.Header, resp.Trailer, string(read), err != nil
	return o
}

// randomReply returns a response in any framing, good or bad, and whether the server keeps the connection after it.
func randomReply(rng *rand.Rand) (reply string, keep bool) {
	body := strings.Repeat("x", []int{0, 1, 4000, 5000, 100_000}[rng.IntN(5)])
	sized := fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body)
	chunks := fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n1\r\ny\r\n%x\r\nz%s\r\n0\r\n", len(body)+1, body)
	interim := []string{"", "", "HTTP/1.1 100 Continue\r\n\r\n", "HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"}[rng.IntN(4)]
	const start = "HTTP/1.1 200 OK\r\nX-A: 1\r\nx-a: 2\r\n"
	kept := []string{
		start + sized, start + chunks + "\r\n", start + "Trailer: X-T\r\n" + chunks + "X-T: 1\r\n\r\n", "HTTP/1.1 204 No Content\r\n\r\n",
		"HTTP/1.1 500 Oops\r\n" + sized, "HTTP/1.0 200 OK\r\nConnection: keep-alive\r\n" + sized, start + "Content-Encoding: gzip\r\n" + sized,
	}
	ended := []string{
		start + "Connection: close\r\n" + sized, "HTTP/1.0 200 OK\r\n" + sized, start + "\r\n" + body,
		"", "nonsense\r\n\r\n", start, start + "X-Long: " + strings.Repeat("x", 200_000) + "\r\n" + sized,
		start + "Content-Length: 100001\r\n\r\n" + body, start + chunks[:len(chunks)-3], start + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nxx",
	}
	if rng.IntN(3) > 0 {
		return interim + kept[rng.IntN(len(kept))], true
	}
	return interim + ended[rng.IntN(len(ended))], false
}

func TestRoundTripsMatchThoseOfNetHTTP(t *testing.T) {
	var answer atomic.Value
	s := serve(t, func(conn net.Conn) bool { return answer.Load().(func(net.Conn) bool)(conn) })
	ours, plain := New(newBase(t), s.url), newBase(t)
	defer ours.CloseIdleConnections()
	rng, wasKept := rand.New(rand.NewPCG(1, 1)), false
	for i := range 300 {
		reply, keep := randomReply(rng)
		answer.Store(always(reply, keep))
		request, before := strings.Repeat("r", 1+rng.IntN(maxBody)), s.opened.Load()
		got := s.roundTrip(t, ours, request)
		require.Equal(t, wasKept, s.opened.Load() == before, "reply %d came on a connection that was kept", i)
		require.Equal(t, s.roundTrip(t, plain, request), got, "reply %d: %.200q", i, reply)
		wasKept = keep
		require.Equal(t, keep, len(ours.idle.conns) == 1)
	}
}

func TestConnectionThatCannotBeTrustedIsNotUsedAgain(t *testing.T) {
	for name, afterwards := range map[string]func(net.Conn){
		"closed":     func(conn net.Conn) { _ = conn.Close() },
		"timed out":  func(conn net.Conn) { _, _ = io.WriteString(conn, "HTTP/1.1 408 Request Timeout\r\n\r\n") },
		"more bytes": nil,
	} {
		t.Run(name, func(t *testing.T) {
			conns := make(chan net.Conn, 2)
			s := serve(t, func(conn net.Conn) bool {
				conns <- conn
				if afterwards == nil {
					return always(ok+"HTTP/1.1 403 Forbidden\r\n\r\n", true)(conn)
				}
				return always(ok, true)(conn)
			})
			transport := New(newBase(t), s.url)
			defer transport.CloseIdleConnections()
			require.Equal(t, "ok", s.roundTrip(t, transport, "1").body)
			if afterwards != nil {
				afterwards(<-conns)
				waitUntilReadable(t, transport.idle.conns[0])
			}
			assert.Equal(t, "ok", s.roundTrip(t, transport, "2").body)
			assert.EqualValues(t, 2, s.opened.Load())
		})
	}
}

// waitUntilReadable takes nothing from the socket.
func waitUntilReadable(t *testing.T, c *conn) {
	require.NoError(t, c.probe.socket.Read(func(fd uintptr) bool {
		_, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		return !errors.Is(err, syscall.EAGAIN)
	}))
}

func TestServerLearnsThatTheCallerLeft(t *testing.T) {
	const open = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n"
	cause := errors.New("left")

	t.Run("before the headers", func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(t.Context())
		s := serve(t, func(net.Conn) bool { cancel(cause); return true })
		_, err := New(newBase(t), s.url).RoundTrip(s.post(ctx, "1")) //nolint:bodyclose // there is none
		require.ErrorIs(t, err, cause)
		s.waitForOpen(t, 0)
	})
	for name, closes := range map[string]bool{"by its context": false, "by closing the body": true} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			s := serve(t, always(open, true))
			resp, err := New(newBase(t), s.url).RoundTrip(s.post(ctx, "1"))
			require.NoError(t, err)
			want := cause
			if closes {
				want = http.ErrBodyReadAfterClose
				require.NoError(t, resp.Body.Close())
			} else {
				cancel(cause)
			}
			s.waitForOpen(t, 0)
			_, err = io.ReadAll(resp.Body)
			assert.ErrorIs(t, err, want)
		})
	}
}

func TestEndOfAFinishedRequestSparesTheNext(t *testing.T) {
	s := serve(t, always(ok, true))
	transport := New(newBase(t), s.url)
	defer transport.CloseIdleConnections()
	ctx, cancel := context.WithCancel(t.Context())
	first, err := transport.RoundTrip(s.post(ctx, "1"))
	require.NoError(t, err)
	_, err = io.ReadAll(first.Body)
	require.NoError(t, err)
	second, err := transport.RoundTrip(s.post(t.Context(), "2"))
	require.NoError(t, err)
	defer second.Body.Close()

	cancel()
	require.NoError(t, first.Body.Close())
	_, err = io.ReadAll(second.Body)
	require.NoError(t, err)
	assert.Equal(t, "ok", s.roundTrip(t, transport, "3").body)
	assert.EqualValues(t, 1, s.opened.Load())
}

func TestIdleConnectionsAreBounded(t *testing.T) {
	// start returns the ends of that many requests, each of which has a connection until then.
	start := func(t *testing.T, s *server, transport *Transport, n int) (finish func()) {
		var bodies []io.Reader
		for range n {
			resp, err := transport.RoundTrip(s.post(t.Context(), "1")) //nolint:bodyclose // its end releases it
			require.NoError(t, err)
			bodies = append(bodies, resp.Body)
		}
		return func() {
			_, err := io.ReadAll(io.MultiReader(bodies...))
			require.NoError(t, err)
		}
	}
	t.Run("in number, and until they are closed", func(t *testing.T) {
		s, base := serve(t, always(ok, true)), newBase(t)
		base.MaxIdleConnsPerHost = 3
		transport := New(base, s.url)
		start(t, s, transport, 5)()
		s.waitForOpen(t, 3)
		finish := start(t, s, transport, 1)
		transport.CloseIdleConnections()
		s.waitForOpen(t, 1)
		finish()
		s.waitForOpen(t, 0)
	})
	t.Run("in time", func(t *testing.T) {
		s, base := serve(t, always(ok, true)), newBase(t)
		base.IdleConnTimeout = 20 * time.Millisecond
		transport := New(base, s.url)
		first, second := start(t, s, transport, 1), start(t, s, transport, 1)
		first()
		time.Sleep(base.IdleConnTimeout / 2)
		second()
		s.waitForOpen(t, 0)
	})
}

func TestWhatNeedsMoreIsLeftToNetHTTP(t *testing.T) {
	endpoint := &url.URL{Scheme: "http", Host: "localhost:3000"}
	takes := func(change func(*http.Transport, *http.Request)) bool {
		base, req := newBase(t), (&server{url: endpoint}).post(t.Context(), "1")
		change(base, req)
		return New(base, endpoint).takes(req)
	}
	require.True(t, takes(func(*http.Transport, *http.Request) {}))
	for name, change := range map[string]func(*http.Transport, *http.Request){
		"a proxy":                func(base *http.Transport, _ *http.Request) { base.Proxy = http.ProxyURL(endpoint) },
		"no keep-alives":         func(base *http.Transport, _ *http.Request) { base.DisableKeepAlives = true },
		"a limit of connections": func(base *http.Transport, _ *http.Request) { base.MaxConnsPerHost = 8 },
		"TLS":                    func(_ *http.Transport, r *http.Request) { r.URL.Scheme = "https" },
		"another host":           func(_ *http.Transport, r *http.Request) { r.URL.Host = "localhost:3001" },
		"a GET":                  func(_ *http.Transport, r *http.Request) { r.Method = http.MethodGet },
		"a large body":           func(_ *http.Transport, r *http.Request) { r.ContentLength = maxBody + 1 },
		"an unknown length":      func(_ *http.Transport, r *http.Request) { r.ContentLength = -1 },
		"an upgrade":             func(_ *http.Transport, r *http.Request) { r.Header.Set("Upgrade", "websocket") },
		"a bad header":           func(_ *http.Transport, r *http.Request) { r.Header.Set("X-Key", "k\n") },
		"no Accept-Encoding":     func(_ *http.Transport, r *http.Request) { r.Header.Del("Accept-Encoding") },
	} {
		assert.False(t, takes(change), name)
	}
}
