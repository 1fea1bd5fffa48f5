display_name: AgentCat Explorer Exporter
type: agentcat_explorer
github_project: otelcol-agentcat/collector
description: Keeps redacted events, and serves pages, JSON and an MCP server that say what to fix in an MCP server.

sending_queue:
  support: has_overrides
  overrides:
    enabled: true
    sizer: items
    queue_size: 20000
    num_consumers: 2
    batch:
      enabled: true
      flush_timeout: 200ms
      sizer: items
      min_size: 500
      max_size: 1000

status:
  class: exporter
  disable_codecov_badge: true
  stability:
    alpha: [logs]

attributes:
  exporter:
    description: The exporter's name in the configuration.
    type: string
  problem:
    description: What is wrong with the disk queue.
    type: string
  reason:
    description: Why the event was not kept. The README lists the values.
    type: string

# The names and descriptions are those of the other exporters, so that one alert covers all outputs.
telemetry:
  metrics:
    exporter_agentcat_delivered_events:
      enabled: true
      description: Events that the destination took whole.
      stability: alpha
      unit: "{event}"
      attributes: [exporter]
      sum:
        value_type: int
        monotonic: true
    exporter_agentcat_dropped_events:
      enabled: true
      description: Events that the exporter refused, or gave up in whole or in part.
      stability: alpha
      unit: "{event}"
      attributes: [exporter, reason]
      sum:
        value_type: int
        monotonic: true
    exporter_agentcat_skipped_records:
      enabled: true
      description: Log records that are not for this exporter.
      stability: alpha
      unit: "{record}"
      attributes: [exporter]
      sum:
        value_type: int
        monotonic: true
    exporter_agentcat_storage_problem:
      enabled: true
      description: 1 while the exporter's disk queue has that problem, and otherwise 0.
      stability: alpha
      unit: "{problem}"
      attributes: [exporter, problem]
      gauge:
        value_type: int
    exporter_agentcat_unredacted_events:
      enabled: true
      description: Events that reached the exporter without passing agentcat_redact, and got the default redaction there.
      stability: alpha
      unit: "{event}"
      attributes: [exporter]
      sum:
        value_type: int
        monotonic: true

tests:
  # The generated test would leave a store in this folder. exporter_test.go does the same in a temporary one.
  skip_lifecycle: true
  config:
    endpoint: localhost:0
