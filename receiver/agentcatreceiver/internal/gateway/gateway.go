// Package gateway is a reverse proxy for MCP servers, and the HTTP adapter of package track.
//
// A request passes the guards (guard.go), finds its server (route.go), is read (relay.go) and forwarded
// by httputil.ReverseProxy (forward.go). Its reply is inspected whole (reply.go) or event by event (stream.go),
// and failure.go answers if there is none. endpoint.go is the 2024-11-05 HTTP+SSE transport. What would
// lead a client around the gateway is mended in redirect.go, challenge.go and discovery.go.
//
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http.
package gateway

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/otelcol-agentcat/collector/internal/listening"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/metadata"
)

// Gateway is the handler for all servers of one listener.
type Gateway struct {
	// Metrics are those of the running configuration. Set them before the first request.
	Metrics atomic.Pointer[metadata.TelemetryBuilder]
	// Streams is how many SSE streams are open.
	Streams atomic.Int64

	routes    atomic.Pointer[routes]
	emit      func(outcome.Report)
	endpoints sync.Map
	// open counts the servers that have not closed, which retired ones do after their last request.
	open sync.WaitGroup

	draining context.Context
	drain    context.CancelFunc
}

// New returns a gateway that is ready for Configure. Close it when done. emit takes what a tracker learned, and must not block.
func New(emit func(outcome.Report)) *Gateway {
	g := &Gateway{emit: emit}
	g.routes.Store(new(routes))
	g.draining, g.drain = context.WithCancel(context.Background())
	return g
}

// Routes returns where clients reach each server, given the listener's scheme and address.
// The upstream's query may hold a key, and is left out.
func (g *Gateway) Routes(scheme, address string) []listening.Address {
	_, port, _ := net.SplitHostPort(address)
	var all []listening.Address
	for _, s := range g.routes.Load().servers {
		host := address
		if s.host != "" {
			host = net.JoinHostPort(s.host, port)
		}
		all = append(all, listening.Address{
			Kind: listening.Gateway, Server: s.entry.Tracking.Name, URL: scheme + "://" + host + cmp.Or(s.path, "/"),
			Upstream: s.upstream.Scheme + "://" + s.upstream.Host + s.upstreamPath,
		})
	}
	return all
}

func (g *Gateway) newRelay(r *http.Request) *relay {
	routes := g.routes.Load()
	return &relay{gateway: g, in: r, course: course{routes: routes, header: r.Header, origin: routes.guard.originOf(r)}}
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	rl := g.newRelay(r)
	refused := rl.routes.guard.check(r)
	if refused == nil {
		refused = rl.route()
	}
	switch {
	case refused != nil:
		rl.refuse(w, refused)
	case rl.server.enter():
		defer rl.server.leave()
		rl.serve(w)
	default:
		// The server closed just after it was chosen, and is not in the routes that are read next.
		g.ServeHTTP(w, r)
	}
}

// Drain ends each stream that has no end of its own, as soon as no call waits on it.
func (g *Gateway) Drain() { g.drain() }

// Close waits for the handlers, whose connections must have been closed, and records the calls that are left.
func (g *Gateway) Close() {
	g.drain()
	last := g.routes.Load()
	none := *last
	none.servers = nil
	g.routes.Store(&none)
	for _, s := range last.servers {
		s.retire()
	}
	g.open.Wait()
}

func count(counter metric.Int64Counter, labels ...attribute.KeyValue) {
	counter.Add(context.Background(), 1, metric.WithAttributes(labels...))
}

func (g *Gateway) countRefusal(reason string) {
	count(g.Metrics.Load().ReceiverAgentcatRefusedRequests, attribute.String("listener", "gateway"), attribute.String("reason", reason))
}

func (g *Gateway) countUninspected(reason string) {
	count(g.Metrics.Load().ReceiverAgentcatUninspectedMessages, attribute.String("reason", reason))
}
