package agentcatreceiver

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	pipelines "go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/listening"
	"github.com/otelcol-agentcat/collector/internal/loopguard"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/metadata"
)

// patience bounds a wait for something that must happen.
const patience = 30 * time.Second

func loadConfig(yaml string) (*Config, error) {
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(yaml))
	if err != nil {
		return nil, err
	}
	conf, err := retrieved.AsConf()
	if err != nil {
		return nil, err
	}
	cfg := createDefaultConfig().(*Config)
	if err := conf.Unmarshal(cfg); err != nil {
		return nil, err
	}
	return cfg, confmap.Validate(cfg)
}

// rig is a receiver on real ports, in front of a sink.
type rig struct {
	t *testing.T
	// url is the first that the receiver logged, and origin its scheme and host.
	url, origin string
	client      *http.Client
	sink        consumertest.LogsSink
	logs        *observer.ObservedLogs
	telemetry   *componenttest.Telemetry
	stop        func()
	receiver    *agentcatReceiver
	exporter    neighbour

	// These are set by options.
	options    []FactoryOption
	next       consumer.Logs
	extensions map[component.ID]component.Component
}

func (r *rig) GetExtensions() map[component.ID]component.Component { return r.extensions }

func (r *rig) GetExporters() map[pipelines.Signal]map[component.ID]component.Component {
	return map[pipelines.Signal]map[component.ID]component.Component{pipelines.SignalLogs: {component.MustNewID("neighbour"): &r.exporter}}
}

// neighbour is an exporter with all that the receiver looks for in one.
type neighbour struct {
	component.Component
	addresses listening.Directory
}

func (n *neighbour) Directory() *listening.Directory { return &n.addresses }

func (*neighbour) DestinationMark() string { return loopguard.Mark("http://this-collector:4330") }

func into(next consumer.ConsumeLogsFunc) func(*rig) {
	return func(r *rig) { r.next, _ = consumer.NewLogs(next) }
}

func start(t *testing.T, yaml string, options ...func(*rig)) *rig {
	t.Helper()
	cfg, err := loadConfig(yaml)
	require.NoError(t, err)
	r := &rig{t: t, telemetry: componenttest.NewTelemetry(), client: &http.Client{
		Transport:     &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	r.next = &r.sink
	for _, option := range options {
		option(r)
	}
	set := receivertest.NewNopSettings(metadata.Type)
	set.TelemetrySettings = r.telemetry.NewTelemetrySettings()
	set.ID = component.NewIDWithName(metadata.Type, "test")
	core, logs := observer.New(zap.InfoLevel)
	set.Logger, r.logs = zap.New(core), logs
	receiver, err := NewFactoryWithOptions(r.options...).CreateLogs(t.Context(), set, cfg, r.next)
	require.NoError(t, err)
	r.receiver = receiver.(*agentcatReceiver)
	require.NoError(t, receiver.Start(t.Context(), r))
	r.stop = sync.OnceFunc(func() { require.NoError(t, receiver.Shutdown(context.WithoutCancel(t.Context()))) })
	t.Cleanup(func() {
		r.client.CloseIdleConnections()
		http.DefaultClient.CloseIdleConnections()
		r.stop()
	})
	r.url = logs.FilterFieldKey("url").All()[0].ContextMap()["url"].(string)
	parsed, err := url.Parse(r.url)
	require.NoError(t, err)
	r.origin = parsed.Scheme + "://" + parsed.Host
	return r
}

// gatewayYAML puts one server behind a gateway. The further keys are in flow style.
func gatewayYAML(upstream, serverKeys, gatewayKeys string) string {
	return fmt.Sprintf("{project_id: proj_1, gateway: {endpoint: 'localhost:0', servers: [{upstream: {endpoint: '%s'}, %s}], %s}}", upstream, serverKeys, gatewayKeys)
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// request takes headers as names and values in turn.
func (r *rig) request(ctx context.Context, method, url, body string, headers ...string) *http.Request {
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	require.NoError(r.t, err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for pair := range slices.Chunk(headers, 2) {
		if req.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			req.Host = pair[1]
		}
	}
	return req
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (r *rig) do(method, url, body string, headers ...string) reply {
	r.t.Helper()
	resp, err := r.client.Do(r.request(r.t.Context(), method, url, body, headers...))
	require.NoError(r.t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	require.NoError(r.t, err)
	return reply{resp.StatusCode, resp.Header, string(text)}
}

func (r *rig) post(body string, headers ...string) reply {
	r.t.Helper()
	return r.do(http.MethodPost, r.url, body, headers...)
}

// open returns the body of a stream, which is closed with the test.
func (r *rig) open(method, body string) io.ReadCloser {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	r.t.Cleanup(cancel)
	resp, err := r.client.Do(r.request(ctx, method, r.url, body))
	require.NoError(r.t, err)
	require.Equal(r.t, http.StatusOK, resp.StatusCode)
	return resp.Body
}

func (r *rig) until(done func() bool) {
	r.t.Helper()
	require.Eventually(r.t, done, patience, 2*time.Millisecond)
}

// received returns the events so far, without the servers' descriptions.
func (r *rig) received() (records []*event.Record) {
	for _, logs := range r.sink.AllLogs() {
		for _, lr := range eventlog.All(logs) {
			if record := eventlog.Read(lr); record.OwnTools == nil {
				records = append(records, record)
			}
		}
	}
	return records
}

// records waits for n events, and returns them in the order in which their calls began.
func (r *rig) records(n int) []*event.Record {
	r.t.Helper()
	r.until(func() bool { return len(r.received()) >= n })
	records := r.received()
	require.Len(r.t, records, n)
	slices.SortStableFunc(records, func(a, b *event.Record) int { return a.Timestamp.Compare(b.Timestamp) })
	return records
}

// count returns the value of one of our sums, for a reason or for all.
func (r *rig) count(name, reason string) (sum int) {
	m, err := r.telemetry.GetMetric("otelcol_receiver_agentcat_" + name)
	if err != nil {
		return 0
	}
	for _, point := range m.Data.(metricdata.Sum[int64]).DataPoints {
		if value, _ := point.Attributes.Value(attribute.Key("reason")); reason == "" || value.AsString() == reason {
			sum += int(point.Value)
		}
	}
	return sum
}

func (r *rig) logged() string { return fmt.Sprint(r.logs.All()) }
