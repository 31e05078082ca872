# Apps send their spans to http://morphtrace-receivers.morphtrace:4318. Receivers keep no state.
apiVersion: v1
kind: Service
metadata:
  name: morphtrace-receivers
spec:
  selector: {app: morphtrace, role: receiver}
  ports:
    - {name: http, port: 4318}
    - {name: grpc, port: 4317}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: morphtrace-receivers
spec:
  replicas: 3
  selector:
    matchLabels: {app: morphtrace, role: receiver}
  template:
    metadata:
      labels: {app: morphtrace, role: receiver}
    spec:
      automountServiceAccountToken: false
      # The variables that Kubernetes makes for services would be read as MORPHTRACE_* settings.
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
      terminationGracePeriodSeconds: 60
      containers:
        - name: morphtrace
          image: morphtrace
          env:
            - name: CLICKHOUSE_PASSWORD
              valueFrom:
                secretKeyRef: {name: morphtrace, key: clickhouse-password}
            - name: MORPHTRACE_STORE
              value: clickhouse://morphtrace:$(CLICKHOUSE_PASSWORD)@clickhouse:8123/morphtrace
            - {name: MORPHTRACE_METRICS_FROM_STORE, value: "false"}
            - name: MORPHTRACE_SERVER_WRITE_TOKEN
              valueFrom:
                secretKeyRef: {name: morphtrace, key: write-token}
            - name: MORPHTRACE_SERVER_READ_TOKEN
              valueFrom:
                secretKeyRef: {name: morphtrace, key: read-token}
          ports:
            - {name: http, containerPort: 4318}
            - {name: grpc, containerPort: 4317}
          # /healthz fails while the database does, which a restart would not cure.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: http}
            initialDelaySeconds: 60
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: data, emptyDir: {}}
