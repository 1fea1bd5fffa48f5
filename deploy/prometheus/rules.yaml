# docs/metrics.md explains these alerts, and rules_test.yaml tests them.
groups:
  - name: agentcat-collector
    rules:
      # The counters of things that go wrong, under one name. The label "counter" tells them apart.
      - record: agentcat:counters:total
        expr: |
          label_replace(
            {__name__=~"otelcol_(process_uptime|connector_mcp_span_dropped_spans|(receiver|processor|exporter)_agentcat_(dropped_events|failed_requests|unredacted_events|upstream_failures|refused_requests|stalled_clients|tool_listings|uninspected_messages))"},
            "counter", "$1", "__name__", "otelcol_(.+)")

      # Such a counter first appears with a value above 0, which increase() leaves out. So its whole value counts if
      # the collector started within the window, or if the collector was scraped before the window and lacked it.
      - record: agentcat:counters:increase10m
        expr: |
          agentcat:counters:total
            and on (job, instance) agentcat:counters:total{counter="process_uptime"} < 600
          or (agentcat:counters:total unless agentcat:counters:total offset 10m)
            and on (job, instance) agentcat:counters:total{counter="process_uptime"} offset 10m
          or increase(agentcat:counters:total[10m])

      - alert: AgentCatCollectorDown
        expr: up{job=~".*agentcat.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes. Its gateway may be down."

      # The processor's reasons "rule" and "hook" are what you asked for.
      - alert: AgentCatEventsLost
        expr: |
          sum by (job, instance, counter, exporter, reason) (agentcat:counters:increase10m{counter=~".+_dropped_events", reason!~"rule|hook"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} lost events: {{ $labels.reason }}."

      - alert: AgentCatEventsUnredacted
        expr: sum by (job, instance, exporter) (agentcat:counters:increase10m{counter="exporter_agentcat_unredacted_events"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "Events reach {{ $labels.exporter }} unredacted. Add agentcat_redact to its pipeline."

      - alert: AgentCatStorageProblem
        expr: max by (job, instance, exporter, problem) (otelcol_exporter_agentcat_storage_problem) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The disk queue of {{ $labels.exporter }} is {{ $labels.problem }}."

      - alert: AgentCatQueueFilling
        expr: |
          max by (job, instance, exporter) (otelcol_exporter_queue_size{exporter=~"agentcat.*"} / otelcol_exporter_queue_capacity) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The queue of {{ $labels.exporter }} is {{ $value | humanizePercentage }} full."

      # With a window of 10 minutes, "for: 15m" means that the counter rose again at least 5 minutes later.
      - alert: AgentCatDeliveryFailing
        expr: sum by (job, instance, exporter, cause) (agentcat:counters:increase10m{counter="exporter_agentcat_failed_requests"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Requests of {{ $labels.exporter }} keep failing: {{ $labels.cause }}."

      - alert: AgentCatSpansLost
        expr: sum by (job, instance, reason) (agentcat:counters:increase10m{counter="connector_mcp_span_dropped_spans"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} lost spans, but not their events: {{ $labels.reason }}."

      - alert: AgentCatUpstreamUnreachable
        expr: sum by (job, instance) (agentcat:counters:increase10m{counter="receiver_agentcat_upstream_failures"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "Clients of {{ $labels.instance }} got 502, because it could not reach an MCP server."

      - alert: AgentCatServersFileInvalid
        expr: max by (job, instance) (otelcol_receiver_agentcat_servers_file_invalid) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use its servers_file, and a restart would fail."

      - alert: AgentCatToolListingsFailing
        expr: sum by (job, instance) (agentcat:counters:increase10m{counter="receiver_agentcat_tool_listings", outcome="failure"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot list a server's tools, so AgentCat's arguments may be reaching the server."

      - alert: AgentCatRequestsRefused
        expr: sum by (job, instance, listener, reason) (agentcat:counters:increase10m{counter="receiver_agentcat_refused_requests"}) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "The {{ $labels.listener }} listener keeps refusing requests: {{ $labels.reason }}."

      - alert: AgentCatMessagesUninspected
        expr: sum by (job, instance, reason) (agentcat:counters:increase10m{counter="receiver_agentcat_uninspected_messages"}) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "Messages keep passing the gateway unread: {{ $labels.reason }}."

      - alert: AgentCatClientsCutOff
        expr: sum by (job, instance) (agentcat:counters:increase10m{counter="receiver_agentcat_stalled_clients"}) > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} cut off clients that had stopped reading."

  # These need mcp_metrics. Set their thresholds to what your tools should do.
  - name: agentcat-calls
    rules:
      # A cancelled call or an HTTP 4xx, such as the 401 that starts a sign-in, is not the tool's failure.
      # _OTHER is left out, since it holds names that callers invented.
      - alert: MCPToolFailing
        expr: |
          (sum by (service_name, gen_ai_tool_name) (increase(mcp_server_operation_calls_total{gen_ai_tool_name!~"|_OTHER", error_type!~"|cancelled|(http_)?4.."}[10m])) >= 5)
          / sum by (service_name, gen_ai_tool_name) (increase(mcp_server_operation_calls_total[10m]))
          > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls to {{ $labels.gen_ai_tool_name }} on {{ $labels.service_name }} fail."

      - alert: MCPToolSlow
        expr: |
          histogram_quantile(0.95, sum by (le, service_name, gen_ai_tool_name) (rate(mcp_server_operation_duration_seconds_bucket{gen_ai_tool_name!~"|_OTHER"}[10m]))) > 10
          and sum by (service_name, gen_ai_tool_name) (increase(mcp_server_operation_duration_seconds_count[10m])) >= 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The p95 of {{ $labels.gen_ai_tool_name }} on {{ $labels.service_name }} is {{ $value | humanizeDuration }}."
