# The early warning. Each night it replays a sample of the day's requests, one run for each live
# prompt version, and the server exports the results for Prometheus to alert on.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: morphtrace-gate
spec:
  schedule: 17 2 * * *
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A fragile model fails the job, and a retry would spend the call budget again.
      backoffLimit: 0
      activeDeadlineSeconds: 3600
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          # Kubernetes' variables for services would be read as MORPHTRACE_* settings.
          enableServiceLinks: false
          securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
          containers:
            - name: gate
              image: morphtrace
              args:
                - gate
                - --from-traces
                - --since=1d
                - --target=recorded
                - --source=scheduled
                - --sample=200
                - --full
                - --max-calls=3300
              env:
                - {name: MORPHTRACE_ENDPOINT, value: "http://morphtrace:4318"}
                - name: MORPHTRACE_TOKEN
                  valueFrom:
                    secretKeyRef: {name: morphtrace, key: admin-token}
              # OPENAI_API_KEY, and OPENAI_BASE_URL if the model is elsewhere.
              envFrom:
                - secretRef: {name: morphtrace-model}
              resources:
                requests: {cpu: 500m, memory: 512Mi}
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
