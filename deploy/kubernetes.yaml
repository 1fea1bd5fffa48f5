# Runs configs/gateway.yaml. Build the image from the Dockerfile, name it below, and create the secret:
#   kubectl create secret generic otelcol-agentcat \
#     --from-literal=AGENTCAT_PROJECT_ID=proj_... --from-literal=AGENTCAT_PATH_TOKEN=$(openssl rand -hex 16)
# The chart in deploy/helm makes the same pods, and can also follow a list of servers and run the explorer.
apiVersion: v1
kind: Service
metadata:
  name: otelcol-agentcat
spec:
  selector:
    app.kubernetes.io/name: otelcol-agentcat
  # With HTTP+SSE, a client's posts must reach the replica that has its stream. An ingress needs a setting of its own for that.
  sessionAffinity: ClientIP
  sessionAffinityConfig:
    clientIP: {timeoutSeconds: 86400}
  ports:
    - {name: events, port: 4330}
    - {name: gateway, port: 4331}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: otelcol-agentcat
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: otelcol-agentcat
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: otelcol-agentcat
spec:
  serviceName: otelcol-agentcat
  # Before you remove a replica, let its queue drain: the volume stays, but nothing reads it.
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: otelcol-agentcat
  template:
    metadata:
      labels:
        app.kubernetes.io/name: otelcol-agentcat
    spec:
      # The delay and the grace below, the receiver's two drains and the exporter's posts in flight.
      terminationGracePeriodSeconds: 90
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: otelcol-agentcat
      containers:
        - name: collector
          image: otelcol-agentcat:0.3.0
          env:
            - {name: MCP_UPSTREAM, value: "http://my-mcp-server:3000"}
            # The names by which clients reach the gateway, such as "mcp.example.com,otelcol-agentcat". Empty serves any.
            - {name: AGENTCAT_ALLOWED_HOSTS, value: ""}
            # A pod still gets calls for a moment after SIGTERM, until every node and load balancer has dropped its address.
            - {name: AGENTCAT_SHUTDOWN_DELAY, value: 5s}
            - {name: AGENTCAT_SHUTDOWN_GRACE, value: 15s}
            # These two follow the memory limit below: about 80% and 60% of it.
            - {name: AGENTCAT_MEMORY_LIMIT_MIB, value: "1600"}
            - {name: GOMEMLIMIT, value: 1200MiB}
          envFrom:
            - secretRef: {name: otelcol-agentcat}
          ports:
            - {name: events, containerPort: 4330}
            - {name: gateway, containerPort: 4331}
            - {name: metrics, containerPort: 8888}
            - {name: health, containerPort: 13133}
          startupProbe:
            httpGet: {path: /, port: health}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /, port: health}
          livenessProbe:
            tcpSocket: {port: health}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: queue, mountPath: /var/lib/otelcol-agentcat}
  volumeClaimTemplates:
    - metadata:
        name: queue
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
