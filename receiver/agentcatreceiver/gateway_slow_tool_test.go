package agentcatreceiver

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/featuregate"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/gateway"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/metadata"
)

func TestToolMayOutlastTheReadTimeout(t *testing.T) {
	t.Parallel()
	upstream, finish, _ := heldWire(t)
	r := start(t, gatewayYAML(upstream.url, "", "read_timeout: 1s"))
	open := r.hold(r.url)

	// Once a later request has run into the timeout, that of the call has passed too.
	conn, err := net.Dial("tcp", strings.TrimPrefix(r.origin, "http://"))
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	_, err = io.WriteString(conn, "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{")
	require.NoError(t, err)
	readExactly(t, conn, "HTTP/1.1 408")

	close(finish)
	assert.Equal(t, "data: "+resultOf("1", okResult)+"\n\n", readToEnd(t, open))
}

// pipes is a listener, and a dialer extension that reaches it. With real sockets, synctest's clock would stand still.
type pipes struct {
	component.StartFunc
	component.ShutdownFunc
	dialed chan net.Conn
}

// servePipes runs the server until the test ends.
func servePipes(t *testing.T, server *http.Server) pipes {
	p := pipes{dialed: make(chan net.Conn)}
	go func() { _ = server.Serve(p) }()
	t.Cleanup(func() { _ = server.Close() })
	return p
}

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p.dialed; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error {
	close(p.dialed)
	return nil
}

func (pipes) Addr() net.Addr { return &net.UnixAddr{} }

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	p.dialed <- far
	return near, nil
}

func (p pipes) GetDialContext(context.Context) (func(context.Context, string, string) (net.Conn, error), error) {
	return p.dial, nil
}

func TestToolMayTakeADayByDefault(t *testing.T) {
	require.NoError(t, featuregate.GlobalRegistry().Set("pkg.configmiddleware.CustomTCPRouting", true))
	slow := newWire(t, func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(24 * time.Hour)
		writeJSON(w, resultOf("1", okResult))
	})
	cfg, err := loadConfig(`gateway: {servers: [{upstream: {endpoint: "http://127.0.0.1:1", dialer_middleware: {id: test}}}]}`)
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		r, set := &rig{t: t, url: "http://127.0.0.1:1"}, receivertest.NewNopSettings(metadata.Type)
		telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
		require.NoError(t, err)
		calls, err := newRecorder(set, telemetry, &r.sink, 1<<20)
		require.NoError(t, err)
		g := gateway.New(calls.Emit)
		g.Metrics.Store(telemetry)
		extensions := map[component.ID]component.Component{component.MustNewID("test"): servePipes(t, &http.Server{Handler: slow.handler})}
		require.NoError(t, g.Configure(t.Context(), cfg.Gateway.Get(), nil, &gateway.Settings{Telemetry: set.TelemetrySettings, Extensions: extensions}))
		server, err := cfg.Gateway.Get().ServerConfig.ToServer(t.Context(), nil, set.TelemetrySettings, g)
		require.NoError(t, err)
		r.client = &http.Client{Transport: &http.Transport{DialContext: servePipes(t, server).dial}}

		assert.Equal(t, resultOf("1", okResult), r.post(callOf("1", ourArguments)).body)
		g.Close()
		calls.close(t.Context())
		got := r.records(1)[0]
		assert.False(t, got.Failed())
		assert.Equal(t, 24*time.Hour, *got.Duration)
	})
}
