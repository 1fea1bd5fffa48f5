display_name: AgentCat Datadog Exporter
type: agentcat_datadog
github_project: otelcol-agentcat/collector
description: Sends events to Datadog as logs and metrics.

sending_queue:
  support: has_overrides
  overrides:
    enabled: true
    sizer: items
    queue_size: 10000
    num_consumers: 8
    batch:
      enabled: true
      flush_timeout: 1s
      sizer: items
      min_size: 500
      max_size: 1000

status:
  class: exporter
  disable_codecov_badge: true
  stability:
    alpha: [logs]

tests:
  config:
    api_key: test
    service: test
    logs_endpoint: http://localhost:1/api/v2/logs
    metrics_endpoint: http://localhost:1/api/v1/series
