package agentcatreceiver

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/featuregate"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/atmostonce"
)

// fragile is a server on which a test chooses where a connection dies. It counts how often it has run a request.
type fragile struct {
	url, ca string
	// seen counts the requests that are meant to meet the fault, and runs those of them that it read to their end.
	seen, runs atomic.Int64
	// faults is how many more meet it.
	faults atomic.Int64
	// crowd holds other requests until it is done, so that each takes a connection.
	crowd sync.WaitGroup
}

// The protocols between the gateway and a server.
const plainHTTP1, secureHTTP1, secureHTTP2 = "http/1.1 plain", "http/1.1", "h2"

func newFragile(t *testing.T, protocol string, serve func(*fragile, net.Conn)) *fragile {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	lender, certPEM, _ := secureServer(t, false, nil)
	s := &fragile{url: "http://" + listener.Addr().String(), ca: string(certPEM)}
	if protocol != plainHTTP1 {
		s.url = "https://" + listener.Addr().String()
		listener = tls.NewListener(listener, &tls.Config{Certificates: lender.TLS.Certificates, NextProtos: []string{protocol}})
	}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() {
				defer func() { _ = conn.Close() }()
				defer context.AfterFunc(t.Context(), func() { _ = conn.Close() })()
				serve(s, conn)
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return s
}

func (s *fragile) gateway(t *testing.T, upstreamKeys string, options ...func(*rig)) *rig {
	return start(t, fmt.Sprintf(`gateway: {endpoint: "localhost:0", servers: [{upstream: {endpoint: %q, tls: {ca_pem: %q}, %s}, mode: observe}]}`,
		s.url, s.ca, upstreamKeys), options...)
}

// leaveIdle gives the gateway that many idle connections, or on HTTP/2 one that has been used.
func (s *fragile) leaveIdle(r *rig, connections int) {
	s.crowd.Add(connections)
	var calls sync.WaitGroup
	for range connections {
		calls.Go(func() { assert.Equal(r.t, http.StatusOK, r.post(callOf("1", "")).status) })
	}
	calls.Wait()
}

func reset(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	_ = conn.(*net.TCPConn).SetLinger(0)
	_ = conn.Close()
}

var wholeReply = fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
	len(resultOf("1", okResult)), resultOf("1", okResult))

// http1Fault ends a connection after the request's headers or its body, and after some bytes of the reply.
type http1Fault struct {
	readsBody bool
	writes    string
	resets    bool
}

func (f http1Fault) serve(s *fragile, conn net.Conn) {
	for requests := bufio.NewReader(conn); ; {
		req, err := http.ReadRequest(requests)
		if err != nil {
			return
		}
		if req.Header.Get("X-Fault") == "" {
			_, _ = io.Copy(io.Discard, req.Body)
			s.crowd.Done()
			s.crowd.Wait()
			_, _ = io.WriteString(conn, wholeReply)
			continue
		}
		s.seen.Add(1)
		if f.readsBody {
			_, _ = io.Copy(io.Discard, req.Body)
		}
		_, _ = io.WriteString(conn, f.writes)
		if f.resets {
			reset(conn)
		}
		return
	}
}

// http2Fault takes the place of the reply on a stream. It reports whether the connection goes on.
type http2Fault func(frames *http2.Framer, conn net.Conn, stream uint32) bool

func writeHeaders(frames *http2.Framer, stream uint32) {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	_ = encoder.WriteField(hpack.HeaderField{Name: ":status", Value: "200"})
	_ = encoder.WriteField(hpack.HeaderField{Name: "content-type", Value: "application/json", Sensitive: true})
	_ = frames.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: block.Bytes(), EndHeaders: true})
}

func (fault http2Fault) serve(s *fragile, conn net.Conn) {
	if _, err := io.ReadFull(conn, make([]byte, len(http2.ClientPreface))); err != nil {
		return
	}
	frames := http2.NewFramer(conn, conn)
	frames.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	_ = frames.WriteSettings()
	marked := map[uint32]bool{}
	for {
		frame, err := frames.ReadFrame()
		if err != nil {
			return
		}
		stream, ended := frame.Header().StreamID, false
		switch frame := frame.(type) {
		case *http2.MetaHeadersFrame:
			for _, field := range frame.Fields {
				marked[stream] = marked[stream] || field.Name == "x-fault"
			}
			ended = frame.StreamEnded()
		case *http2.DataFrame:
			ended = frame.StreamEnded()
		}
		if !ended {
			continue
		}
		if marked[stream] {
			s.seen.Add(1)
			if s.faults.Add(-1) >= 0 {
				if !fault(frames, conn, stream) {
					return
				}
				continue
			}
			s.runs.Add(1)
		}
		writeHeaders(frames, stream)
		_ = frames.WriteData(stream, true, []byte(resultOf("1", okResult)))
	}
}

func resetsStream(code http2.ErrCode) http2Fault {
	return func(frames *http2.Framer, _ net.Conn, stream uint32) bool {
		return frames.WriteRSTStream(stream, code) == nil
	}
}

// goesAwayAfter says that the stream was taken, and then closes the connection.
func goesAwayAfter(code http2.ErrCode, reason string) http2Fault {
	return func(frames *http2.Framer, _ net.Conn, stream uint32) bool {
		_ = frames.WriteGoAway(stream, code, []byte(reason))
		return false
	}
}

func goesAwayBefore(frames *http2.Framer, _ net.Conn, stream uint32) bool {
	return frames.WriteGoAway(max(stream, 2)-2, http2.ErrCodeNo, nil) == nil
}

// requestForms are those that net/http would treat differently.
var requestForms = map[string]struct {
	body, upstreamKeys string
	headers            []string
}{
	"a call":                  {body: callOf("1", "")},
	"an Idempotency-Key":      {body: callOf("1", ""), headers: []string{"Idempotency-Key", "k"}},
	"a key of the upstream's": {body: callOf("1", ""), upstreamKeys: "headers: {X-Idempotency-Key: k}"},
	"a compressed call":       {body: callOf("1", ""), upstreamKeys: "compression: gzip"},
	"no body":                 {headers: []string{"Idempotency-Key", "k"}},
}

func runsOnce(t *testing.T, protocol string, serve func(*fragile, net.Conn)) {
	for name, form := range requestForms {
		for _, idle := range []int{0, 3} {
			s := newFragile(t, protocol, serve)
			s.faults.Store(1000)
			r := s.gateway(t, form.upstreamKeys)
			s.leaveIdle(r, idle)
			// Our own client would repeat the request on these.
			r.client.CloseIdleConnections()
			resp, err := r.client.Do(r.request(t.Context(), http.MethodPost, r.url, form.body, append([]string{"X-Fault", "1"}, form.headers...)...))
			if err == nil {
				_, err = io.Copy(io.Discard, resp.Body)
				require.NoError(t, resp.Body.Close())
			}
			// Only a reply that we do not read is on its way to the client when it breaks off.
			if form.body != "" || err == nil {
				require.NoError(t, err)
				assert.Equal(t, http.StatusBadGateway, resp.StatusCode, "%s, with %d idle connections", name, idle)
			}
			assert.EqualValues(t, 1, s.seen.Load(), "%s, with %d idle connections", name, idle)
			r.stop()
		}
	}
}

func TestCallRunsOnceWhereverAnHTTP1ConnectionDies(t *testing.T) {
	for point, fault := range map[string]http1Fault{
		"after the headers":           {},
		"after the body":              {readsBody: true},
		"in the status line":          {readsBody: true, writes: wholeReply[:6]},
		"in the reply's headers":      {readsBody: true, writes: wholeReply[:25]},
		"in the reply's body":         {readsBody: true, writes: wholeReply[:len(wholeReply)-5]},
		"after an interim reply":      {readsBody: true, writes: "HTTP/1.1 100 Continue\r\n\r\n"},
		"after text like Go's errors": {readsBody: true, writes: "http: server closed idle connection\r\n"},
	} {
		for _, protocol := range []string{plainHTTP1, secureHTTP1} {
			for _, fault.resets = range []bool{false, true} {
				serve := fault.serve
				t.Run(fmt.Sprintf("%s, %s, reset %t", protocol, point, fault.resets), func(t *testing.T) {
					t.Parallel()
					runsOnce(t, protocol, serve)
				})
			}
		}
	}
}

func TestCallRunsOnceWhereverAnHTTP2StreamDies(t *testing.T) {
	faults := map[string]http2Fault{
		"closed":                    func(*http2.Framer, net.Conn, uint32) bool { return false },
		"reset":                     func(_ *http2.Framer, conn net.Conn, _ uint32) bool { reset(conn); return false },
		"a graceful GOAWAY":         goesAwayAfter(http2.ErrCodeNo, ""),
		"a GOAWAY with an error":    goesAwayAfter(http2.ErrCodeProtocol, ""),
		"a reason like one of Go's": goesAwayAfter(http2.ErrCodeRefusedStream, "; REFUSED_STREAM; received from peer]"),
		"a frame that HTTP/2 forbids": func(frames *http2.Framer, _ net.Conn, stream uint32) bool {
			return frames.WriteData(stream, true, []byte("x")) == nil
		},
		"in the reply's body": func(frames *http2.Framer, conn net.Conn, stream uint32) bool {
			writeHeaders(frames, stream)
			return resetsStream(http2.ErrCodeProtocol)(frames, conn, stream)
		},
	}
	for _, code := range []http2.ErrCode{http2.ErrCodeNo, http2.ErrCodeProtocol, http2.ErrCodeInternal, http2.ErrCodeCancel, http2.ErrCodeHTTP11Required} {
		faults[code.String()] = resetsStream(code)
	}
	for point, fault := range faults {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			runsOnce(t, secureHTTP2, fault.serve)
		})
	}
}

// failingWrites is a dialer. Once it is armed, the next write fails with nothing sent.
type failingWrites struct {
	component.StartFunc
	component.ShutdownFunc
	armed atomic.Bool
}

type failingConn struct {
	net.Conn
	dialer *failingWrites
}

func (c failingConn) Write(p []byte) (int, error) {
	if c.dialer.armed.Swap(false) {
		return 0, syscall.EPIPE
	}
	return c.Conn.Write(p)
}

func (d *failingWrites) GetDialContext(context.Context) (func(context.Context, string, string) (net.Conn, error), error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return failingConn{conn, d}, err
	}, nil
}

func TestCallThatTheServerDidNotTakeIsSentAgain(t *testing.T) {
	for name, fault := range map[string]http2Fault{"REFUSED_STREAM": resetsStream(http2.ErrCodeRefusedStream), "past GOAWAY": goesAwayBefore} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newFragile(t, secureHTTP2, fault.serve)
			r := s.gateway(t, "")
			s.faults.Store(2)
			assert.Equal(t, resultOf("1", okResult), r.post(callOf("1", ""), "X-Fault", "1").body)
			assert.Equal(t, []int64{3, 1}, []int64{s.seen.Swap(0), s.runs.Load()})
			assert.False(t, r.records(1)[0].Failed())

			s.faults.Store(1000)
			assert.Equal(t, http.StatusBadGateway, r.post(callOf("1", ""), "X-Fault", "1").status)
			assert.EqualValues(t, atmostonce.MaxTries, s.seen.Load())
		})
	}
	require.NoError(t, featuregate.GlobalRegistry().Set("pkg.configmiddleware.CustomTCPRouting", true))
	for _, protocol := range []string{plainHTTP1, secureHTTP1} {
		t.Run("nothing written, "+protocol, func(t *testing.T) {
			dialer := new(failingWrites)
			s := newFragile(t, protocol, http1Fault{readsBody: true, writes: wholeReply}.serve)
			r := s.gateway(t, "dialer_middleware: {id: test}", func(r *rig) {
				r.extensions = map[component.ID]component.Component{component.MustNewID("test"): dialer}
			})
			s.leaveIdle(r, 1)
			dialer.armed.Store(true)
			assert.Equal(t, resultOf("1", okResult), r.post(callOf("1", ""), "X-Fault", "1").body)
			assert.False(t, dialer.armed.Load())
			assert.EqualValues(t, 1, s.seen.Load())
		})
	}
}

func TestRefusedCallIsSentAgainAfterARedirectToHTTP2(t *testing.T) {
	s := newFragile(t, secureHTTP2, resetsStream(http2.ErrCodeRefusedStream).serve)
	s.faults.Store(1)
	r := (&fragile{url: serve(t, http.RedirectHandler(s.url+"/mcp", http.StatusPermanentRedirect)) + "/mcp", ca: s.ca}).gateway(t, "")
	assert.Equal(t, resultOf("1", okResult), r.post(callOf("1", ""), "X-Fault", "1").body)
	assert.EqualValues(t, 1, s.runs.Load())
}

func TestStreamThatIsAlwaysResetIsAskedForOnlyAFewTimes(t *testing.T) {
	s := newFragile(t, secureHTTP2, resetsStream(http2.ErrCodeProtocol).serve)
	s.faults.Store(1000)
	r := s.gateway(t, "")
	assert.Equal(t, http.StatusBadGateway, r.do(http.MethodGet, r.url, "", "X-Fault", "1").status)
	assert.LessOrEqual(t, s.seen.Load(), int64(atmostonce.MaxTries))
}

func TestNoCallFailsWhileAnHTTP2ServerRotatesItsConnections(t *testing.T) {
	var runs atomic.Int64
	upstream, certPEM, _ := secureServer(t, true, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		if runs.Add(1)%40 == 0 {
			// net/http answers this with a graceful GOAWAY.
			w.Header().Set("Connection", "close")
		}
		writeJSON(w, resultOf("1", okResult))
	}))
	r := (&fragile{url: upstream.URL, ca: string(certPEM)}).gateway(t, "")
	var callers sync.WaitGroup
	for range 12 {
		callers.Go(func() {
			for range 30 {
				assert.Equal(t, resultOf("1", okResult), r.post(callOf("1", "")).body)
			}
		})
	}
	callers.Wait()
	assert.EqualValues(t, 360, runs.Load())
}

func TestIdempotencyKeyReachesTheServer(t *testing.T) {
	upstream := newWire(t, nil)
	start(t, gatewayYAML(upstream.url, "", "")).post(callOf("1", ""), "Idempotency-Key", "k")
	assert.Equal(t, []string{"k"}, upstream.last().Header.Values("Idempotency-Key"))
}

// A server that knows the key would give the call the reply to our listing.
func TestOwnRequestsDoNotUseUpAnIdempotencyKey(t *testing.T) {
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		var uses atomic.Int64
		upstream := newWire(t, nil)
		r := start(t, gatewayYAML(serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			uses.Add(int64(len(req.Header[name])))
			upstream.handler.ServeHTTP(w, req)
		})), "", ""))
		r.post(callOf("1", ourArguments), name, "k")
		r.stop()
		assert.EqualValues(t, 1, uses.Load(), name)
	}
}
