{{/* The collector's configuration. With the default values it is configs/gateway.yaml, but for servers_file. */}}
{{- define "agentcat.config" -}}
{{- $v := .Values -}}
{{- $exporters := list -}}
{{- $shared := include "agentcat.explorerShared" . -}}
receivers:
  agentcat:
    {{- if $v.agentcat.enabled }}
    project_id: ${env:AGENTCAT_PROJECT_ID}
    {{- end }}
    shutdown_delay: {{ int $v.shutdown.delaySeconds }}s
    {{- if $v.events.enabled }}
    events:
      endpoint: 0.0.0.0:4330
      {{- if $v.agentcat.enabled }}
      allowed_projects: ["${env:AGENTCAT_PROJECT_ID}"]
      {{- end }}
      path_tokens: ["${env:AGENTCAT_PATH_TOKEN}"]
    {{- end }}
    gateway:
      endpoint: 0.0.0.0:4331
      allowed_hosts: {{ include "agentcat.text" (append $v.gateway.allowedHosts $v.ingress.host | compact | uniq) }}
      allowed_origins: {{ include "agentcat.text" $v.gateway.allowedOrigins }}
      trusted_proxies: {{ include "agentcat.text" $v.gateway.trustedProxies }}
      shutdown_grace: {{ int $v.shutdown.graceSeconds }}s
      servers_file: /etc/agentcat/servers/servers.yaml

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: {{ include "agentcat.memoryLimit" . }}
  agentcat_redact: {}

exporters:
  {{- if $v.agentcat.enabled }}
  {{- $exporters = append $exporters "agentcat" }}
  agentcat:
    endpoint: {{ include "agentcat.text" $v.agentcat.endpoint }}
    sending_queue:
      storage: file_storage
  {{- end }}
  {{- with $v.explorer }}
  {{- if .enabled }}
  {{- $exporters = append $exporters "agentcat_explorer" }}
  agentcat_explorer:
    {{- if $shared }}
    endpoint: 0.0.0.0:4332
    auth: {authenticator: basicauth}
    {{- else }}
    endpoint: 127.0.0.1:4332
    {{- end }}
    {{- with .allowedHosts }}
    allowed_hosts: {{ include "agentcat.text" (append . "localhost" | uniq) }}
    {{- end }}
    read_only: {{ .readOnly }}
    retention: {{ include "agentcat.text" .retention }}
    {{- if .clickhouse.endpoint }}
    clickhouse:
      endpoint: {{ include "agentcat.text" .clickhouse.endpoint }}
      database: {{ include "agentcat.text" .clickhouse.database }}
      username: {{ include "agentcat.text" .clickhouse.username }}
      {{- if .clickhouse.passwordSecret }}
      password: ${env:CLICKHOUSE_PASSWORD}
      {{- end }}
    sending_queue:
      storage: file_storage
      queue_size: 200000
      batch: {flush_timeout: 1s, min_size: 2000, max_size: 2000}
    {{- else }}
    sqlite:
      directory: /var/lib/otelcol-agentcat/explorer
      max_size: {{ mul .sqlite.maxSizeMiB 1048576 }}
    {{- end }}
  {{- end }}
  {{- end }}
  {{- if $v.callMetrics.enabled }}
  {{- $exporters = append $exporters "mcp_metrics" }}
  prometheus:
    endpoint: 0.0.0.0:8889

connectors:
  mcp_metrics: {}
  {{- end }}

extensions:
  file_storage:
    directory: /var/lib/otelcol-agentcat
    create_directory: true
    compaction:
      on_rebound: true
      directory: /var/lib/otelcol-agentcat
      cleanup_on_start: true
  health_check:
    endpoint: 0.0.0.0:13133
    component_health: {include_recoverable_errors: false}
  {{- if $shared }}
  basicauth:
    htpasswd: {file: /etc/agentcat/explorer/htpasswd}
  {{- end }}

service:
  extensions: [file_storage, health_check{{ if $shared }}, basicauth{{ end }}]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: 0.0.0.0
                port: 8888
                without_scope_info: true
                without_type_suffix: true
                without_units: true
  pipelines:
    logs:
      receivers: [agentcat]
      processors: [memory_limiter, agentcat_redact]
      exporters: {{ toJson $exporters }}
    {{- if $v.callMetrics.enabled }}
    metrics:
      receivers: [mcp_metrics]
      exporters: [prometheus]
    {{- end }}
{{- end -}}

{{/* The collector itself merges .Values.config, so that it means what it would in a second file anywhere else. */}}
{{- define "agentcat.configFiles" -}}
config.yaml: |
  {{- include "agentcat.config" . | nindent 2 }}
{{- with .Values.config }}
extra.yaml: {{ toYaml . | printf "%s\n" | toJson }}
{{- end }}
{{- end -}}
