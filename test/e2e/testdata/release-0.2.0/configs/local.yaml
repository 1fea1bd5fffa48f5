# See your MCP server's calls, with no account. Nothing leaves this machine.
# Open the explorer at http://localhost:4332.
# MCP clients connect to http://localhost:4331, with the server's own path. SDKs and agentcat-stdio post to port 4330.
receivers:
  agentcat:
    events:
      endpoint: localhost:${env:AGENTCAT_PORT_EVENTS:-4330}
    # Takes in what agentcat-stdio left on disk while no collector ran.
    spool:
    gateway:
      endpoint: localhost:${env:AGENTCAT_PORT_GATEWAY:-4331}
      servers:
        - upstream:
            endpoint: ${env:MCP_UPSTREAM:-http://localhost:3000}

processors:
  agentcat_redact:
  # What agentcat-replay sends is in a file already.
  filter/not_replayed:
    log_conditions:
      - log.attributes["agentcat.replayed"] == true

exporters:
  agentcat_explorer:
    endpoint: localhost:${env:AGENTCAT_PORT_EXPLORER:-4332}
    retention: ${env:AGENTCAT_RETENTION:-720h}
    sqlite:
      directory: agentcat-data
    # A replay or a full spool can come faster than the store writes. They wait for it, and calls never do.
    sending_queue:
      block_on_overflow: true
  agentcat_console:
  file:
    path: agentcat-events.jsonl
    append: true

service:
  telemetry:
    logs:
      disable_caller: true
      disable_zap_resource: true
    metrics:
      level: none
  pipelines:
    logs/explorer:
      receivers: [agentcat]
      processors: [agentcat_redact]
      exporters: [agentcat_explorer]
    logs/file:
      receivers: [agentcat]
      processors: [agentcat_redact, filter/not_replayed]
      exporters: [agentcat_console, file]
