package agentcatexplorerexporter

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/confighttp/xconfighttp"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/api"
	"github.com/otelcol-agentcat/collector/internal/explorer/server"
)

// shutdownGrace is how long a page or a download may go on after shutdown begins.
const shutdownGrace = time.Second

// serve serves the explorer until shutdown, and returns its URL.
func (e *explorerExporter) serve(ctx context.Context, host component.Host, queries *explorer.Queries) (url string, _ error) {
	cfg, set := e.cfg, e.telemetry
	listener, err := cfg.ServerConfig.ToListener(ctx)
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return "", fmt.Errorf("%w: stop the program that uses this port, or choose another endpoint", err)
	} else if err != nil {
		return "", err
	}
	s, err := cfg.ServerConfig.ToServer(ctx, host.GetExtensions(), set,
		withRequest(server.New(queries, server.Options{Listener: listener.Addr(), AllowedHosts: cfg.AllowedHosts, Addresses: &e.addresses})),
		confighttp.WithErrorHandler(cfg.rejected),
		// The generic instrumentation would put users' IDs, which are in paths, into the collector's own spans.
		xconfighttp.WithOtelHTTPOptions(otelhttp.WithFilter(func(*http.Request) bool { return false })))
	if err != nil {
		return "", errors.Join(err, listener.Close())
	}
	e.workers.Go(func() {
		if err := s.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			componentstatus.ReportStatus(host, componentstatus.NewRecoverableErrorEvent(err))
		}
	})
	e.workers.Go(func() {
		<-e.running.Done()
		grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
		defer cancel()
		if s.Shutdown(grace) != nil {
			_ = s.Close() // it only repeats the listener's error
		}
	})
	url = cfg.url(listener.Addr())
	set.Logger.Info("Open the explorer here", zap.String("url", url))
	return url, nil
}

// rejected answers a request that confighttp turned away. Without a challenge, a browser would not ask for a password.
func (c *Config) rejected(w http.ResponseWriter, _ *http.Request, _ string, status int) {
	if auth := c.ServerConfig.Auth.Get(); auth != nil && status == http.StatusUnauthorized {
		challenge := `Bearer realm="AgentCat explorer"`
		if auth.Config.AuthenticatorID.Type().String() == "basicauth" {
			challenge = `Basic realm="AgentCat explorer", charset="UTF-8"`
		}
		w.Header().Set("WWW-Authenticate", challenge)
	}
	api.WriteError(w, status, http.StatusText(status))
}

// url returns where this machine reaches the listener.
func (c *Config) url(listener net.Addr) string {
	scheme, address := "http", listener.String()
	if c.ServerConfig.TLS.HasValue() {
		scheme = "https"
	}
	if tcp, ok := listener.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		address = "localhost:" + strconv.Itoa(tcp.Port)
	}
	return scheme + "://" + address
}
