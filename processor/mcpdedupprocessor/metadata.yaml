display_name: MCP Deduplication Processor
type: mcp_dedup
github_project: otelcol-agentcat/collector
description: Drops an MCP server's own spans of the calls that the gateway records.

status:
  class: processor
  disable_codecov_badge: true
  stability:
    alpha: [traces]
