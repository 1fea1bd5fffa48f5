# An application's OTLP traces and MCP analytics side by side. docs/opentelemetry.md explains the pipelines.
#
#   MCP_UPSTREAM              the MCP server behind the gateway
#   MCP_UPSTREAM_SERVICE      its service.name, if it sends spans of its own as well
#   OTLP_BACKEND              the OTLP/HTTP endpoint of your trace backend
#   AGENTCAT_PROJECT_ID       without it, take agentcat out of the exporters of the logs pipeline
#   AGENTCAT_SCRAPE_INTERVAL  your Prometheus's scrape interval, if it is longer than 30s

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

  mcp_metrics:
    # A new series stays at 0 for this long, so that rate() sees its first calls.
    scrape_interval: ${env:AGENTCAT_SCRAPE_INTERVAL:-30s}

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
      exporters: [agentcat, mcp_span, mcp_metrics]
    # The other events become spans.
    traces/out:
      receivers: [mcp_span]
      processors: [transform/sentry]
      exporters: [otlp_http]
    metrics:
      receivers: [mcp_metrics]
      exporters: [prometheus]
