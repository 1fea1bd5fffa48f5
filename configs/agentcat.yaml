# Redacts events and delivers them to AgentCat, through a queue on disk. Set AGENTCAT_PROJECT_ID.
# MCP clients connect to http://localhost:4331, with the server's own path. SDKs and agentcat-stdio post to port 4330.
receivers:
  agentcat:
    project_id: ${env:AGENTCAT_PROJECT_ID:-}
    events:
      endpoint: localhost:${env:AGENTCAT_PORT_EVENTS:-4330}
    gateway:
      endpoint: localhost:${env:AGENTCAT_PORT_GATEWAY:-4331}
      servers:
        - upstream:
            endpoint: ${env:MCP_UPSTREAM:-http://localhost:3000}

processors:
  agentcat_redact:

exporters:
  agentcat:
    # Named, since AGENTCAT_API_URL on this machine probably points the SDKs at this collector.
    endpoint: https://api.agentcat.com
    sending_queue:
      storage: file_storage

extensions:
  file_storage:
    directory: ${env:AGENTCAT_QUEUE_DIR:-agentcat-queue}
    create_directory: true

service:
  extensions: [file_storage]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: localhost
                port: ${env:AGENTCAT_PORT_METRICS:-8888}
                without_scope_info: true
                without_type_suffix: true
                without_units: true
  pipelines:
    logs:
      receivers: [agentcat]
      processors: [agentcat_redact]
      exporters: [agentcat]
