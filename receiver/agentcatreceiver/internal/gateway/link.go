package gateway

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configmiddleware"
	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/lograte"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/inline"
)

// link is what a server has from the running collector. A reload replaces it, for new extensions, certificates and logs.
type link struct {
	settings *Settings
	client   *http.Client
	// closeIdle reaches the connections under the client's middlewares, which its own method does not.
	closeIdle func()
	// logger is for what is said once, and sampled for what calls cause.
	logger, sampled *zap.Logger
}

func newLink(ctx context.Context, entry *Server, set *Settings) (*link, error) {
	// Without a tracer, confighttp adds no instrumentation, which would replace the caller's traceparent.
	telemetry := set.Telemetry
	telemetry.TracerProvider = nil
	upstream := entry.Upstream
	last := &lastMiddleware{endpoint: entry.upstreamURL(), ownDialer: upstream.DialerMiddleware.HasValue(), closeIdle: func() {}}
	extensions := map[component.ID]component.Component{lastMiddlewareID: last}
	maps.Copy(extensions, set.Extensions)
	upstream.Middlewares = append(slices.Clone(upstream.Middlewares), configmiddleware.Config{ID: lastMiddlewareID})
	client, err := upstream.ToClient(ctx, extensions, telemetry)
	if err != nil {
		return nil, err
	}
	logger := set.Telemetry.Logger.With(zap.String("upstream", last.endpoint.Host))
	return &link{settings: set, client: client, closeIdle: last.closeIdle, logger: logger, sampled: lograte.Limit(logger)}, nil
}

var lastMiddlewareID = component.MustNewID("agentcat_inline_transport")

// lastMiddleware puts our transport under all that confighttp wraps around its own, such as headers and auth.
type lastMiddleware struct {
	component.StartFunc
	component.ShutdownFunc
	endpoint *url.URL
	// ownDialer is set if the connections may be other than sockets.
	ownDialer bool
	closeIdle func()
}

// GetHTTPRoundTripper implements extensionmiddleware.HTTPClient.
func (m *lastMiddleware) GetHTTPRoundTripper(context.Context) (extensionmiddleware.WrapHTTPRoundTripperFunc, error) {
	return func(_ context.Context, next http.RoundTripper) (http.RoundTripper, error) {
		base, ok := next.(*http.Transport)
		if !ok {
			return next, nil
		}
		if m.closeIdle = base.CloseIdleConnections; m.ownDialer {
			return base, nil
		}
		transport := inline.New(base, m.endpoint)
		m.closeIdle = transport.CloseIdleConnections
		return transport, nil
	}, nil
}
