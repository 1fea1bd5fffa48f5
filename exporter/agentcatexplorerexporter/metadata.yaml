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

tests:
  # The generated test would leave a store in this folder. exporter_test.go does the same in a temporary one.
  skip_lifecycle: true
  config:
    endpoint: localhost:0
