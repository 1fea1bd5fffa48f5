# promtool test rules deploy/prometheus/rules_test.yaml
# A series has one value a minute. "_" is a minute without a sample, and "3+1x20" is 3 followed by 20 steps of 1.
rule_files: [rules.yaml]

tests:
  - name: a loss counts though its counter first appears with it, and only for ten minutes
    interval: 1m
    input_series:
      - &uptime {series: 'otelcol_process_uptime{job="agentcat", instance="a"}', values: 86400+60x60}
      - {series: 'otelcol_exporter_agentcat_dropped_events{job="agentcat", instance="a", exporter="agentcat", reason="rejected"}', values: _x15 3x19 4x20}
    promql_expr_test:
      - expr: sum(agentcat:counters:increase10m{reason="rejected"})
        eval_time: 20m
        exp_samples: [{value: 3}]
    alert_rule_test:
      - {alertname: AgentCatEventsLost, eval_time: 14m}
      - alertname: AgentCatEventsLost
        eval_time: 15m
        exp_alerts: &rejected
          - exp_labels: {severity: critical, job: agentcat, instance: a, counter: exporter_agentcat_dropped_events, exporter: agentcat, reason: rejected}
            exp_annotations: {summary: "a lost events: rejected."}
      - {alertname: AgentCatEventsLost, eval_time: 24m, exp_alerts: *rejected}
      - {alertname: AgentCatEventsLost, eval_time: 26m}
      - {alertname: AgentCatEventsLost, eval_time: 35m, exp_alerts: *rejected}
      - {alertname: AgentCatEventsLost, eval_time: 46m}

  - name: a loss at each start counts, though the counter never changes
    interval: 1m
    input_series:
      - {series: 'otelcol_process_uptime{job="agentcat", instance="a"}', values: 10+60x19 10+60x19}
      - {series: 'otelcol_exporter_agentcat_dropped_events{job="agentcat", instance="a", exporter="agentcat", reason="rejected"}', values: 3x39}
    alert_rule_test:
      - {alertname: AgentCatEventsLost, eval_time: 0m, exp_alerts: *rejected}
      - {alertname: AgentCatEventsLost, eval_time: 19m}
      - {alertname: AgentCatEventsLost, eval_time: 20m, exp_alerts: *rejected}
      - {alertname: AgentCatEventsLost, eval_time: 31m}

  - name: an old loss is not new when scraping begins, or after a scrape that failed
    interval: 1m
    input_series:
      - {series: 'otelcol_process_uptime{job="agentcat", instance="a"}', values: 86400+60x14 stale 87360+60x20}
      - {series: 'otelcol_exporter_agentcat_dropped_events{job="agentcat", instance="a", exporter="agentcat", reason="rejected"}', values: 3x14 stale 3x20}
    alert_rule_test:
      - {alertname: AgentCatEventsLost, eval_time: 1m}
      - {alertname: AgentCatEventsLost, eval_time: 16m}
      - {alertname: AgentCatEventsLost, eval_time: 25m}

  - name: the receiver's and the processor's losses count, but not what a rule or a hook dropped
    interval: 1m
    input_series:
      - *uptime
      - {series: 'otelcol_receiver_agentcat_dropped_events{job="agentcat", instance="a", reason="buffer_full"}', values: 1+1x20}
      - {series: 'otelcol_processor_agentcat_dropped_events{job="agentcat", instance="a", reason="rule_error"}', values: 1+1x20}
      - {series: 'otelcol_processor_agentcat_dropped_events{job="agentcat", instance="a", reason="rule"}', values: 1+1x20}
      - {series: 'otelcol_processor_agentcat_dropped_events{job="agentcat", instance="a", reason="hook"}', values: 1+1x20}
    alert_rule_test:
      - alertname: AgentCatEventsLost
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: agentcat, instance: a, counter: receiver_agentcat_dropped_events, reason: buffer_full}
            exp_annotations: {summary: "a lost events: buffer_full."}
          - exp_labels: {severity: critical, job: agentcat, instance: a, counter: processor_agentcat_dropped_events, reason: rule_error}
            exp_annotations: {summary: "a lost events: rule_error."}

  - name: these fire the first time that it happens, and end by themselves
    interval: 1m
    input_series:
      - *uptime
      - {series: 'otelcol_exporter_agentcat_unredacted_events{job="agentcat", instance="a", exporter="agentcat"}', values: _x15 1x20}
      - {series: 'otelcol_connector_mcp_span_dropped_spans{job="agentcat", instance="a", reason="refused"}', values: _x15 1x20}
      - {series: 'otelcol_receiver_agentcat_upstream_failures{job="agentcat", instance="a"}', values: _x15 1x20}
      - {series: 'otelcol_receiver_agentcat_stalled_clients{job="agentcat", instance="a"}', values: _x15 1x20}
    alert_rule_test:
      - alertname: AgentCatEventsUnredacted
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: agentcat, instance: a, exporter: agentcat}
            exp_annotations: {summary: Events reach agentcat unredacted. Add agentcat_redact to its pipeline.}
      - alertname: AgentCatSpansLost
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: agentcat, instance: a, reason: refused}
            exp_annotations: {summary: "a lost spans, but not their events: refused."}
      - alertname: AgentCatUpstreamUnreachable
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: agentcat, instance: a}
            exp_annotations: {summary: "Clients of a got 502, because it could not reach an MCP server."}
      - alertname: AgentCatClientsCutOff
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: info, job: agentcat, instance: a}
            exp_annotations: {summary: a cut off clients that had stopped reading.}
      - {alertname: AgentCatEventsLost, eval_time: 15m}
      - {alertname: AgentCatEventsUnredacted, eval_time: 26m}
      - {alertname: AgentCatSpansLost, eval_time: 26m}
      - {alertname: AgentCatUpstreamUnreachable, eval_time: 26m}
      - {alertname: AgentCatClientsCutOff, eval_time: 26m}

  - name: these fire when it keeps happening
    interval: 1m
    input_series:
      - *uptime
      - {series: 'otelcol_exporter_agentcat_failed_requests{job="agentcat", instance="a", exporter="agentcat", cause="503"}', values: _x15 1+1x20}
      - {series: 'otelcol_receiver_agentcat_tool_listings{job="agentcat", instance="a", outcome="failure"}', values: _x15 1+1x20}
      - {series: 'otelcol_receiver_agentcat_refused_requests{job="agentcat", instance="a", listener="gateway", reason="host"}', values: _x15 1+1x20}
      - {series: 'otelcol_receiver_agentcat_uninspected_messages{job="agentcat", instance="a", reason="too_large"}', values: _x15 1+1x20}
    alert_rule_test:
      - alertname: AgentCatDeliveryFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: agentcat, instance: a, exporter: agentcat, cause: "503"}
            exp_annotations: {summary: "Requests of agentcat keep failing: 503."}
      - alertname: AgentCatToolListingsFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: agentcat, instance: a}
            exp_annotations: {summary: "a cannot list a server's tools, so AgentCat's arguments may be reaching the server."}
      - alertname: AgentCatRequestsRefused
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: info, job: agentcat, instance: a, listener: gateway, reason: host}
            exp_annotations: {summary: "The gateway listener keeps refusing requests: host."}
      - alertname: AgentCatMessagesUninspected
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: info, job: agentcat, instance: a, reason: too_large}
            exp_annotations: {summary: "Messages keep passing the gateway unread: too_large."}

  - name: and not for two bad minutes, nor for listings that work
    interval: 1m
    input_series:
      - *uptime
      - {series: 'otelcol_exporter_agentcat_failed_requests{job="agentcat", instance="a", exporter="agentcat", cause="503"}', values: _x15 9 20x20}
      - {series: 'otelcol_receiver_agentcat_tool_listings{job="agentcat", instance="a", outcome="failure"}', values: _x15 9 20x20}
      - {series: 'otelcol_receiver_agentcat_tool_listings{job="agentcat", instance="a", outcome="success"}', values: 1+1x40}
      - {series: 'otelcol_receiver_agentcat_refused_requests{job="agentcat", instance="a", listener="gateway", reason="host"}', values: _x15 9 20x20}
      - {series: 'otelcol_receiver_agentcat_uninspected_messages{job="agentcat", instance="a", reason="too_large"}', values: _x15 9 20x20}
    alert_rule_test:
      - {alertname: AgentCatDeliveryFailing, eval_time: 24m}
      - {alertname: AgentCatDeliveryFailing, eval_time: 30m}
      - {alertname: AgentCatToolListingsFailing, eval_time: 24m}
      - {alertname: AgentCatToolListingsFailing, eval_time: 30m}
      - {alertname: AgentCatRequestsRefused, eval_time: 24m}
      - {alertname: AgentCatRequestsRefused, eval_time: 30m}
      - {alertname: AgentCatMessagesUninspected, eval_time: 24m}
      - {alertname: AgentCatMessagesUninspected, eval_time: 30m}

  - name: a state fires when it lasts, and not for one minute or for another program
    interval: 1m
    input_series:
      - {series: 'up{job="agentcat", instance="a"}', values: 1 0 1x7 0x10}
      - {series: 'up{job="postgres", instance="b"}', values: 0x20}
      - {series: 'otelcol_exporter_agentcat_storage_problem{job="agentcat", instance="a", exporter="agentcat", problem="unavailable"}', values: 0 1 0x7 1x10}
      - {series: 'otelcol_exporter_agentcat_storage_problem{job="agentcat", instance="a", exporter="agentcat", problem="damaged"}', values: 0x20}
      - {series: 'otelcol_receiver_agentcat_servers_file_invalid{job="agentcat", instance="a"}', values: 0 1 0x7 1x10}
      - {series: 'otelcol_exporter_queue_size{job="agentcat", instance="a", exporter="agentcat", data_type="logs"}', values: 0 90 50x7 60x10}
      - {series: 'otelcol_exporter_queue_capacity{job="agentcat", instance="a", exporter="agentcat", data_type="logs"}', values: 100x20}
      - {series: 'otelcol_exporter_queue_size{job="other", instance="b", exporter="kafka", data_type="logs"}', values: 100x20}
      - {series: 'otelcol_exporter_queue_capacity{job="other", instance="b", exporter="kafka", data_type="logs"}', values: 100x20}
    alert_rule_test:
      - {alertname: AgentCatCollectorDown, eval_time: 1m}
      - {alertname: AgentCatStorageProblem, eval_time: 1m}
      - {alertname: AgentCatServersFileInvalid, eval_time: 1m}
      - {alertname: AgentCatQueueFilling, eval_time: 1m}
      - {alertname: AgentCatQueueFilling, eval_time: 9m}
      - alertname: AgentCatCollectorDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: agentcat, instance: a}
            exp_annotations: {summary: a does not answer scrapes. Its gateway may be down.}
      - alertname: AgentCatStorageProblem
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: agentcat, instance: a, exporter: agentcat, problem: unavailable}
            exp_annotations: {summary: The disk queue of agentcat is unavailable.}
      - alertname: AgentCatServersFileInvalid
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: agentcat, instance: a}
            exp_annotations: {summary: "a cannot use its servers_file, and a restart would fail."}
      - alertname: AgentCatQueueFilling
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: agentcat, instance: a, exporter: agentcat}
            exp_annotations: {summary: The queue of agentcat is 60% full.}

  - name: a tool fails by its server's errors, in both forms of the conventions
    interval: 1m
    input_series:
      - {series: 'mcp_server_operation_calls_total{service_name="orders", gen_ai_tool_name="refund"}', values: 0+7x40}
      - {series: 'mcp_server_operation_calls_total{service_name="orders", gen_ai_tool_name="refund", error_type="tool_error"}', values: 0+1x15 15x24}
      - {series: 'mcp_server_operation_calls_total{service_name="orders", gen_ai_tool_name="refund", error_type="http_500"}', values: 0+1x15 15x24}
      - {series: 'mcp_server_operation_calls_total{service_name="orders", gen_ai_tool_name="refund", error_type="500"}', values: 0+1x15 15x24}
      # None of these is a failing tool.
      - {series: 'mcp_server_operation_calls_total{service_name="orders", gen_ai_tool_name="search", error_type="http_401"}', values: 0+9x40}
      - {series: 'mcp_server_operation_calls_total{service_name="orders", gen_ai_tool_name="search", error_type="401"}', values: 0+9x40}
      - {series: 'mcp_server_operation_calls_total{service_name="orders", gen_ai_tool_name="search", error_type="cancelled"}', values: 0+9x40}
      - {series: 'mcp_server_operation_calls_total{service_name="orders", gen_ai_tool_name="search", rpc_status_code="-32602"}', values: 0+9x40}
      - {series: 'mcp_server_operation_calls_total{service_name="orders", gen_ai_tool_name="search", error_type="tool_error"}', values: 0+1x40}
      - {series: 'mcp_server_operation_calls_total{service_name="orders", gen_ai_tool_name="rare", error_type="tool_error"}', values: 0x7 2x32}
      - {series: 'mcp_server_operation_calls_total{service_name="orders", gen_ai_tool_name="_OTHER", error_type="tool_error"}', values: 0+9x40}
    alert_rule_test:
      - {alertname: MCPToolFailing, eval_time: 5m}
      - alertname: MCPToolFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, service_name: orders, gen_ai_tool_name: refund}
            exp_annotations: {summary: 30% of the calls to refund on orders fail.}
      - {alertname: MCPToolFailing, eval_time: 30m}

  - name: a tool is slow by its p95, but not by one call or while it is idle
    interval: 1m
    input_series:
      - {series: 'mcp_server_operation_duration_seconds_bucket{service_name="orders", gen_ai_tool_name="export", le="10"}', values: 0x40}
      - {series: 'mcp_server_operation_duration_seconds_bucket{service_name="orders", gen_ai_tool_name="export", le="30"}', values: 0+2x15 30x24}
      - {series: 'mcp_server_operation_duration_seconds_bucket{service_name="orders", gen_ai_tool_name="export", le="+Inf"}', values: 0+2x15 30x24}
      - {series: 'mcp_server_operation_duration_seconds_count{service_name="orders", gen_ai_tool_name="export"}', values: 0+2x15 30x24}
      - {series: 'mcp_server_operation_duration_seconds_bucket{service_name="orders", gen_ai_tool_name="search", le="10"}', values: 0+99x40}
      - {series: 'mcp_server_operation_duration_seconds_bucket{service_name="orders", gen_ai_tool_name="search", le="30"}', values: 0+100x40}
      - {series: 'mcp_server_operation_duration_seconds_bucket{service_name="orders", gen_ai_tool_name="search", le="+Inf"}', values: 0+100x40}
      - {series: 'mcp_server_operation_duration_seconds_count{service_name="orders", gen_ai_tool_name="search"}', values: 0+100x40}
      - {series: 'mcp_server_operation_duration_seconds_bucket{service_name="orders", gen_ai_tool_name="rare", le="10"}', values: 0x40}
      - {series: 'mcp_server_operation_duration_seconds_bucket{service_name="orders", gen_ai_tool_name="rare", le="30"}', values: 0x7 1x32}
      - {series: 'mcp_server_operation_duration_seconds_bucket{service_name="orders", gen_ai_tool_name="rare", le="+Inf"}', values: 0x7 1x32}
      - {series: 'mcp_server_operation_duration_seconds_count{service_name="orders", gen_ai_tool_name="rare"}', values: 0x7 1x32}
    alert_rule_test:
      - alertname: MCPToolSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, service_name: orders, gen_ai_tool_name: export}
            exp_annotations: {summary: The p95 of export on orders is 29s.}
      - {alertname: MCPToolSlow, eval_time: 30m}
