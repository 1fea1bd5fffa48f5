{{/*
A StatefulSet's name may have 52 characters, since a label holds it with a hash. A longer one ends in a hash of its own,
so that two releases keep different names. A Service's name has no dot and starts with a letter.
*/}}
{{- define "agentcat.name" -}}
{{- $name := contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) -}}
{{- $name = regexReplaceAll "^([0-9])" (replace "." "-" $name) "r${1}" -}}
{{- if gt (len $name) 52 -}}
{{- $name = printf "%s-%s" (trunc 43 $name) (sha256sum $name | trunc 8) -}}
{{- end -}}
{{- .Values.fullnameOverride | default $name -}}
{{- end -}}

{{- define "agentcat.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "agentcat.labels" -}}
{{ include "agentcat.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* The metadata of the object whose name has .suffix after the release's. */}}
{{- define "agentcat.metadata" -}}
name: {{ print (include "agentcat.name" .root) .suffix | quote }}
namespace: {{ .root.Release.Namespace | quote }}
labels: {{- include "agentcat.labels" .root | nindent 2 }}
{{- with .annotations }}
annotations: {{ toJson . }}
{{- end }}
{{- end -}}

{{/* A value as text in the collector's configuration, where $ would start a reference. */}}
{{- define "agentcat.text" -}}
{{- toJson . | replace "$" "$$" -}}
{{- end -}}

{{/* memory_limiter's limit in MiB: 1600 of a container's 2048. The rest is for what is not on Go's heap. */}}
{{- define "agentcat.memoryLimit" -}}
{{- $limit := .Values.resources.limits.memory -}}
{{- $unit := get (dict "M" 1e6 "G" 1e9 "Mi" 1048576 "Gi" 1073741824) (regexFind "[A-Za-z]+$" $limit) -}}
{{- divf (mulf (regexFind "^[0-9.]+" $limit) $unit 1600) 2048 1048576 | int -}}
{{- end -}}

{{/* Not empty if the explorer listens beyond the pod. */}}
{{- define "agentcat.explorerShared" -}}
{{- if and .Values.explorer.enabled .Values.explorer.htpasswdSecret }}true{{ end -}}
{{- end -}}

{{/* The mistakes that the schema cannot explain. */}}
{{- define "agentcat.check" -}}
{{- $v := .Values -}}
{{- if and $v.servers $v.serversConfigMap -}}
{{- fail "servers and serversConfigMap are both set: keep one" -}}
{{- end -}}
{{- if and $v.explorer.enabled (not $v.explorer.clickhouse.endpoint) (gt (int $v.replicas) 1) -}}
{{- fail "with SQLite, each replica's explorer would show only its own part of the calls: set replicas to 1, or set explorer.clickhouse.endpoint" -}}
{{- end -}}
{{- if not (or $v.agentcat.enabled $v.explorer.enabled $v.callMetrics.enabled $v.config.exporters) -}}
{{- fail "events would go nowhere: enable agentcat, explorer or callMetrics, or add an exporter under config" -}}
{{- end -}}
{{- if and (not $v.secret) (or $v.agentcat.enabled $v.events.enabled) -}}
{{- fail "secret is empty: name the Secret that has AGENTCAT_PROJECT_ID and AGENTCAT_PATH_TOKEN" -}}
{{- end -}}
{{- end -}}
