package gateway

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configmiddleware"
	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/lograte"
	"github.com/otelcol-agentcat/collector/internal/recentcalls"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/atmostonce"
)

// link is what a server has from the running collector. A reload replaces it, for new extensions, certificates and logs.
type link struct {
	settings *Settings
	client   *http.Client
	// closeIdle reaches the connections under the client's middlewares, which its own method does not.
	closeIdle func()
	// recentCalls is nil without the extension mcp_recent_calls.
	recentCalls *recentcalls.Table
	// logger is for what is said once, and sampled for what calls cause.
	logger, sampled *zap.Logger
}

func newLink(ctx context.Context, entry *Server, set *Settings) (*link, error) {
	// Without a tracer, confighttp adds no instrumentation, which would replace the caller's traceparent.
	telemetry := set.Telemetry
	telemetry.TracerProvider = nil
	upstream := entry.Upstream
	last := &lastMiddleware{closeIdle: func() {}}
	extensions := map[component.ID]component.Component{lastMiddlewareID: last}
	maps.Copy(extensions, set.Extensions)
	upstream.Middlewares = append(slices.Clone(upstream.Middlewares), configmiddleware.Config{ID: lastMiddlewareID})
	client, err := upstream.ToClient(ctx, extensions, telemetry)
	if err != nil {
		return nil, err
	}
	logger := set.Telemetry.Logger.With(zap.String("upstream", entry.upstreamURL().Host))
	return &link{
		settings: set, client: client, closeIdle: last.closeIdle,
		recentCalls: recentcalls.Find(set.Extensions), logger: logger, sampled: lograte.Limit(logger),
	}, nil
}

var lastMiddlewareID = component.MustNewID("agentcat_at_most_once")

// lastMiddleware sits right on the transport, under all that confighttp wraps around it. Those layers may set GetBody or a header too.
type lastMiddleware struct {
	component.StartFunc
	component.ShutdownFunc
	closeIdle func()
}

// GetHTTPRoundTripper implements extensionmiddleware.HTTPClient.
func (m *lastMiddleware) GetHTTPRoundTripper(context.Context) (extensionmiddleware.WrapHTTPRoundTripperFunc, error) {
	return func(_ context.Context, next http.RoundTripper) (http.RoundTripper, error) {
		if base, ok := next.(*http.Transport); ok {
			m.closeIdle = base.CloseIdleConnections
		}
		return &atmostonce.Transport{Base: next}, nil
	}, nil
}
