display_name: MCP Span Connector
type: mcp_span
github_project: otelcol-agentcat/collector
description: Turns AgentCat events into OpenTelemetry spans, and the spans of instrumented MCP servers into events.

status:
  class: connector
  disable_codecov_badge: true
  stability:
    alpha: [logs_to_traces, traces_to_logs]

attributes:
  reason:
    description: The cause. The README explains the values.
    type: string
    enum: [queue_full, refused, shutdown]

telemetry:
  metrics:
    connector_mcp_span_dropped_spans:
      enabled: true
      description: Spans made from events that a traces pipeline did not take.
      stability: alpha
      unit: "{span}"
      attributes: [reason]
      sum:
        value_type: int
        monotonic: true
    connector_mcp_span_events:
      enabled: true
      description: Events made from spans that the logs pipelines took.
      stability: alpha
      unit: "{event}"
      sum:
        value_type: int
        monotonic: true
    connector_mcp_span_spans:
      enabled: true
      description: Spans made from events that the traces pipelines took.
      stability: alpha
      unit: "{span}"
      sum:
        value_type: int
        monotonic: true
