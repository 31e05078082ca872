# `max without (instance, pod)` keeps a second server that exports the same series from counting.
groups:
  - name: morphtrace-traffic
    rules:
      - record: service_outcome:morphtrace_requests:rate10m
        expr: >-
          sum by (service, outcome)
          (max without (instance, pod) (rate(morphtrace_requests_total[10m])))
      - record: service:morphtrace_requests:rate10m
        expr: sum by (service) (service_outcome:morphtrace_requests:rate10m)
      - record: service:morphtrace_success:ratio_rate10m
        expr: >-
          sum by (service) (service_outcome:morphtrace_requests:rate10m{outcome="success"})
          / (service:morphtrace_requests:rate10m > 0)
      - record: service_le:morphtrace_request_duration_seconds_bucket:rate10m
        expr: >-
          sum by (service, le)
          (max without (instance, pod) (rate(morphtrace_request_duration_seconds_bucket[10m])))
      - record: service:morphtrace_request_duration_seconds:p95_10m
        expr: histogram_quantile(0.95, service_le:morphtrace_request_duration_seconds_bucket:rate10m)

      # What is usual: the day that ended half an hour ago, so that a fault is not its own baseline.
      - record: service:morphtrace_success:ratio_usual
        expr: >-
          sum by (service) (sum_over_time(
          service_outcome:morphtrace_requests:rate10m{outcome="success"}[1d] offset 30m))
          / (sum_over_time(service:morphtrace_requests:rate10m[1d] offset 30m) > 0)
      - record: service:morphtrace_request_duration_seconds:p95_usual
        expr: >-
          histogram_quantile(0.95, sum_over_time(
          service_le:morphtrace_request_duration_seconds_bucket:rate10m[1d] offset 30m))

      - alert: MorphtraceSuccessRateDrop
        expr: >-
          service:morphtrace_success:ratio_rate10m < service:morphtrace_success:ratio_usual - 0.05
          and service:morphtrace_requests:rate10m * 600 >= 100
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.service }} succeeds in {{ $value | humanizePercentage }} of requests,
            over 5 points less than usual.
      - alert: MorphtraceP95Rise
        expr: >-
          service:morphtrace_request_duration_seconds:p95_10m
          > service:morphtrace_request_duration_seconds:p95_usual * 1.5
          and service:morphtrace_requests:rate10m * 600 >= 100
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: P95 latency of {{ $labels.service }} is over 1.5 times the usual.

  # A run in CI blocks its own build, so only scheduled runs raise alerts.
  - name: morphtrace-robustness
    rules:
      # Only a recent run counts: a retired prompt version keeps its last figure.
      - record: run:morphtrace_net_avs_ratio:fresh
        expr: >-
          max without (instance, pod) (morphtrace_net_avs_ratio{source="scheduled"}
          and morphtrace_gate_timestamp_seconds > time() - 2 * 86400)
      - alert: MorphtraceAvsOverLimit
        expr: >-
          run:morphtrace_net_avs_ratio:fresh
          > max without (instance, pod) (morphtrace_net_avs_limit_ratio)
        labels:
          severity: warning
        annotations:
          summary: >-
            Net AVS of {{ $labels.target }} on {{ $labels.suite }} is
            {{ $value | humanizePercentage }}, which is over its limit.
      - alert: MorphtraceAvsStale
        expr: >-
          max by (target) (morphtrace_gate_timestamp_seconds{source="scheduled"})
          unless on (target) run:morphtrace_net_avs_ratio:fresh
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The scheduled gate for {{ $labels.target }} has stopped, or could not judge.

  - name: morphtrace-experiments
    rules:
      # An experiment that has ended keeps its result, but raises no alert.
      - record: experiment:morphtrace_arm_requests:rate1h
        expr: >-
          sum by (experiment)
          (max without (instance, pod) (rate(morphtrace_arm_requests_total[1h])))
      - alert: MorphtraceSampleRatioMismatch
        expr: >-
          max by (experiment) (morphtrace_ab_sample_ratio_alarm) == 1
          and experiment:morphtrace_arm_requests:rate1h > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Users of {{ $labels.experiment }} are not split in the planned shares.
      - alert: MorphtraceArmIsHarmful
        expr: >-
          max by (experiment, arm) (morphtrace_ab_arm_decision{decision="roll_back"}) == 1
          and sum by (experiment, arm) (rate(morphtrace_arm_requests_total[1h])) > 0
        labels:
          severity: critical
        annotations:
          summary: Roll back {{ $labels.arm }} in {{ $labels.experiment }}.

  - name: morphtrace-server
    rules:
      - alert: MorphtraceSpansDropped
        expr: >-
          sum by (instance) (increase(morphtrace_server_rejected_records_total[15m])) > 0
          or sum by (instance) (increase(morphtrace_server_exports_total{code=~"4.."}[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} rejected spans, which their senders will not send again."
      - alert: MorphtraceCannotKeepUp
        expr: sum by (instance) (increase(morphtrace_server_exports_total{code="503"}[5m])) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} turns batches away. Senders drop what they cannot hold."
      - alert: MorphtraceMetricsStale
        expr: time() - max by (part) (morphtrace_server_refresh_timestamp_seconds) > 3600
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.part }} part of /metrics is over an hour behind the store.
      - alert: MorphtraceDown
        expr: up{job="morphtrace"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Prometheus cannot scrape {{ $labels.instance }}.
