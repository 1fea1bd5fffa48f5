# The explorer for a fleet: every collector writes to one ClickHouse database, and any of them serves the explorer.
# Set MCP_UPSTREAM, CLICKHOUSE_ENDPOINT and CLICKHOUSE_PASSWORD. docs/clickhouse.md explains it.
# It listens on loopback. Before you open the explorer's port to others, see docs/sharing.md.
receivers:
  agentcat:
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
  agentcat_explorer:
    endpoint: localhost:${env:AGENTCAT_PORT_EXPLORER:-4332}
    retention: ${env:AGENTCAT_RETENTION:-30d}
    clickhouse:
      endpoint: ${env:CLICKHOUSE_ENDPOINT:-http://localhost:8123}
      database: ${env:CLICKHOUSE_DATABASE:-agentcat}
      username: ${env:CLICKHOUSE_USERNAME:-default}
      password: ${env:CLICKHOUSE_PASSWORD:-}
    # A post gets its 202 once its events are in this queue on disk. They wait there while the database is down.
    sending_queue:
      storage: file_storage
      queue_size: 200000
      # ClickHouse prefers few and large inserts.
      batch:
        flush_timeout: 1s
        min_size: 2000
        max_size: 2000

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
      exporters: [agentcat_explorer]
