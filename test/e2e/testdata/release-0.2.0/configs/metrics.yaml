# Prometheus metrics for an MCP server, with no account and no trace backend. docs/metrics.md has the queries.
# MCP clients connect to http://localhost:4331, with the server's own path. SDKs and agentcat-stdio post to port 4330.
# Prometheus scrapes port 8889 for the calls, and 8888 for the collector's own metrics.
#
#   MCP_UPSTREAM              the MCP server behind the gateway
#   AGENTCAT_SCRAPE_INTERVAL  your Prometheus's scrape interval, if it is longer than 30s

receivers:
  agentcat:
    events:
      endpoint: localhost:${env:AGENTCAT_PORT_EVENTS:-4330}
    gateway:
      endpoint: localhost:${env:AGENTCAT_PORT_GATEWAY:-4331}
      servers:
        - upstream:
            endpoint: ${env:MCP_UPSTREAM:-http://localhost:3000}
          # Metrics need no intent and no session, so the tools stay as the server lists them.
          mode: observe

processors:
  # Callers write the names that become labels, so secrets in them are masked.
  agentcat_redact:

connectors:
  mcp_metrics:
    # A new series stays at 0 for this long, so that rate() sees its first calls.
    scrape_interval: ${env:AGENTCAT_SCRAPE_INTERVAL:-30s}

exporters:
  prometheus:
    endpoint: localhost:${env:AGENTCAT_PORT_PROMETHEUS:-8889}
    without_scope_info: true

service:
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
    logs:
      receivers: [agentcat]
      processors: [agentcat_redact]
      exporters: [mcp_metrics]
    metrics:
      receivers: [mcp_metrics]
      exporters: [prometheus]
