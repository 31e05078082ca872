# For a Prometheus inside the cluster. Mount the `read-token` key of the `morphtrace` secret.
scrape_configs:
  - job_name: morphtrace
    authorization:
      credentials_file: /run/secrets/read_token
    dns_sd_configs:
      - names: [morphtrace-pods.morphtrace.svc.cluster.local]
        type: A
        port: 4318
