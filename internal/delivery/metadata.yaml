type: delivery
github_project: otelcol-agentcat/collector

status:
  class: pkg
  disable_codecov_badge: true
  stability:
    alpha: [logs]

attributes:
  cause:
    description: The HTTP status, network, timeout, or refused by Kafka.
    type: string
  exporter:
    description: The exporter's name in the configuration.
    type: string
  problem:
    description: unavailable or damaged.
    type: string
  reason:
    description: Why the event was not delivered. docs/delivery.md lists the values.
    type: string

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
    exporter_agentcat_failed_requests:
      enabled: true
      description: HTTP requests that failed, whether or not they are retried.
      stability: alpha
      unit: "{request}"
      attributes: [exporter, cause]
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
