# The tier after Kafka: it consumes redacted events, and delivers them to AgentCat. docs/kafka.md explains it.
# Set KAFKA_BROKERS.
receivers:
  kafka:
    brokers: ${env:KAFKA_BROKERS}
    group_id: agentcat
    logs:
      topics: ["${env:KAFKA_TOPIC:-agentcat-events}"]
      encoding: otlp_proto
    # The default skips what was produced before the group first joined.
    initial_offset: earliest
    message_marking:
      # A message counts as read only once its events are in the queue on disk.
      after: true
      on_error: false
      # A message that is not OTLP is logged and skipped. Otherwise it would stop its partition.
      on_permanent_error: true
    # While the queue is full or memory is short, the message is offered again, for as long as that takes.
    error_backoff:
      enabled: true
      initial_interval: 200ms
      max_interval: 5s
      multiplier: 1.5
      max_elapsed_time: 0

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: ${env:AGENTCAT_MEMORY_LIMIT_MIB:-1600}

exporters:
  agentcat:
    endpoint: ${env:AGENTCAT_DELIVERY_URL:-https://api.agentcat.com}
    sending_queue:
      storage: file_storage

extensions:
  file_storage:
    directory: ${env:AGENTCAT_QUEUE_DIR:-agentcat-queue}
    create_directory: true
  health_check:
    endpoint: 0.0.0.0:${env:AGENTCAT_PORT_HEALTH:-13133}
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
      receivers: [kafka]
      processors: [memory_limiter]
      exporters: [agentcat]
