# docs/kubernetes.md has examples. A value is plain text unless its comment says otherwise.

image:
  # Build the project's Dockerfile, and push the image where your nodes can pull it.
  repository: otelcol-agentcat
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# Before you remove a replica, let its queue drain: the volume stays, but nothing reads it.
replicas: 2

# The name of a Secret of yours, with the keys AGENTCAT_PROJECT_ID (for agentcat) and AGENTCAT_PATH_TOKEN (for events).
secret: otelcol-agentcat

# The MCP servers, with the keys of the receiver's `servers`. A change reaches the pods without a restart.
# ${env:NAME} stands for a variable of extraEnv, and any other $ is just that.
#   - name: orders
#     path: /orders
#     upstream: {endpoint: "http://orders:3000/mcp"}
servers: []
# In place of servers: the name of a ConfigMap of yours, with such a list under the key servers.yaml.
serversConfigMap: ""

gateway:
  # The names by which clients reach the gateway. ingress.host is added. With none, any name is served.
  allowedHosts: []
  # The origins of clients in browsers. Any other Origin is refused.
  allowedOrigins: []
  # The addresses of your ingress or load balancer, as CIDRs.
  trustedProxies: []

# The endpoint for AgentCat's SDKs and agentcat-stdio. Its Service is reachable only inside the cluster.
events:
  enabled: true

# Delivery to AgentCat, through a queue on each replica's volume.
agentcat:
  enabled: true
  endpoint: https://api.agentcat.com

explorer:
  enabled: false
  # The name of a Secret of yours, with a file of users under the key htpasswd. With it the explorer gets a Service.
  # Without it, the explorer listens on the pod's loopback address, for kubectl port-forward.
  htpasswdSecret: ""
  # The names by which browsers reach it. localhost is added, for port-forward.
  allowedHosts: []
  # false lets everyone who can open the explorer erase users.
  readOnly: true
  retention: 720h
  # The store on the replica's volume, which needs replicas: 1.
  sqlite:
    maxSizeMiB: 5120
  # With an endpoint, all replicas share this store instead.
  clickhouse:
    endpoint: ""
    database: agentcat
    username: default
    # The name of a Secret of yours, with the key password.
    passwordSecret: ""

# Calls, failures and latency for Prometheus, on port 8889. The collector's own metrics are always on port 8888.
callMetrics:
  enabled: false

# Collector configuration, merged over the chart's. Maps merge, and lists replace.
# It has the collector's own syntax: ${env:NAME} and ${file:PATH} are replaced, and $$ is one $.
config: {}

shutdown:
  # How long a pod serves on after SIGTERM, until every node and load balancer has dropped its address.
  delaySeconds: 5
  # How long calls in flight may then go on.
  graceSeconds: 15

# Each replica's volume. Kubernetes lets no upgrade change these two.
persistence:
  size: 20Gi
  # Empty means the cluster's default.
  storageClass: ""

# The gateway's Service.
service:
  type: ClusterIP
  annotations: {}
  # With HTTP+SSE, a client's posts must reach the replica that has its stream. None spreads calls more evenly.
  # Empty means ClientIP, but None for a LoadBalancer, since AWS refuses any other.
  sessionAffinity: ""

# With a host, an Ingress leads to the gateway. Its controller needs a setting of its own for HTTP+SSE.
ingress:
  host: ""
  className: ""
  annotations: {}
  # The name of a Secret with the certificate.
  tlsSecret: ""

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# memory_limiter and GOMEMLIMIT follow the memory limit: about 80% and 60% of it.
resources:
  requests: {cpu: 500m, memory: 512Mi}
  limits: {memory: 2Gi}

# From here on, values go to Kubernetes as they are.
podSecurityContext:
  runAsNonRoot: true
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
podLabels: {}
serviceAccountName: ""
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# One without a labelSelector gets that of this release's pods.
topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}
# In place of the name that is made from the release's.
fullnameOverride: ""
