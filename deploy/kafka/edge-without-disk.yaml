# Goes over edge.yaml, as a second --config. An SDK's post then gets its 202 only once Kafka has it.
exporters:
  kafka:
    sending_queue:
      storage: null
      wait_for_result: true
      queue_size: 268435456

service:
  extensions: [health_check]
