dist:
  module: github.com/otelcol-agentcat/collector/cmd/otelcol-agentcat
  name: otelcol-agentcat
  description: OpenTelemetry Collector with AgentCat analytics for MCP servers
  version: 0.3.0
  output_path: ./_build/src

receivers:
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/receiver/agentcatreceiver
    path: .
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.166.0

processors:
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor
    path: .
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/processor/mcpdedupprocessor
    path: .
  - gomod: go.opentelemetry.io/collector/processor/memorylimiterprocessor v0.166.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/filterprocessor v0.166.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/transformprocessor v0.166.0

exporters:
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/exporter/agentcatexporter
    path: .
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/exporter/agentcatexplorerexporter
    path: .
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/exporter/agentcatdatadogexporter
    path: .
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/exporter/agentcatsentryexporter
    path: .
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/exporter/agentcatposthogexporter
    path: .
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/exporter/agentcatconsoleexporter
    path: .
  - gomod: go.opentelemetry.io/collector/exporter/debugexporter v0.166.0
  - gomod: go.opentelemetry.io/collector/exporter/nopexporter v0.166.0
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.166.0
  - gomod: go.opentelemetry.io/collector/exporter/otlphttpexporter v0.166.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter v0.166.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/prometheusexporter v0.166.0

connectors:
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/connector/mcpmetricsconnector
    path: .
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/connector/mcpspanconnector
    path: .
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/connector/spanmetricsconnector v0.166.0

extensions:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/basicauthextension v0.166.0
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/extension/filestorageextension
    path: .
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/extension/mcprecentcallsextension
    path: .
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension v0.166.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/bearertokenauthextension v0.166.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/oidcauthextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/pprofextension v0.166.0

converters:
  - gomod: github.com/otelcol-agentcat/collector v0.0.0
    import: github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/reloadconverter
    path: .

providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.72.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.72.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.72.0
