display_name: MCP Metrics Connector
type: mcp_metrics
github_project: otelcol-agentcat/collector
description: Counts and times MCP calls from their events, by tool, client and server version, with bounded labels.

status:
  class: connector
  disable_codecov_badge: true
  stability:
    alpha: [logs_to_metrics]
