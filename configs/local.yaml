# See your MCP server's calls, with no account. Nothing leaves this machine. otelcol-agentcat runs this when given no --config.
# Open the explorer at http://localhost:4332.
# MCP clients connect to http://localhost:4331, with the server's own path. SDKs and agentcat-stdio post to port 4330.

# Gives the explorer your own store ($AGENTCAT_DATA_DIR) and webhook ($AGENTCAT_NOTIFY_URL), and
# agentcat_redact the keys of your agentcat/redact.yaml.
local_setup: true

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

exporters:
  agentcat_explorer:
    endpoint: localhost:${env:AGENTCAT_PORT_EXPLORER:-4332}
    retention: ${env:AGENTCAT_RETENTION:-30d}
  agentcat_console:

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
      exporters: [agentcat_explorer, agentcat_console]
