route:
  receiver: team
  group_by: [alertname]
  group_wait: 30s
  repeat_interval: 12h

receivers:
  # Until you name a destination, alerts show only on Alertmanager's own page.
  - name: team
    # webhook_configs:
    #   - url: https://alerts.example.com/hook
