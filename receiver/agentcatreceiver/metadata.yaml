display_name: AgentCat Receiver
type: agentcat
github_project: otelcol-agentcat/collector
description: Takes events from AgentCat's SDKs, and records the calls that pass through its gateway to MCP servers.

status:
  class: receiver
  disable_codecov_badge: true
  stability:
    alpha: [logs]

tests:
  config:
    events:
      endpoint: localhost:0
    gateway:
      endpoint: localhost:0
      servers:
        - upstream:
            endpoint: http://localhost:3000/mcp

attributes:
  listener:
    description: The listener that took the request.
    type: string
    enum: [events, gateway]
  outcome:
    description: Whether it worked.
    type: string
    enum: [success, failure]
  reason:
    description: The cause. The README lists the values.
    type: string

telemetry:
  metrics:
    receiver_agentcat_buffer_size:
      enabled: true
      description: Size of the gateway's events that wait for the pipeline.
      stability: alpha
      unit: "By"
      gauge:
        value_type: int
        async: true
    receiver_agentcat_calls:
      enabled: true
      description: Calls that the gateway recorded. Each is then accepted by the pipeline or dropped.
      stability: alpha
      unit: "{call}"
      sum:
        value_type: int
        monotonic: true
    receiver_agentcat_dropped_events:
      enabled: true
      description: Events of the gateway that the pipeline did not take, and events that were lost in agentcat-stdio's spool.
      stability: alpha
      unit: "{event}"
      attributes: [reason]
      sum:
        value_type: int
        monotonic: true
    receiver_agentcat_open_streams:
      enabled: true
      description: SSE streams that the gateway is relaying.
      stability: alpha
      unit: "{stream}"
      sum:
        value_type: int
        monotonic: false
        async: true
    receiver_agentcat_refused_requests:
      enabled: true
      description: Requests that the receiver refused itself.
      stability: alpha
      unit: "{request}"
      attributes: [listener, reason]
      sum:
        value_type: int
        monotonic: true
    receiver_agentcat_servers_file_invalid:
      enabled: true
      description: 1 while servers_file cannot be used and the gateway keeps the servers that it had, else 0.
      stability: alpha
      unit: "{file}"
      gauge:
        value_type: int
        async: true
    receiver_agentcat_stalled_clients:
      enabled: true
      description: Clients that the gateway cut off because they had stopped reading, and others needed the memory.
      stability: alpha
      unit: "{client}"
      sum:
        value_type: int
        monotonic: true
    receiver_agentcat_tool_listings:
      enabled: true
      description: Listings of a server's tools that the gateway made itself.
      stability: alpha
      unit: "{listing}"
      attributes: [outcome]
      sum:
        value_type: int
        monotonic: true
    receiver_agentcat_uninspected_messages:
      enabled: true
      description: Messages that passed the gateway without being read.
      stability: alpha
      unit: "{message}"
      attributes: [reason]
      sum:
        value_type: int
        monotonic: true
    receiver_agentcat_upstream_failures:
      enabled: true
      description: Requests that got 502 because the MCP server could not be reached.
      stability: alpha
      unit: "{request}"
      sum:
        value_type: int
        monotonic: true
