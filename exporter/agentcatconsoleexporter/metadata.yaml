display_name: AgentCat Console Exporter
type: agentcat_console
github_project: otelcol-agentcat/collector
description: Prints one line for each event on standard output.

sending_queue:
  support: omitted
  rationale: It never waits for standard output, and there is nothing to retry.

status:
  class: exporter
  disable_codecov_badge: true
  stability:
    alpha: [logs]

attributes:
  exporter:
    description: The exporter's name in the configuration.
    type: string
  reason:
    description: queue_full if the console did not keep up, and unredacted if the event could not be redacted.
    type: string

# The name and description are those of the other exporters, so that one alert covers all outputs.
telemetry:
  metrics:
    exporter_agentcat_dropped_events:
      enabled: true
      description: Events that the exporter refused, or gave up in whole or in part.
      stability: alpha
      unit: "{event}"
      attributes: [exporter, reason]
      sum:
        value_type: int
        monotonic: true
