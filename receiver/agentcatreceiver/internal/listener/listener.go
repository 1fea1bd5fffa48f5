// Package listener serves HTTP on a socket whose handler and settings can be replaced without closing a connection.
package listener

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/confighttp/xconfighttp"
	"go.opentelemetry.io/collector/config/confignet"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
)

// IdleTimeout outlasts load balancers, which keep an idle connection for up to 10 minutes by default.
// A POST that meets a connection as we close it gets 502 from them.
const IdleTimeout = 15 * time.Minute

// Listener is one HTTP endpoint of the receiver. The zero value is ready for Bind. Its methods are for one goroutine.
type Listener struct {
	socket *socket
	secure bool
	// servers are the current server, and the earlier ones that may still have connections.
	servers []*server
	current atomic.Pointer[server]
	leaving atomic.Bool
	// abort ends the requests that closing their connections does not, such as upgraded ones.
	base  context.Context
	abort context.CancelFunc
}

// server is an HTTP server made from one configuration.
type server struct {
	*http.Server
	handler     http.Handler
	lease       *lease
	accepting   sync.WaitGroup
	connections atomic.Int64
	// secured has the open TLS connections as its keys.
	secured sync.Map
}

// Bind opens the socket, unless it is open on that address already.
func (l *Listener) Bind(ctx context.Context, address confignet.AddrConfig) (err error) {
	if !l.isOn(address) {
		l.Unbind()
		l.socket, err = bind(ctx, address)
	}
	return err
}

// isOn reports whether the socket is open on that address.
func (l *Listener) isOn(address confignet.AddrConfig) bool {
	s := l.socket
	return s != nil && s.closed.Err() == nil && s.address.Transport == address.Transport && s.address.Endpoint == address.Endpoint
}

// Unbind closes the socket. Open connections are still served.
func (l *Listener) Unbind() {
	if l.socket != nil {
		l.socket.close()
	}
}

// Serve makes handler answer all further requests, also those on open connections. Requests under way go on as they were.
func (l *Listener) Serve(
	ctx context.Context, cfg confighttp.ServerConfig, host component.Host,
	set component.TelemetrySettings, handler http.Handler, opts ...confighttp.ToServerOption,
) error {
	// The generic instrumentation would put path tokens into the collector's own spans, and costs each call a twentieth.
	opts = append(opts, xconfighttp.WithOtelHTTPOptions(otelhttp.WithFilter(func(*http.Request) bool { return false })))
	made, err := cfg.ToServer(ctx, host.GetExtensions(), set, handler, opts...)
	if err != nil {
		return err
	}
	s := &server{Server: made, handler: made.Handler, lease: l.socket.lease()}
	var connections net.Listener = s.lease
	// This is the second half of confighttp's ToListener, which cannot be given an open socket.
	if l.secure = cfg.TLS.HasValue(); l.secure {
		secured, err := cfg.TLS.Get().LoadTLSConfig(ctx)
		if err != nil {
			return err
		}
		secured.NextProtos = []string{"h2", "http/1.1"}
		connections = tls.NewListener(connections, secured)
	}
	if l.base == nil {
		l.base, l.abort = context.WithCancel(context.Background())
	}
	s.BaseContext = func(net.Listener) context.Context { return l.base }
	s.ConnState = s.countConnections
	s.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		current := l.current.Load()
		if (current != s || l.leaving.Load()) && r.Header["Upgrade"] == nil {
			// The connection has old timeouts and certificates, or will be closed soon.
			// Closing it while it is idle could meet the client's next POST.
			w.Header().Set("Connection", "close")
		}
		current.handler.ServeHTTP(w, r)
	})

	if old := l.current.Swap(s); old != nil {
		old.lease.end()
		old.accepting.Wait()
	}
	l.servers = append(slices.DeleteFunc(l.servers, func(old *server) bool { return old.connections.Load() == 0 }), s)
	s.accepting.Go(func() {
		if err := s.Serve(connections); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
			componentstatus.ReportStatus(host, componentstatus.NewFatalErrorEvent(err))
		}
	})
	return nil
}

func (s *server) countConnections(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		s.connections.Add(1)
		if _, ok := conn.(*tls.Conn); ok {
			s.secured.Store(conn, struct{}{})
		}
	case http.StateClosed, http.StateHijacked:
		s.connections.Add(-1)
		s.secured.Delete(conn)
	case http.StateActive, http.StateIdle:
	}
}

// cut closes all connections at once. Close alone would wait 5 s for each TLS client that has stopped reading, one after the other.
func (s *server) cut() {
	for conn := range s.secured.Range {
		_ = conn.(*tls.Conn).NetConn().Close()
	}
	_ = s.Close()
}

// EndKeepAlives closes each connection after its next reply, so that its client connects anew and reaches another replica.
func (l *Listener) EndKeepAlives() { l.leaving.Store(true) }

// Shutdown closes the socket, lets requests finish within grace, and then cuts them.
func (l *Listener) Shutdown(ctx context.Context, grace time.Duration) {
	l.Unbind()
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	var stopping sync.WaitGroup
	for _, s := range l.servers {
		stopping.Go(func() {
			s.accepting.Wait()
			if s.Shutdown(ctx) != nil {
				s.cut()
			}
		})
	}
	if stopping.Wait(); l.abort != nil {
		l.abort()
	}
}

// Addr returns the address that was bound.
func (l *Listener) Addr() net.Addr { return l.socket.Addr() }

// Origin returns the scheme, and the host and port, at which this machine reaches the listener.
func (l *Listener) Origin() (scheme, address string) {
	scheme, address = "http", l.Addr().String()
	if l.secure {
		scheme = "https"
	}
	if tcp, ok := l.Addr().(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		address = "localhost:" + strconv.Itoa(tcp.Port)
	}
	return scheme, address
}
