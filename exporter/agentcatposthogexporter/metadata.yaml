display_name: AgentCat PostHog Exporter
type: agentcat_posthog
github_project: otelcol-agentcat/collector
description: Sends events to PostHog as product events, exceptions and AI spans.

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
    endpoint: http://localhost:1
