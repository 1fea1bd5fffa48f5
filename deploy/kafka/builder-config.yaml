# A collector for both sides of Kafka. docs/kafka.md explains it.
# Build it from the repository's root: make build-kafka
dist:
  module: github.com/otelcol-agentcat/collector/cmd/otelcol-agentcat-kafka
  name: otelcol-agentcat-kafka
  description: OpenTelemetry Collector with AgentCat analytics for MCP servers, and Kafka
  version: 0.3.0
  output_path: ./_build/kafka

receivers:
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/receiver/agentcatreceiver
    path: .
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/kafkareceiver v0.165.0

processors:
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor
    path: .
  - gomod: go.opentelemetry.io/collector/processor/memorylimiterprocessor v0.166.0

exporters:
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/exporter/agentcatexporter
    path: .
  # Contrib's, behind the queue of our other exporters.
  - gomod: github.com/otelcol-agentcat/collector/deploy/kafka/kafkaexporter v0.0.0
    path: deploy/kafka/kafkaexporter

extensions:
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/extension/filestorageextension
    path: .
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension v0.166.0

converters:
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/reloadconverter
    path: .

providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.72.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.72.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.72.0
