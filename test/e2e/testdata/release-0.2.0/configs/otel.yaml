# An application's OTLP traces and MCP analytics side by side. docs/opentelemetry.md explains the pipelines.
#
#   MCP_UPSTREAM          the MCP server behind the gateway
#   MCP_UPSTREAM_SERVICE  its service.name, if it sends spans of its own as well
#   OTLP_BACKEND          the OTLP/HTTP endpoint of your trace backend
#   AGENTCAT_PROJECT_ID   without it, take agentcat out of the exporters of the logs pipeline

receivers:
  agentcat:
    project_id: ${env:AGENTCAT_PROJECT_ID:-}
    events:
      endpoint: localhost:${env:AGENTCAT_PORT_EVENTS:-4330}
    gateway:
      endpoint: localhost:${env:AGENTCAT_PORT_GATEWAY:-4331}
      servers:
        - upstream:
            endpoint: ${env:MCP_UPSTREAM:-http://localhost:3000}
  otlp:
    protocols:
      grpc:
        endpoint: localhost:${env:AGENTCAT_PORT_OTLP_GRPC:-4317}
      http:
        endpoint: localhost:${env:AGENTCAT_PORT_OTLP_HTTP:-4318}

processors:
  memory_limiter:
    check_interval: 1s
    limit_percentage: 80
    spike_limit_percentage: 20

  agentcat_redact:

  # A server that is instrumented and behind the gateway reports each call twice. Count the gateway's report.
  filter/once:
    log_conditions:
      - >-
        log.attributes["agentcat.origin"] == "span" and
        resource.attributes["service.name"] == "${env:MCP_UPSTREAM_SERVICE:-}"
    trace_conditions:
      - >-
        span.attributes["agentcat.event.id"] == nil and
        resource.attributes["service.name"] == "${env:MCP_UPSTREAM_SERVICE:-}"

  # span_metrics counts every span that it gets.
  filter/mcp_server:
    trace_conditions:
      - span.kind != SPAN_KIND_SERVER or span.attributes["mcp.method.name"] == nil

  # The names that Sentry's MCP dashboard groups by. Other backends do not need them.
  transform/sentry:
    trace_statements:
      - conditions:
          - span.kind == SPAN_KIND_SERVER and span.attributes["mcp.method.name"] != nil
        statements:
          - set(span.attributes["sentry.op"], "mcp.server")
          - set(span.attributes["mcp.tool.name"], span.attributes["gen_ai.tool.name"]) where span.attributes["gen_ai.tool.name"] != nil
          - set(span.attributes["mcp.prompt.name"], span.attributes["gen_ai.prompt.name"]) where span.attributes["gen_ai.prompt.name"] != nil
          - set(span.attributes["mcp.transport"], "http") where span.attributes["network.transport"] == "tcp"
          - set(span.attributes["mcp.transport"], "stdio") where span.attributes["network.transport"] == "pipe"

connectors:
  mcp_span:
    project_id: ${env:AGENTCAT_PROJECT_ID:-}

  span_metrics:
    namespace: mcp.server.operation
    histogram:
      unit: s
      explicit:
        buckets: [10ms, 20ms, 50ms, 100ms, 200ms, 500ms, 1s, 2s, 5s, 10s, 30s, 60s, 120s, 300s]
    dimensions:
      - name: mcp.method.name
      - name: gen_ai.tool.name
      - name: gen_ai.prompt.name
      - name: error.type
      # OTEL_SEMCONV_STABILITY_OPT_IN and your servers decide which of these two a span has.
      - name: rpc.response.status_code
      - name: rpc.status_code
      - name: mcp.protocol.version
      - name: network.transport
      - name: mcp.client.name
      - name: service.version
    exclude_dimensions: [span.name, span.kind, status.code, collector.instance.id]
    # Callers choose the names of tools and clients, and senders those of services, so all are bounded.
    aggregation_cardinality_limit: 1000
    series_expiration: 24h
    resource_metrics_key_attributes: [service.name]
    resource_metrics_cache_size: 100
    metrics_flush_interval: 15s

exporters:
  agentcat:
    # Named, since AGENTCAT_API_URL on this machine probably points the SDKs at this collector.
    endpoint: https://api.agentcat.com
    sending_queue:
      storage: file_storage
  otlp_http:
    endpoint: ${env:OTLP_BACKEND:-http://localhost:14318}
    sending_queue:
      sizer: items
      queue_size: 100000
      batch:
        min_size: 512
        max_size: 2048
  prometheus:
    endpoint: localhost:${env:AGENTCAT_PORT_PROMETHEUS:-8889}

extensions:
  file_storage:
    directory: ${env:AGENTCAT_QUEUE_DIR:-agentcat-queue}
    create_directory: true

service:
  extensions: [file_storage]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: localhost
                port: ${env:AGENTCAT_PORT_METRICS:-8888}
                without_scope_info: true
                without_type_suffix: true
                without_units: true
  pipelines:
    # The application's traces, with the payloads of MCP spans redacted.
    traces:
      receivers: [otlp]
      processors: [memory_limiter, agentcat_redact]
      exporters: [otlp_http]
    # The spans of instrumented MCP servers become events.
    traces/in:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [mcp_span]
    # Filters come after redaction, because at debug level they log what they see.
    logs:
      receivers: [agentcat, mcp_span]
      processors: [memory_limiter, agentcat_redact, filter/once]
      exporters: [agentcat, mcp_span]
    # The other events become spans.
    traces/out:
      receivers: [mcp_span]
      processors: [transform/sentry]
      exporters: [otlp_http]
    traces/metrics:
      receivers: [otlp, mcp_span]
      processors: [memory_limiter, agentcat_redact, filter/mcp_server, filter/once]
      exporters: [span_metrics]
    metrics:
      receivers: [span_metrics]
      exporters: [prometheus]
