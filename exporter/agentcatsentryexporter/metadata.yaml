display_name: AgentCat Sentry Exporter
type: agentcat_sentry
github_project: otelcol-agentcat/collector
description: Sends events to Sentry as logs, errors and transactions.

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
    dsn: http://abc@localhost:1/1
