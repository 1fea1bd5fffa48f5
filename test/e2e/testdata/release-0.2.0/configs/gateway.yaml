# The production set-up, for a container with 2 GiB of memory and a volume. docs/production.md explains it.
# Set MCP_UPSTREAM, AGENTCAT_PROJECT_ID and AGENTCAT_PATH_TOKEN (from `openssl rand -hex 16`).
receivers:
  agentcat:
    project_id: ${env:AGENTCAT_PROJECT_ID}
    # Behind a load balancer, allow it about 5s to stop sending calls.
    shutdown_delay: ${env:AGENTCAT_SHUTDOWN_DELAY:-0s}
    events:
      endpoint: 0.0.0.0:${env:AGENTCAT_PORT_EVENTS:-4330}
      allowed_projects: ["${env:AGENTCAT_PROJECT_ID}"]
      path_tokens: ["${env:AGENTCAT_PATH_TOKEN}"]
    gateway:
      endpoint: 0.0.0.0:${env:AGENTCAT_PORT_GATEWAY:-4331}
      # Name your public host, the origins of browser clients, and your load balancer's addresses. Commas separate several.
      allowed_hosts: ${env:AGENTCAT_ALLOWED_HOSTS:-[]}
      allowed_origins: ${env:AGENTCAT_ALLOWED_ORIGINS:-[]}
      trusted_proxies: ${env:AGENTCAT_TRUSTED_PROXIES:-[]}
      shutdown_grace: ${env:AGENTCAT_SHUTDOWN_GRACE:-15s}
      servers:
        - upstream:
            endpoint: ${env:MCP_UPSTREAM}

processors:
  memory_limiter:
    check_interval: 1s
    # Events are refused from 80% of this on. Set GOMEMLIMIT to 75% of it, so that garbage alone never gets there.
    limit_mib: ${env:AGENTCAT_MEMORY_LIMIT_MIB:-1600}
  agentcat_redact:

exporters:
  agentcat:
    endpoint: ${env:AGENTCAT_DELIVERY_URL:-https://api.agentcat.com}
    sending_queue:
      storage: file_storage

extensions:
  file_storage:
    directory: ${env:AGENTCAT_QUEUE_DIR:-/var/lib/otelcol-agentcat}
    create_directory: true
    # Gives back the disk space of an outage once the queue has drained.
    compaction:
      on_rebound: true
      directory: ${env:AGENTCAT_QUEUE_DIR:-/var/lib/otelcol-agentcat}
      cleanup_on_start: true
  health_check:
    endpoint: 0.0.0.0:${env:AGENTCAT_PORT_HEALTH:-13133}
    # The reply names a full disk or a damaged queue. It stays a 200, so that calls keep coming.
    component_health: {include_recoverable_errors: false}

service:
  extensions: [file_storage, health_check]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: 0.0.0.0
                port: ${env:AGENTCAT_PORT_METRICS:-8888}
                without_scope_info: true
                without_type_suffix: true
                without_units: true
  pipelines:
    logs:
      receivers: [agentcat]
      processors: [memory_limiter, agentcat_redact]
      exporters: [agentcat]
