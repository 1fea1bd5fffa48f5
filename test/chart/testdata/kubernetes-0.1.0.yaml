# Runs configs/gateway.yaml. Build the image from the Dockerfile, name it below, and create the secret:
#   kubectl create secret generic otelcol-agentcat \
#     --from-literal=AGENTCAT_PROJECT_ID=proj_... --from-literal=AGENTCAT_PATH_TOKEN=$(openssl rand -hex 16)
apiVersion: v1
kind: Service
metadata:
  name: otelcol-agentcat
spec:
  selector:
    app.kubernetes.io/name: otelcol-agentcat
  ports:
    - {name: events, port: 4330}
    - {name: gateway, port: 4331}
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
      # The pause below, shutdown_grace, the receiver's two drains and the exporter's posts in flight.
      terminationGracePeriodSeconds: 90
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: collector
          image: otelcol-agentcat:0.1.0
          env:
            - {name: MCP_UPSTREAM, value: "http://my-mcp-server:3000"}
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
          lifecycle:
            # Load balancers need a moment to stop sending calls.
            preStop:
              sleep: {seconds: 5}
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
