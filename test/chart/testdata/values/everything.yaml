image: {repository: registry.example.com/tools/otelcol-agentcat, tag: "1.10", pullPolicy: Always, pullSecrets: ["123"]}
replicas: 3
servers:
  - {name: orders, path: /orders, upstream: {endpoint: "http://orders:3000/mcp"}, schema_size_limits: [16777216]}
  - name: docs
    path: /docs
    mode: observe
    upstream:
      endpoint: http://docs:8000/mcp
      headers: {X-Api-Key: "${env:DOCS_KEY}"}
gateway:
  allowedHosts: ["*.corp.example"]
  allowedOrigins: ["*"]
  trustedProxies: [10.0.0.0/8, "fd00::/8"]
explorer:
  enabled: true
  htpasswdSecret: explorer-users
  allowedHosts: [tools.example.com]
  clickhouse: {endpoint: "http://clickhouse:8123", passwordSecret: clickhouse}
callMetrics: {enabled: true}
config:
  receivers: {agentcat: {gateway: {max_inspect_memory: 134217728}}}
  processors: {agentcat_redact: {patterns: ['ORD-\d{3,5}$']}}
shutdown: {delaySeconds: 20, graceSeconds: 120}
persistence: {size: 50Gi, storageClass: fast}
service: {type: LoadBalancer, annotations: {example.com/internal: "true"}, sessionAffinity: None}
ingress:
  host: mcp.example.com
  className: nginx
  tlsSecret: mcp-tls
  annotations: {nginx.ingress.kubernetes.io/upstream-hash-by: $binary_remote_addr}
podDisruptionBudget: {maxUnavailable: 34%}
resources: {limits: {memory: 4Gi}}
extraEnv:
  - {name: DOCS_KEY, valueFrom: {secretKeyRef: {name: docs, key: key}}}
  - {name: GOMEMLIMIT, value: 2GiB}
extraVolumes: [{name: docs, secret: {secretName: docs}}]
extraVolumeMounts: [{name: docs, mountPath: /etc/docs}]
podAnnotations: {prometheus.io/port: "8888"}
podLabels: {team: "007", app.kubernetes.io/name: not-the-selectors}
serviceAccountName: default
priorityClassName: system-cluster-critical
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: dedicated, operator: Exists}]
affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]}}}
topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]
fullnameOverride: "no"
