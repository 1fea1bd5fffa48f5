package agentcatreceiver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/confighttp/xconfighttp"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
)

// listener is one HTTP server of the receiver.
type listener struct {
	net.Listener
	cfg    confighttp.ServerConfig
	server *http.Server
	// abort ends the requests that closing their connections does not, such as upgraded ones.
	abort   context.CancelFunc
	serving sync.WaitGroup
}

func listen(ctx context.Context, cfg *confighttp.ServerConfig) (*listener, error) {
	l, err := cfg.ToListener(ctx)
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("%w: stop the program that uses this port, or choose another endpoint", err)
	}
	return &listener{Listener: l, cfg: *cfg}, err
}

func (l *listener) serve(ctx context.Context, host component.Host, set component.TelemetrySettings, handler http.Handler, opts ...confighttp.ToServerOption) (err error) {
	// The generic instrumentation would put path tokens into the collector's own spans, and costs each call a twentieth.
	opts = append(opts, xconfighttp.WithOtelHTTPOptions(otelhttp.WithFilter(func(*http.Request) bool { return false })))
	if l.server, err = l.cfg.ToServer(ctx, host.GetExtensions(), set, handler, opts...); err != nil {
		return err
	}
	base, abort := context.WithCancel(context.Background())
	l.abort, l.server.BaseContext = abort, func(net.Listener) context.Context { return base }
	l.serving.Go(func() {
		if err := l.server.Serve(l.Listener); !errors.Is(err, http.ErrServerClosed) {
			componentstatus.ReportStatus(host, componentstatus.NewFatalErrorEvent(err))
		}
	})
	return nil
}

// shutdown lets requests finish within grace, and then cuts them.
func (l *listener) shutdown(ctx context.Context, grace time.Duration) {
	if l.server == nil {
		_ = l.Close()
		return
	}
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	if l.server.Shutdown(ctx) != nil {
		_ = l.server.Close()
	}
	l.abort()
	l.serving.Wait()
}

func (l *listener) scheme() string {
	if l.cfg.TLS.HasValue() {
		return "https"
	}
	return "http"
}

// address returns the host and port at which this machine reaches the listener.
func (l *listener) address() string {
	if tcp, ok := l.Addr().(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return "localhost:" + strconv.Itoa(tcp.Port)
	}
	return l.Addr().String()
}
