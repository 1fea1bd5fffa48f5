{{- include "agentcat.check" . -}}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "agentcat.metadata" (dict "root" . "suffix" "") | nindent 2 }}
data: {{- include "agentcat.configFiles" . | nindent 2 }}
{{- if not .Values.serversConfigMap }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "agentcat.metadata" (dict "root" . "suffix" "-servers") | nindent 2 }}
data:
  {{- /* Each $ is doubled, which makes it text, but for those that start ${env:NAME}. */}}
  {{- $servers := toYaml .Values.servers | replace "$" "$$" }}
  servers.yaml: {{ regexReplaceAll `\$(\$\{env:[A-Za-z_][A-Za-z0-9_]*(:-[^$}]*)?\})` $servers "${1}" | printf "%s\n" | toJson }}
{{- end }}
