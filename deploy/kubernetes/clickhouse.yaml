# One ClickHouse server. For a cluster, use an operator and change MORPHTRACE_STORE: docs/scale.md.
apiVersion: v1
kind: Service
metadata:
  name: clickhouse
spec:
  selector:
    app: clickhouse
  ports:
    - {name: http, port: 8123}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: clickhouse
spec:
  serviceName: clickhouse
  replicas: 1
  selector:
    matchLabels:
      app: clickhouse
  template:
    metadata:
      labels:
        app: clickhouse
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 101, runAsGroup: 101, fsGroup: 101}
      containers:
        - name: clickhouse
          image: clickhouse/clickhouse-server:26.12
          env:
            - {name: CLICKHOUSE_DB, value: morphtrace}
            - {name: CLICKHOUSE_USER, value: morphtrace}
            - name: CLICKHOUSE_PASSWORD
              valueFrom:
                secretKeyRef: {name: morphtrace, key: clickhouse-password}
          ports:
            - {name: http, containerPort: 8123}
          readinessProbe:
            httpGet: {path: /ping, port: http}
          resources:
            requests: {cpu: "2", memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
          volumeMounts:
            - {name: data, mountPath: /var/lib/clickhouse}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 100Gi
