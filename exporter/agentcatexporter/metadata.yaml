display_name: AgentCat Exporter
type: agentcat
github_project: otelcol-agentcat/collector
description: Delivers events to the AgentCat API, at least once.

sending_queue:
  support: has_overrides
  overrides:
    enabled: true
    sizer: items
    queue_size: 100000
    num_consumers: 64
    batch:
      enabled: false

status:
  class: exporter
  disable_codecov_badge: true
  stability:
    alpha: [logs]

tests:
  config:
    endpoint: http://localhost:1
