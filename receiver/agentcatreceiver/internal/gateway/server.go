package gateway

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/hostguard"
	"github.com/otelcol-agentcat/collector/internal/recentcalls"
	"github.com/otelcol-agentcat/collector/internal/track"
)

// server is one upstream. Its paths are escaped, and have no last slash.
type server struct {
	// entry has the defaults that depend on the receiver and on the other servers filled in.
	entry        Server
	host, path   string
	upstream     *url.URL
	upstreamPath string
	query        ownQuery
	// hostHeader is the Host that upstream::headers sets, if any.
	hostHeader string
	// via is our entry in the Via header. Each server has its own, since one may call another through the same gateway.
	via     string
	tracker *track.Tracker
	link    atomic.Pointer[link]
	warned  sync.Map

	// users counts the requests under way, and one more until the server is retired. At 0 it closes for good.
	users    atomic.Int64
	closed   func()
	draining context.Context
	drain    context.CancelFunc
}

func (g *Gateway) newServer(entry *Server, l *link, maxPayload int) *server {
	upstream := entry.upstreamURL()
	hostHeader, _ := entry.Upstream.Headers.Get("Host")
	s := &server{
		entry:        *entry,
		host:         strings.ToLower(entry.Host),
		path:         entry.publicPath(),
		upstream:     upstream,
		upstreamPath: strings.TrimRight(upstream.EscapedPath(), "/"),
		query:        newOwnQuery(upstream.RawQuery),
		hostHeader:   string(hostHeader),
		via:          "1.1 agentcat-" + strings.ToLower(rand.Text()[:10]),
		closed:       g.open.Done,
	}
	g.open.Add(1)
	s.users.Store(1)
	s.link.Store(l)
	s.draining, s.drain = context.WithCancel(g.draining)
	s.tracker = track.New(entry.Tracking, track.Settings{
		Route:        s.host + s.path,
		Upstream:     upstream.Host + upstream.EscapedPath(),
		FallbackName: upstream.Hostname(),
		MaxPayload:   maxPayload,
		Emit:         g.emit,
		Warn:         func(message, tool string) { s.link.Load().logger.Warn(message, zap.String("tool", tool)) },
		RecentCalls:  func() *recentcalls.Table { return s.link.Load().recentCalls },
		Panicked: func(err error) {
			g.countUninspected("panic")
			s.sampled().Error("Tracking failed on a message, which passed untouched: please report this fault", zap.Error(err))
		},
		Hooks: l.settings.Hooks,
		HookFailed: func(hook string, err error) {
			s.sampled().Warn("A hook gave no value, so the event goes on without it", zap.String("hook", hook), zap.Error(err))
		},
		Listed: func(err error) {
			result := "success"
			if err != nil {
				result = "failure"
				s.sampled().Warn("Cannot list the server's tools, so calls to unknown tools keep all their arguments", zap.Error(err))
			}
			count(g.Metrics.Load().ReceiverAgentcatToolListings, attribute.String("outcome", result))
		},
	})
	return s
}

func (s *server) client() *http.Client { return s.link.Load().client }
func (s *server) sampled() *zap.Logger { return s.link.Load().sampled }

// enter keeps the server open until leave, or reports that it has closed.
func (s *server) enter() bool {
	for {
		if n := s.users.Load(); n == 0 || s.users.CompareAndSwap(n, n+1) {
			return n > 0
		}
	}
}

func (s *server) leave() {
	if s.users.Add(-1) == 0 {
		// The last client must not wait for this.
		go func() {
			defer s.closed()
			s.tracker.Close()
			s.link.Load().closeIdle()
		}()
	}
}

// retire ends the streams on which no call waits, and closes the server after its last request.
func (s *server) retire() {
	s.drain()
	s.leave()
}

// warnOnce is for a mistake in the set-up. The message must be a constant, which bounds what is remembered.
func (s *server) warnOnce(message string, fields ...zap.Field) {
	if _, said := s.warned.LoadOrStore(message, struct{}{}); !said {
		s.link.Load().logger.Warn(message, fields...)
	}
}

func (s *server) serves(host string) bool { return s.host == "" || s.host == host }

func (s *server) isEndpoint(upstreamPath string) bool {
	return strings.TrimSuffix(upstreamPath, "/") == s.upstreamPath
}

// isNamedBy reports whether a URL has the upstream's own address, in any of the spellings that a server may have for it.
func (s *server) isNamedBy(u *url.URL) bool {
	if sameHost(u.Host, s.upstream.Host) || s.hostHeader != "" && sameHost(u.Host, s.hostHeader) {
		return true
	}
	bothLoopback := hostguard.IsLoopback(u.Hostname()) && hostguard.IsLoopback(s.upstream.Hostname())
	return u.Port() == s.upstream.Port() && (bothLoopback || net.ParseIP(u.Hostname()).IsUnspecified())
}

// sameHost ignores case and default ports.
func sameHost(a, b string) bool {
	bare := func(host string) string { return strings.TrimSuffix(strings.TrimSuffix(host, ":80"), ":443") }
	return strings.EqualFold(bare(a), bare(b))
}

func (s *server) toUpstream(path string) string {
	rest := path[len(s.path):]
	if rest == "" || rest == "/" && s.path == "" {
		// The endpoint itself is spelled as configured, with its last slash or without.
		return s.upstream.EscapedPath()
	}
	return s.upstreamPath + rest
}

// url returns the upstream's URL for an escaped path and a query. A query in the configuration is kept.
func (s *server) url(path, query string) *url.URL {
	u := &url.URL{Scheme: s.upstream.Scheme, Host: s.upstream.Host, RawPath: path, RawQuery: s.query.addTo(query)}
	u.Path, _ = url.PathUnescape(path) // it was parsed before
	return u
}
