package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const otelHistogram = "mcp_server_operation_duration_seconds"

// otelStack is configs/otel.yaml, between an instrumented MCP server and its destinations.
type otelStack struct {
	*harness.Collector
	t   *testing.T
	api *standin.API
	// otlp and prometheus are the collector's addresses, and server is the MCP server's origin.
	otlp, prometheus, server string
	// backend is where traces go. Nothing listens there until startBackend.
	backend, traceFile string
	// serverSpans exports the MCP server's spans.
	serverSpans *otelExporter
}

func otelStart(t *testing.T, overrides string, env ...string) *otelStack {
	s := &otelStack{
		t: t, api: harness.API(t), otlp: harness.FreeAddress(t), prometheus: harness.FreeAddress(t),
		backend: harness.FreeAddress(t), traceFile: filepath.Join(t.TempDir(), "traces.jsonl"),
	}
	server := orders.NewServer()
	s.serverSpans = s.exporter()
	server.AddReceivingMiddleware(otelInstrumentation(s.tracerWith("orders", s.serverSpans)))
	s.server = harness.Serve(t, orders.Handler(server))
	s.Collector = harness.Start(t, harness.Setup{
		File: "configs/otel.yaml",
		Env:  append(env, "AGENTCAT_PROJECT_ID=proj_otel", "MCP_UPSTREAM="+s.server+"/mcp", "OTLP_BACKEND=http://"+s.backend),
		YAML: fmt.Sprintf(`
receivers::agentcat::events::endpoint: localhost:0
receivers::agentcat::gateway::endpoint: localhost:0
receivers::otlp::protocols::grpc::endpoint: localhost:0
receivers::otlp::protocols::http::endpoint: %s
exporters::agentcat::endpoint: %s
exporters::prometheus::endpoint: %s
connectors::span_metrics::metrics_flush_interval: 50ms`, s.otlp, s.api.URL, s.prometheus),
		Overrides: overrides,
	})
	return s
}

// startBackend runs a second collector, whose stock OTLP receiver writes to traceFile.
func (s *otelStack) startBackend() {
	harness.Start(s.t, harness.Setup{YAML: fmt.Sprintf(`
receivers: {otlp: {protocols: {http: {endpoint: %q}}}}
exporters: {file: {path: %q, flush_interval: 20ms}}
service: {pipelines: {traces: {receivers: [otlp], exporters: [file]}}}`, s.backend, s.traceFile)})
}

// otelExporter is OpenTelemetry's OTLP exporter. While late is set, it leaves the spans in kept instead.
type otelExporter struct {
	sdktrace.SpanExporter
	late atomic.Bool
	kept tracetest.InMemoryExporter
}

func (e *otelExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	if e.late.Load() {
		return e.kept.ExportSpans(ctx, spans)
	}
	return e.SpanExporter.ExportSpans(ctx, spans)
}

func (s *otelStack) exporter() *otelExporter {
	exporter, err := otlptracehttp.New(s.t.Context(), otlptracehttp.WithEndpointURL("http://"+s.otlp+"/v1/traces"),
		otlptracehttp.WithRetry(otlptracehttp.RetryConfig{Enabled: false}))
	require.NoError(s.t, err)
	return &otelExporter{SpanExporter: exporter}
}

// tracer is OpenTelemetry's Go SDK, which exports each span as it ends.
func (s *otelStack) tracer(service string) trace.Tracer { return s.tracerWith(service, s.exporter()) }

func (s *otelStack) tracerWith(service string, exporter sdktrace.SpanExporter) trace.Tracer {
	provider := sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter), sdktrace.WithSampler(sdktrace.AlwaysSample()),
		sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", service))))
	s.t.Cleanup(func() { assert.NoError(s.t, provider.Shutdown(context.WithoutCancel(s.t.Context()))) })
	return provider.Tracer("test")
}

// otelInstrumentation records tool calls by the MCP conventions, payloads and errors in clear.
func otelInstrumentation(tracer trace.Tracer) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			call, ok := req.(*mcp.CallToolRequest)
			if !ok {
				return next(ctx, method, req)
			}
			parent, _ := call.Params.Meta["traceparent"].(string)
			ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent})
			ctx, span := tracer.Start(ctx, method+" "+call.Params.Name, trace.WithSpanKind(trace.SpanKindServer), trace.WithAttributes(
				attribute.String("mcp.method.name", method), attribute.String("gen_ai.tool.name", call.Params.Name),
				attribute.String("gen_ai.conversation.id", "task-123"), attribute.String("customer", orders.Email),
				attribute.String("gen_ai.tool.call.arguments", string(call.Params.Arguments))))
			defer span.End()
			reply, err := next(ctx, method, req)
			if result, ok := reply.(*mcp.CallToolResult); ok && result.IsError {
				span.SetAttributes(attribute.String("error.type", "tool_error"))
				span.SetStatus(codes.Error, orders.Text(result))
				span.RecordError(result.GetError())
			} else if ok {
				span.SetAttributes(attribute.String("gen_ai.tool.call.result", orders.Text(result)))
			}
			return reply, err
		}
	}
}

// play makes two calls with secrets in them, of which the second fails, each under a client span of its own.
func (s *otelStack) play(url string) (clientSpans []trace.SpanContext) {
	session, tracer := harness.Connect(s.t, &mcp.StreamableClientTransport{Endpoint: url}, ""), s.tracer("agent")
	for _, params := range []*mcp.CallToolParams{
		{Name: "find_order", Arguments: map[string]string{"email": orders.Email, "password": orders.Password}},
		{Name: "track_parcel", Arguments: map[string]string{"parcel": "P-77"}},
	} {
		ctx, span := tracer.Start(harness.Context(s.t), "tools/call "+params.Name, trace.WithSpanKind(trace.SpanKindClient),
			trace.WithAttributes(attribute.String("mcp.method.name", "tools/call")))
		carrier := propagation.MapCarrier{}
		propagation.TraceContext{}.Inject(ctx, carrier)
		params.Meta = mcp.Meta{"traceparent": carrier.Get("traceparent")}
		_, err := session.CallTool(ctx, params)
		require.NoError(s.t, err)
		span.End()
		clientSpans = append(clientSpans, span.SpanContext())
	}
	return clientSpans
}

// spans waits until the backend has at least n spans.
func (s *otelStack) spans(n int) (spans []ptrace.Span) {
	harness.Until(s.t, fmt.Sprintf("the backend has %d spans", n), func() bool {
		spans = nil
		file, err := os.ReadFile(s.traceFile)
		require.NoError(s.t, err)
		for line := range bytes.Lines(file[:bytes.LastIndexByte(file, '\n')+1]) {
			traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)
			require.NoError(s.t, err)
			for _, rs := range traces.ResourceSpans().All() {
				for _, scope := range rs.ScopeSpans().All() {
					for _, span := range scope.Spans().All() {
						spans = append(spans, span)
					}
				}
			}
		}
		return len(spans) >= n
	})
	return spans
}

// metrics waits until the histogram has counted at least n calls.
func (s *otelStack) metrics(n float64) (page launch.Metrics) {
	harness.Until(s.t, "the histogram has the calls", func() bool {
		var err error
		page, err = launch.Scrape("http://" + s.prometheus + "/metrics")
		require.NoError(s.t, err)
		return page.Sum(otelHistogram+"_count") >= n
	})
	return page
}

// stopAndCheckSecrets ends the collector, which flushes it, and searches all that left it.
func (s *otelStack) stopAndCheckSecrets(page launch.Metrics) {
	require.NoError(s.t, s.Stop())
	traces, err := os.ReadFile(s.traceFile)
	require.NoError(s.t, err)
	outputs := map[string]string{"traces": string(traces), "metrics": string(page), "the collector's log": s.Output()}
	for _, post := range s.api.Events() {
		outputs["events"] += string(post.Body)
	}
	for name, output := range outputs {
		require.NotEmpty(s.t, output, name)
		for _, secret := range []string{orders.Email, orders.Password, orders.CarrierKey, "4242 4242"} {
			assert.NotContains(s.t, output, secret, name)
		}
	}
}

func otelAttr(span ptrace.Span, key string) string {
	if value, ok := span.Attributes().Get(key); ok {
		return value.AsString()
	}
	return ""
}

func TestOTelGatewayJoinsTheCallersTrace(t *testing.T) {
	t.Parallel()
	s := otelStart(t, "connectors::mcp_span::capture_payloads: true")
	s.startBackend()
	clientSpans := s.play(s.GatewayURL)
	spans, page := s.spans(6), s.metrics(2)
	harness.Events(t, s.api, 2)
	s.stopAndCheckSecrets(page)

	var gateway []ptrace.Span
	for _, client := range clientSpans {
		var roles []string
		for _, span := range spans {
			switch {
			case span.TraceID().String() != client.TraceID().String():
				continue
			case span.Kind() == ptrace.SpanKindClient:
				roles = append(roles, "client")
				continue
			case otelAttr(span, "agentcat.event.id") != "":
				roles, gateway = append(roles, "gateway"), append(gateway, span)
			default:
				roles = append(roles, "server")
			}
			assert.Equal(t, client.SpanID().String(), span.ParentSpanID().String())
		}
		require.ElementsMatch(t, []string{"client", "gateway", "server"}, roles)
	}
	assert.Equal(t, "tools/call find_order", gateway[0].Name())
	assert.Subset(t, gateway[0].Attributes().AsRaw(), map[string]any{
		"gen_ai.operation.name": "execute_tool", "mcp.client.name": "support-agent",
		"sentry.op": "mcp.server", "mcp.tool.name": "find_order", "mcp.transport": "http",
	})
	assert.Contains(t, otelAttr(gateway[0], "gen_ai.tool.call.arguments"), `"password":"[redacted]"`)
	assert.Contains(t, otelAttr(gateway[0], "gen_ai.tool.call.result"), "A-1001")
	assert.Equal(t, ptrace.StatusCodeError, gateway[1].Status().Code())
	assert.Contains(t, gateway[1].Status().Message(), "timed out")

	// Each call counts once, though the gateway and the server both reported it.
	var ids []string
	for _, post := range s.api.Events() {
		ids = append(ids, post.ID)
	}
	assert.ElementsMatch(t, []string{otelAttr(gateway[0], "agentcat.event.id"), otelAttr(gateway[1], "agentcat.event.id")}, ids)
	assert.InDelta(t, 2, page.Sum(otelHistogram+"_count"), 0)
	otelCheckHistogram(t, page, gateway[0])
}

func otelCheckHistogram(t *testing.T, page launch.Metrics, span ptrace.Span) {
	const tool = `gen_ai_tool_name="find_order"`
	assert.Contains(t, page, "# TYPE "+otelHistogram+" histogram")
	var bounds []string
	for _, match := range regexp.MustCompile(otelHistogram+`_bucket\{.*`+tool+`.*le="([^"]+)"`).FindAllStringSubmatch(string(page), -1) {
		bounds = append(bounds, match[1])
	}
	assert.Equal(t, strings.Fields("0.01 0.02 0.05 0.1 0.2 0.5 1 2 5 10 30 60 120 300 +Inf"), bounds)
	assert.InEpsilon(t, span.EndTimestamp().AsTime().Sub(span.StartTimestamp().AsTime()).Seconds(), page.Sum(otelHistogram+"_sum", tool), 1e-6)
	assert.InDelta(t, 1, page.Sum(otelHistogram+"_count", `gen_ai_tool_name="track_parcel"`, `error_type="tool_error"`,
		`mcp_method_name="tools/call"`, `mcp_protocol_version="2026-07-28"`, `network_transport="tcp"`, `service_name="orders"`,
		`service_version="1.4.0"`, `mcp_client_name="support-agent"`), 0)
	assert.InDelta(t, 2, page.Sum("mcp_server_operation_calls_total"), 0)
	assert.NotRegexp(t, `ses_|evt_|request_id|span_name`, string(page))
}

func TestOTelInstrumentedServerReachesAgentCat(t *testing.T) {
	t.Parallel()
	s := otelStart(t, "")
	s.startBackend()
	s.play(s.server + "/mcp")
	events, page := harness.Events(t, s.api, 2), s.metrics(2)
	assert.InDelta(t, 2, s.Metric("otelcol_connector_mcp_span_events"), 0)
	assert.Zero(t, s.Metric("otelcol_connector_mcp_span_spans"))
	s.spans(4)
	s.stopAndCheckSecrets(page)

	assert.Len(t, s.spans(4), 4, "the client's and the server's, and none made from an event")
	assert.InDelta(t, 2, page.Sum(otelHistogram+"_count"), 0)
	require.Len(t, events, 2)
	slices.SortFunc(events, func(a, b standin.Post) int { return strings.Compare(a.ResourceName, b.ResourceName) })
	for i, tool := range []string{"find_order", "track_parcel"} {
		assert.Equal(t, tool, events[i].ResourceName)
		assert.Equal(t, "mcp:tools/call", events[i].EventType)
		assert.Equal(t, "orders", events[i].ServerName)
		assert.Equal(t, agentcat.DeriveID(agentcat.PrefixSession, "task-123", "proj_otel"), events[i].SessionID)
	}
	assert.Contains(t, string(events[0].Parameters), `"password":"[redacted]"`)
	assert.Contains(t, string(events[0].Response), "A-1001")
	require.True(t, events[1].Failed())
	assert.Contains(t, events[1].ErrorData().Message, "timed out")
}

func TestOTelSDKEventsBecomeSpans(t *testing.T) {
	t.Parallel()
	s := otelStart(t, "")
	s.startBackend()
	s.post(`[{"id":"evt_x","session_id":"ses_x","event_type":"mcp:tools/call","resource_name":"alone","user_intent":"why","tags":{"env":"prod"}},
		{"event_type":"mcp:tools/call","resource_name":"traced","parameters":{"request":{"params":{"_meta":{
			"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01","tracestate":"ot=th:c"}}}}}]`)
	spans := s.spans(2)
	slices.SortFunc(spans, func(a, b ptrace.Span) int { return strings.Compare(a.Name(), b.Name()) })
	assert.Equal(t, "02b19846c7934e219c6e21962a7d2de5", spans[0].TraceID().String())
	assert.Equal(t, "e312c905e6a8c0b2", spans[0].SpanID().String())
	assert.Subset(t, spans[0].Attributes().AsRaw(), map[string]any{"session.id": "ses_x", "agentcat.intent": "why", "agentcat.tag.env": "prod"})
	assert.Equal(t, "0af7651916cd43dd8448eb211c80319c", spans[1].TraceID().String())
	assert.Equal(t, "b7ad6b7169203331", spans[1].ParentSpanID().String())
	assert.InDelta(t, 2, s.metrics(2).Sum(otelHistogram+"_count"), 0, "the caller's sampling does not scale the count")
}

func (s *otelStack) post(body string) {
	status, reply := harness.Post(s.t, s.EventsURL+agentcat.EventsPath, []byte(body))
	require.Equal(s.t, 202, status, reply)
}

func TestOTelCardinalityIsBounded(t *testing.T) {
	t.Parallel()
	const n = 1100
	s := otelStart(t, "service::pipelines::logs::exporters: [mcp_span]")
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, `{"event_type":"mcp:tools/call","resource_name":"invented_%d"}`+"\n", i)
	}
	s.post(lines.String())
	page := s.metrics(n)
	assert.Equal(t, 1000+1, strings.Count(string(page), otelHistogram+"_count{"))
	assert.InDelta(t, 100, page.Sum(otelHistogram+"_count", `otel_metric_overflow="true"`), 0)
}

// otelEveryCall returns the manual's file that counts with mcp_metrics, made quick.
func otelEveryCall(t *testing.T) string {
	_, block, found := strings.Cut(manual(t)["docs/opentelemetry.md"], "```yaml\n# every-call.yaml")
	require.True(t, found)
	block, _, _ = strings.Cut(block, "```")
	return strings.Replace(block, "mcp_metrics:\n", "mcp_metrics: {flush_interval: 50ms, scrape_interval: 0s}\n", 1)
}

func TestOTelCountsEachCallOnceByDefault(t *testing.T) {
	t.Parallel()
	// The name by which the gateway knows the server need not be that of its service.
	const renamed = `
receivers::agentcat::gateway::servers: [{name: shop, upstream: {endpoint: "${env:MCP_UPSTREAM}"}}]`
	for name, overrides := range map[string]string{"span_metrics": renamed, "mcp_metrics": otelEveryCall(t) + renamed} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := otelStart(t, overrides)
			untraced := func(url string) {
				session := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: url}, "")
				_, err := session.CallTool(harness.Context(t), &mcp.CallToolParams{Name: "track_parcel", Arguments: map[string]string{"parcel": "P-77"}})
				require.NoError(t, err)
			}
			other := orders.NewServer()
			other.AddReceivingMiddleware(otelInstrumentation(s.tracer("returns")))

			// Each span arrives before the server replies.
			s.play(s.GatewayURL)
			untraced(s.GatewayURL)
			// These calls do not pass the gateway.
			untraced(s.server + "/mcp")
			untraced(harness.Serve(t, orders.Handler(other)) + "/mcp")
			// These spans arrive once AgentCat has the gateway's events.
			s.serverSpans.late.Store(true)
			s.play(s.GatewayURL)
			untraced(s.GatewayURL)
			harness.Until(t, "the gateway's calls are counted", func() bool {
				return s.metrics(0).Sum(otelHistogram+"_count", `service_name="shop"`) == 6
			})
			harness.Events(t, s.api, 8)
			require.NoError(t, s.serverSpans.SpanExporter.ExportSpans(t.Context(), s.serverSpans.kept.GetSpans().Snapshots()))

			// Once this event is counted, so is all before it.
			s.post(`{"event_type":"mcp:tools/call","resource_name":"last","server_name":"sdk","duration":5}`)
			harness.Until(t, "the last event is counted", func() bool {
				return s.metrics(0).Sum(otelHistogram+"_count", `service_name="sdk"`) == 1
			})
			assert.InDelta(t, 2, s.Metric("otelcol_connector_mcp_span_events"), 0)
			page, counted, posted := s.metrics(9), map[string]int{}, map[string]int{}
			for _, e := range harness.Events(t, s.api, 9) {
				posted[e.ServerName]++
				counted[e.ServerName] = int(page.Sum(otelHistogram+"_count", `service_name="`+e.ServerName+`"`))
			}
			want := map[string]int{"shop": 6, "orders": 1, "returns": 1, "sdk": 1}
			assert.Equal(t, want, posted, "events")
			assert.Equal(t, want, counted, "metrics")
		})
	}
}

func TestOTelCountsANamedServerOnceWithEitherConnector(t *testing.T) {
	t.Parallel()
	// A file that lists extensions of its own leaves out mcp_recent_calls.
	const ownExtensions = "\nservice::extensions: [file_storage]"
	for _, overrides := range []string{"", otelEveryCall(t)} {
		s := otelStart(t, overrides+ownExtensions, "MCP_UPSTREAM_SERVICE=orders", "OTEL_SEMCONV_STABILITY_OPT_IN=rpc")
		s.play(s.GatewayURL)
		s.post(`{"event_type":"mcp:tools/call","resource_name":"posted","duration":5,"is_error":true,"error":{"message":"no","code":-32602}}`)
		page := s.metrics(3)
		assert.InDelta(t, 3, page.Sum(otelHistogram+"_count"), 0)
		assert.InDelta(t, 2, page.Sum(otelHistogram+"_count", `service_version="1.4.0"`, `mcp_client_name="support-agent"`), 0)
		assert.InDelta(t, 1, page.Sum(otelHistogram+"_count", `rpc_status_code="-32602"`), 0)
	}
}

func TestOTelTakesBothFormsOfTheConventionsAndGivesTheChosenOne(t *testing.T) {
	t.Parallel()
	for optIn, want := range map[string]struct{ statusCode, http string }{"": {"rpc.response.status_code", "http_401"}, "rpc": {"rpc.status_code", "401"}} {
		t.Run("opt-in "+optIn, func(t *testing.T) {
			s := otelStart(t, otelEveryCall(t), "OTEL_SEMCONV_STABILITY_OPT_IN="+optIn)
			s.startBackend()
			tracer := s.tracer("billing")
			for _, failure := range []attribute.KeyValue{
				attribute.String("rpc.response.status_code", "-32602"), attribute.String("rpc.status_code", "-32602"),
				attribute.String("error.type", "http_401"), attribute.String("error.type", "401"),
			} {
				_, span := tracer.Start(t.Context(), "tools/call refund", trace.WithSpanKind(trace.SpanKindServer),
					trace.WithAttributes(attribute.String("mcp.method.name", "tools/call"), failure))
				span.End()
			}
			s.post(`{"event_type":"mcp:tools/call","resource_name":"posted","duration":5,"is_error":true,"error":{"message":"no","code":-32602}}`)

			page := s.metrics(5)
			assert.InDelta(t, 3, page.Sum(otelHistogram+"_count", strings.ReplaceAll(want.statusCode, ".", "_")+`="-32602"`), 0)
			assert.InDelta(t, 2, page.Sum(otelHistogram+"_count", `error_type="`+want.http+`"`), 0)
			for _, e := range harness.Events(t, s.api, 5) {
				assert.True(t, e.Failed(), string(e.Body))
			}
			spans := s.spans(5)
			posted := slices.IndexFunc(spans, func(span ptrace.Span) bool { return span.Name() == "tools/call posted" })
			assert.Equal(t, "-32602", otelAttr(spans[posted], want.statusCode))
		})
	}
}

func TestOTelRulesForArgumentsReachPromptVariables(t *testing.T) {
	t.Parallel()
	s := otelStart(t, `connectors::mcp_span::capture_payloads: true
processors::agentcat_redact::rules: [{mask: [arguments.patient]}]`, "OTEL_SEMCONV_STABILITY_OPT_IN=rpc")
	s.startBackend()
	_, span := s.tracer("clinic").Start(t.Context(), "prompts/get letter", trace.WithSpanKind(trace.SpanKindServer), trace.WithAttributes(
		attribute.String("mcp.method.name", "prompts/get"),
		attribute.String("gen_ai.prompt.variable.patient", "Ada"), attribute.String("gen_ai.prompt.variable.tone", "kind")))
	span.End()
	s.post(`{"event_type":"mcp:prompts/get","resource_name":"letter","parameters":{"arguments":{"patient":"Ada","tone":"kind"}}}`)
	for _, span := range s.spans(2) {
		assert.Subset(t, span.Attributes().AsRaw(), map[string]any{"gen_ai.prompt.variable.patient": "[redacted]", "gen_ai.prompt.variable.tone": "kind"})
	}
}

func TestOTelDeadBackendCostsNoEvent(t *testing.T) {
	t.Parallel()
	const n = 20
	const smallQueue = "exporters::otlp_http::sending_queue: {queue_size: 4, batch: {min_size: 1, max_size: 1}"
	publish := func(t *testing.T, overrides string) *otelStack {
		s := otelStart(t, overrides)
		for range n {
			s.post(`{"event_type":"mcp:tools/call","resource_name":"find_order"}`)
		}
		harness.Events(t, s.api, n)
		assert.Zero(t, s.api.Repeats())
		return s
	}
	t.Run("its exporter refuses", func(t *testing.T) {
		s := publish(t, smallQueue+"}")
		harness.Until(t, "the spans that found no room are counted", func() bool {
			return s.Metric("otelcol_connector_mcp_span_dropped_spans", `reason="refused"`) == n-4
		})
		assert.InDelta(t, n, s.metrics(n).Sum(otelHistogram+"_count"), 0)
	})
	t.Run("its exporter blocks", func(t *testing.T) {
		s := publish(t, smallQueue+", block_on_overflow: true}\nexporters::otlp_http::retry_on_failure: {initial_interval: 20ms, max_interval: 20ms}")
		s.startBackend()
		assert.Len(t, s.spans(n), n)
	})
}
