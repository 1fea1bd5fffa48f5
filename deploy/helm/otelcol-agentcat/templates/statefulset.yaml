{{- $v := .Values -}}
{{- $name := include "agentcat.name" . -}}
{{- $shared := include "agentcat.explorerShared" . -}}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "agentcat.metadata" (dict "root" . "suffix" "") | nindent 2 }}
spec:
  serviceName: {{ $name }}-pods
  replicas: {{ int $v.replicas }}
  # Replicas share nothing, so none waits for another to start. An upgrade still replaces one at a time.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "agentcat.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "agentcat.labels" . | fromYaml) $v.podLabels | toYaml | nindent 8 }}
      {{- /* A new configuration restarts the pods. The servers are left out, since running pods follow them. */}}
      annotations: {{ merge (dict "checksum/config" (include "agentcat.configFiles" . | sha256sum)) $v.podAnnotations | toJson }}
    spec:
      # The delay, the grace, the receiver's two drains and the exporters' posts in flight.
      terminationGracePeriodSeconds: {{ add $v.shutdown.delaySeconds $v.shutdown.graceSeconds 70 }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {{ toJson $v.podSecurityContext }}
      {{- range $key := list "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $v $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- with $v.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        {{- $selector := .labelSelector | default (dict "matchLabels" (include "agentcat.selector" $ | fromYaml)) }}
        - {{- set (deepCopy .) "labelSelector" $selector | toYaml | nindent 10 }}
        {{- end }}
      {{- end }}
      {{- with $v.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      containers:
        - name: collector
          image: {{ printf "%s:%s" $v.image.repository ($v.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ $v.image.pullPolicy }}
          args:
            - --config=/etc/agentcat/config/config.yaml
            {{- if $v.config }}
            - --config=/etc/agentcat/config/extra.yaml
            {{- end }}
          env:
            {{- $own := list (dict "name" "GOMEMLIMIT" "value" (printf "%dMiB" (div (mul (include "agentcat.memoryLimit" .) 3) 4))) }}
            {{- range $key, $wanted := dict "AGENTCAT_PROJECT_ID" $v.agentcat.enabled "AGENTCAT_PATH_TOKEN" $v.events.enabled }}
            {{- if $wanted }}
            {{- $own = append $own (dict "name" $key "valueFrom" (dict "secretKeyRef" (dict "name" $v.secret "key" $key))) }}
            {{- end }}
            {{- end }}
            {{- if and $v.explorer.enabled $v.explorer.clickhouse.passwordSecret }}
            {{- $own = append $own (dict "name" "CLICKHOUSE_PASSWORD" "valueFrom" (dict "secretKeyRef" (dict "name" $v.explorer.clickhouse.passwordSecret "key" "password"))) }}
            {{- end }}
            {{- /* A variable of extraEnv replaces ours, since server-side apply refuses two of one name. */}}
            {{- $taken := list }}
            {{- range $v.extraEnv }}{{ $taken = append $taken .name }}{{ end }}
            {{- range $own }}
            {{- if not (has .name $taken) }}
            - {{ toJson . }}
            {{- end }}
            {{- end }}
            {{- range $v.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            {{- if $v.events.enabled }}
            - {name: events, containerPort: 4330}
            {{- end }}
            - {name: gateway, containerPort: 4331}
            {{- if $shared }}
            - {name: explorer, containerPort: 4332}
            {{- end }}
            - {name: metrics, containerPort: 8888}
            {{- if $v.callMetrics.enabled }}
            - {name: call-metrics, containerPort: 8889}
            {{- end }}
            - {name: health, containerPort: 13133}
          # A long queue takes a while to open.
          startupProbe:
            httpGet: {path: /, port: health}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /, port: health}
          livenessProbe:
            tcpSocket: {port: health}
          resources: {{ toJson $v.resources }}
          securityContext: {{ toJson $v.securityContext }}
          volumeMounts:
            - {name: queue, mountPath: /var/lib/otelcol-agentcat}
            - {name: config, mountPath: /etc/agentcat/config, readOnly: true}
            # A whole directory, since the kubelet never updates a subPath.
            - {name: servers, mountPath: /etc/agentcat/servers, readOnly: true}
            {{- if $shared }}
            - {name: htpasswd, mountPath: /etc/agentcat/explorer, readOnly: true}
            {{- end }}
            {{- range $v.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ quote $name }}}
        - name: servers
          configMap: {name: {{ $v.serversConfigMap | default (print $name "-servers") | quote }}}
        {{- if $shared }}
        - name: htpasswd
          secret: {secretName: {{ quote $v.explorer.htpasswdSecret }}}
        {{- end }}
        {{- range $v.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
  # Nothing here may name the chart's version, since Kubernetes lets no upgrade change it.
  volumeClaimTemplates:
    - metadata:
        name: queue
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $v.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote $v.persistence.size }}}
