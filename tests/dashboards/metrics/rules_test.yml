# For `promtool test rules`. Each alert has a case that fires and a near miss that does not.
rule_files: [../../../deploy/prometheus/rules.yml]
evaluation_interval: 5m

tests:
  - name: success and latency against the day before
    interval: 5m
    input_series:
      # From minute 120, `falls` and `tiny` fail half of their requests. `poor` always has.
      - {series: 'morphtrace_requests_total{service="falls", outcome="success", instance="a"}', values: 0+300x24 7350+150x12}
      - {series: 'morphtrace_requests_total{service="falls", outcome="failure", instance="a"}', values: 0+0x24 150+150x12}
      - {series: 'morphtrace_requests_total{service="falls", outcome="success", instance="twin"}', values: 0+300x24 7350+150x12}
      - {series: 'morphtrace_requests_total{service="tiny", outcome="success"}', values: 0+2x24 49+1x12}
      - {series: 'morphtrace_requests_total{service="tiny", outcome="failure"}', values: 0+0x24 1+1x12}
      - {series: 'morphtrace_requests_total{service="poor", outcome="success"}', values: 0+150x37}
      - {series: 'morphtrace_requests_total{service="poor", outcome="failure"}', values: 0+150x37}
      - {series: 'morphtrace_request_duration_seconds_bucket{service="falls", le="1.0"}', values: 0+300x24 7200+0x12}
      - {series: 'morphtrace_request_duration_seconds_bucket{service="falls", le="5.0"}', values: 0+300x37}
      - {series: 'morphtrace_request_duration_seconds_bucket{service="falls", le="+Inf"}', values: 0+300x37}
      - {series: 'morphtrace_request_duration_seconds_bucket{service="poor", le="1.0"}', values: 0+0x37}
      - {series: 'morphtrace_request_duration_seconds_bucket{service="poor", le="5.0"}', values: 0+300x37}
      - {series: 'morphtrace_request_duration_seconds_bucket{service="poor", le="+Inf"}', values: 0+300x37}
    promql_expr_test:
      - expr: service:morphtrace_requests:rate10m{service="falls"}
        eval_time: 60m
        exp_samples: [{labels: 'service:morphtrace_requests:rate10m{service="falls"}', value: 1}]
    alert_rule_test:
      - {eval_time: 120m, alertname: MorphtraceSuccessRateDrop}
      - {eval_time: 120m, alertname: MorphtraceP95Rise}
      - eval_time: 145m
        alertname: MorphtraceSuccessRateDrop
        exp_alerts:
          - exp_labels: {service: falls, severity: critical}
            exp_annotations:
              summary: falls succeeds in 50% of requests, over 5 points less than usual.
      - eval_time: 145m
        alertname: MorphtraceP95Rise
        exp_alerts:
          - exp_labels: {service: falls, severity: warning}
            exp_annotations: {summary: P95 latency of falls is over 1.5 times the usual.}

  - name: only fresh, scheduled runs alert
    interval: 5m
    input_series:
      - {series: 'morphtrace_net_avs_ratio{suite="s@v1", target="t", source="scheduled"}', values: 0.2+0x700}
      - {series: 'morphtrace_net_avs_limit_ratio{suite="s@v1", target="t", source="scheduled"}', values: 0.08+0x700}
      - {series: 'morphtrace_gate_timestamp_seconds{suite="s@v1", target="t", source="scheduled"}', values: 0+0x700}
      - {series: 'morphtrace_net_avs_ratio{suite="s@v2", target="t", source="scheduled"}', values: 0.08+0x700}
      - {series: 'morphtrace_net_avs_limit_ratio{suite="s@v2", target="t", source="scheduled"}', values: 0.08+0x700}
      - {series: 'morphtrace_gate_timestamp_seconds{suite="s@v2", target="t", source="scheduled"}', values: 0+300x700}
      - {series: 'morphtrace_net_avs_ratio{suite="s", target="branch", source="ci"}', values: 0.9+0x700}
      - {series: 'morphtrace_net_avs_limit_ratio{suite="s", target="branch", source="ci"}', values: 0.08+0x700}
      - {series: 'morphtrace_gate_timestamp_seconds{suite="s", target="branch", source="ci"}', values: 0+0x700}
      - {series: 'morphtrace_net_avs_ratio{suite="s", target="stopped", source="scheduled"}', values: 0+0x700}
      - {series: 'morphtrace_gate_timestamp_seconds{suite="s", target="stopped", source="scheduled"}', values: 0+0x700}
      - {series: 'morphtrace_gate_timestamp_seconds{suite="s", target="unjudged", source="scheduled"}', values: 0+300x700}
    alert_rule_test:
      - eval_time: 10m
        alertname: MorphtraceAvsOverLimit
        exp_alerts:
          - exp_labels: {suite: s@v1, target: t, source: scheduled, severity: warning}
            exp_annotations: {summary: "Net AVS of t on s@v1 is 20%, which is over its limit."}
      - {eval_time: 50h, alertname: MorphtraceAvsOverLimit}
      - eval_time: 47h
        alertname: MorphtraceAvsStale
        exp_alerts:
          - &unjudged
            exp_labels: {target: unjudged, severity: warning}
            exp_annotations:
              summary: The scheduled gate for unjudged has stopped, or could not judge.
      - eval_time: 50h
        alertname: MorphtraceAvsStale
        exp_alerts:
          - *unjudged
          - exp_labels: {target: stopped, severity: warning}
            exp_annotations:
              summary: The scheduled gate for stopped has stopped, or could not judge.

  - name: only running experiments alert
    interval: 5m
    input_series:
      - {series: 'morphtrace_ab_sample_ratio_alarm{experiment="running"}', values: 1+0x12}
      - {series: 'morphtrace_ab_sample_ratio_alarm{experiment="ended"}', values: 1+0x12}
      - {series: 'morphtrace_ab_sample_ratio_alarm{experiment="sound"}', values: 0+0x12}
      - {series: 'morphtrace_ab_arm_decision{experiment="sound", arm="b", decision="roll_back"}', values: 1+0x12}
      - {series: 'morphtrace_ab_arm_decision{experiment="ended", arm="b", decision="roll_back"}', values: 1+0x12}
      - {series: 'morphtrace_ab_arm_decision{experiment="running", arm="b", decision="roll_back"}', values: 0+0x12}
      - {series: 'morphtrace_arm_requests_total{experiment="running", arm="b"}', values: 0+9x12}
      - {series: 'morphtrace_arm_requests_total{experiment="sound", arm="b"}', values: 0+9x12}
      - {series: 'morphtrace_arm_requests_total{experiment="ended", arm="b"}', values: 900+0x12}
    alert_rule_test:
      - eval_time: 30m
        alertname: MorphtraceSampleRatioMismatch
        exp_alerts:
          - exp_labels: {experiment: running, severity: warning}
            exp_annotations: {summary: Users of running are not split in the planned shares.}
      - eval_time: 30m
        alertname: MorphtraceArmIsHarmful
        exp_alerts:
          - exp_labels: {experiment: sound, arm: b, severity: critical}
            exp_annotations: {summary: Roll back b in sound.}

  - name: the servers
    interval: 1m
    input_series:
      - {series: 'morphtrace_server_rejected_records_total{instance="a"}', values: 0+0x20 3+0x60}
      - {series: 'morphtrace_server_exports_total{instance="b", code="413"}', values: 0+0x20 1+0x60}
      - {series: 'morphtrace_server_exports_total{instance="c", code="503"}', values: 0+5x80}
      - {series: 'morphtrace_server_exports_total{instance="d", code="503"}', values: 0+0x20 5+0x60}
      - {series: 'morphtrace_server_refresh_timestamp_seconds{part="runs"}', values: 0+0x80}
      - {series: 'morphtrace_server_refresh_timestamp_seconds{part="requests"}', values: 0+60x80}
      - {series: 'up{job="morphtrace", instance="a"}', values: 1+0x80}
      - {series: 'up{job="morphtrace", instance="e"}', values: 0+0x80}
    alert_rule_test:
      - {eval_time: 20m, alertname: MorphtraceSpansDropped}
      - eval_time: 25m
        alertname: MorphtraceSpansDropped
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: "a rejected spans, which their senders will not send again."}
          - exp_labels: {instance: b, severity: warning}
            exp_annotations: {summary: "b rejected spans, which their senders will not send again."}
      - eval_time: 35m
        alertname: MorphtraceCannotKeepUp
        exp_alerts:
          - exp_labels: {instance: c, severity: critical}
            exp_annotations: {summary: c turns batches away. Senders drop what they cannot hold.}
      - eval_time: 65m
        alertname: MorphtraceMetricsStale
        exp_alerts:
          - exp_labels: {part: runs, severity: warning}
            exp_annotations: {summary: The runs part of /metrics is over an hour behind the store.}
      - eval_time: 10m
        alertname: MorphtraceDown
        exp_alerts:
          - exp_labels: {job: morphtrace, instance: e, severity: critical}
            exp_annotations: {summary: Prometheus cannot scrape e.}
