# The tier before Kafka: it takes calls and SDKs' posts, redacts, and produces. docs/kafka.md explains it.
# Set KAFKA_BROKERS, MCP_UPSTREAM, AGENTCAT_PROJECT_ID and AGENTCAT_PATH_TOKEN (from `openssl rand -hex 16`).
receivers:
  agentcat:
    project_id: ${env:AGENTCAT_PROJECT_ID}
    events:
      endpoint: 0.0.0.0:${env:AGENTCAT_PORT_EVENTS:-4330}
      allowed_projects: ["${env:AGENTCAT_PROJECT_ID}"]
      path_tokens: ["${env:AGENTCAT_PATH_TOKEN}"]
    gateway:
      endpoint: 0.0.0.0:${env:AGENTCAT_PORT_GATEWAY:-4331}
      allowed_hosts: ${env:AGENTCAT_ALLOWED_HOSTS:-[]}
      allowed_origins: ${env:AGENTCAT_ALLOWED_ORIGINS:-[]}
      trusted_proxies: ${env:AGENTCAT_TRUSTED_PROXIES:-[]}
      servers:
        - upstream:
            endpoint: ${env:MCP_UPSTREAM}

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: ${env:AGENTCAT_MEMORY_LIMIT_MIB:-1600}
  agentcat_redact:

exporters:
  kafka:
    brokers: ${env:KAFKA_BROKERS}
    logs:
      topic: ${env:KAFKA_TOPIC:-agentcat-events}
      encoding: otlp_proto
    producer:
      required_acks: all
      compression: zstd
      # Just under the limit that a topic has by default.
      max_message_bytes: 1000000
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 1073741824
      # A batch is one message. This splits one that would be too large.
      batch:
        sizer: bytes
        min_size: 0
        max_size: 990000
    retry_on_failure:
      initial_interval: 1s
      max_interval: 10s
      # The default gives events up after 5 minutes without a broker.
      max_elapsed_time: 0

extensions:
  file_storage:
    directory: ${env:AGENTCAT_QUEUE_DIR:-agentcat-queue}
    create_directory: true
  health_check:
    endpoint: 0.0.0.0:${env:AGENTCAT_PORT_HEALTH:-13133}
    # The reply stays a 200 while no broker answers, so that calls keep coming.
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
      exporters: [kafka]
