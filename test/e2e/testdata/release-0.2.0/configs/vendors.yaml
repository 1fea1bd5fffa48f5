# Redacts events once, and delivers them to AgentCat, Datadog, Sentry and PostHog, each through its own queue on disk.
# Set DD_API_KEY, SENTRY_DSN and POSTHOG_API_KEY, or remove the exporters that you do not use. See docs/vendors.md.
receivers:
  agentcat:
    # Without a project, events go to the vendors only.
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
    endpoint: https://api.agentcat.com
    sending_queue:
      storage: file_storage
  agentcat_datadog:
    api_key: ${env:DD_API_KEY}
    site: ${env:DD_SITE:-datadoghq.com}
    service: ${env:DD_SERVICE:-mcp}
    env: ${env:DD_ENV:-}
    sending_queue:
      storage: file_storage
      queue_size: 100000
  agentcat_sentry:
    dsn: ${env:SENTRY_DSN}
    environment: ${env:SENTRY_ENVIRONMENT:-}
    enable_tracing: true
    # True fills Sentry's MCP dashboards, and renames the transactions.
    mcp_analytics: ${env:SENTRY_MCP_ANALYTICS:-false}
    sending_queue:
      storage: file_storage
      queue_size: 100000
  agentcat_posthog:
    api_key: ${env:POSTHOG_API_KEY}
    endpoint: ${env:POSTHOG_HOST:-https://us.i.posthog.com}
    enable_ai_tracing: true
    # True fills PostHog's MCP analytics, and renames the events and their properties.
    mcp_analytics: ${env:POSTHOG_MCP_ANALYTICS:-false}
    sending_queue:
      storage: file_storage
      queue_size: 100000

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
      exporters: [agentcat, agentcat_datadog, agentcat_sentry, agentcat_posthog]
