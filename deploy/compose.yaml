# morphtrace with its embedded store, Prometheus, Alertmanager and Grafana: see docs/deployment.md.
name: morphtrace

services:
  morphtrace:
    image: morphtrace:local
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      MORPHTRACE_SERVER_TOKEN: ${ADMIN_TOKEN:?set it in deploy/.env}
      MORPHTRACE_SERVER_WRITE_TOKEN: ${WRITE_TOKEN:?set it in deploy/.env}
      MORPHTRACE_SERVER_READ_TOKEN: ${READ_TOKEN:?set it in deploy/.env}
      MORPHTRACE_SERVER_ALLOWED_HOSTS: morphtrace,receivers,receiver-1,receiver-2
    ports:
      - 127.0.0.1:4317:4317
      - 127.0.0.1:4318:4318
    volumes:
      - morphtrace:/data
    cap_drop: [ALL]
    stop_grace_period: 60s
    restart: unless-stopped

  # The early warning. Run it from cron: docker compose run --rm gate
  gate:
    image: morphtrace:local
    pull_policy: never
    profiles: [gate]
    command: >-
      gate --from-traces --since 1d --target recorded
      --source scheduled --sample 200 --full --max-calls 3300
    environment:
      MORPHTRACE_ENDPOINT: http://morphtrace:4318
      MORPHTRACE_TOKEN: ${ADMIN_TOKEN:?set it in deploy/.env}
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
    healthcheck:
      disable: true
    cap_drop: [ALL]

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --enable-feature=exemplar-storage
    secrets: [read_token]
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./prometheus/rules.yml:/etc/prometheus/rules.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  alertmanager:
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
    ports:
      - 127.0.0.1:9093:9093
    volumes:
      - ./prometheus/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.2.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/morphtrace-overview.json
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

secrets:
  read_token:
    environment: READ_TOKEN

volumes:
  morphtrace:
  prometheus:
  alertmanager:
  grafana:
