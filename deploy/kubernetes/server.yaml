# The pages, the API, and the one server that exports the series computed from the store.
apiVersion: v1
kind: Service
metadata:
  name: morphtrace
spec:
  selector: {app: morphtrace, role: server}
  ports:
    - {name: http, port: 4318}
---
# Every pod's address, for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: morphtrace-pods
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: morphtrace}
  ports:
    - {name: http, port: 4318}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: morphtrace
spec:
  serviceName: morphtrace-pods
  replicas: 1
  selector:
    matchLabels: {app: morphtrace, role: server}
  template:
    metadata:
      labels: {app: morphtrace, role: server}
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
            - name: MORPHTRACE_SERVER_TOKEN
              valueFrom:
                secretKeyRef: {name: morphtrace, key: admin-token}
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
  # It holds the counters, so that they do not fall at a restart.
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 1Gi
