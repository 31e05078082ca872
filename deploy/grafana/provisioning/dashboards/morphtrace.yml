apiVersion: 1
providers:
  - name: morphtrace
    folder: morphtrace
    type: file
    options:
      path: /etc/grafana/dashboards
