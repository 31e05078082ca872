global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files:
  - rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: [alertmanager:9093]

scrape_configs:
  - job_name: morphtrace
    authorization:
      credentials_file: /run/secrets/read_token
    static_configs:
      - targets: [morphtrace:4318]
    # The ClickHouse override lists its receivers here.
    file_sd_configs:
      - files: [targets/*.yml]
