apiVersion: 1
datasources:
  - name: Prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData:
      timeInterval: 15s
      exemplarTraceIdDestinations:
        - name: trace_id
          urlDisplayLabel: Open the trace
          # As your browser reaches morphtrace. The doubled $ keeps it from being read as a variable.
          url: http://localhost:4318/traces/$${__value.raw}
