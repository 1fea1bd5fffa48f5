apiVersion: v1
kind: Service
metadata: {{- include "agentcat.metadata" (dict "root" . "suffix" "" "annotations" .Values.service.annotations) | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  {{- if ne .Values.service.type "ClusterIP" }}
  # The pods then see their clients' addresses, and no second node chooses another replica.
  externalTrafficPolicy: Local
  {{- end }}
  {{- $affinity := .Values.service.sessionAffinity | default (eq .Values.service.type "LoadBalancer" | ternary "None" "ClientIP") }}
  sessionAffinity: {{ $affinity }}
  {{- if eq $affinity "ClientIP" }}
  sessionAffinityConfig:
    clientIP: {timeoutSeconds: 86400}
  {{- end }}
  selector: {{- include "agentcat.selector" . | nindent 4 }}
  ports:
    - {name: gateway, port: 4331}
---
# It gives each pod a name, and Prometheus an address for each.
apiVersion: v1
kind: Service
metadata: {{- include "agentcat.metadata" (dict "root" . "suffix" "-pods") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "agentcat.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8888}
    {{- if .Values.callMetrics.enabled }}
    - {name: call-metrics, port: 8889}
    {{- end }}
{{- if .Values.events.enabled }}
---
# Events come here before redaction, so this port is apart from the gateway's, which may be public.
apiVersion: v1
kind: Service
metadata: {{- include "agentcat.metadata" (dict "root" . "suffix" "-events") | nindent 2 }}
spec:
  selector: {{- include "agentcat.selector" . | nindent 4 }}
  ports:
    - {name: events, port: 4330}
{{- end }}
{{- if include "agentcat.explorerShared" . }}
---
apiVersion: v1
kind: Service
metadata: {{- include "agentcat.metadata" (dict "root" . "suffix" "-explorer") | nindent 2 }}
spec:
  selector: {{- include "agentcat.selector" . | nindent 4 }}
  ports:
    - {name: explorer, port: 4332}
{{- end }}
