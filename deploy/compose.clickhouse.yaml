# A ClickHouse server as the store, and two more receivers:
#   docker compose -f compose.yaml -f compose.clickhouse.yaml up -d
# `morphtrace` alone exports the series that come from the store.
x-store: &store clickhouse://morphtrace:${CLICKHOUSE_PASSWORD:?set it in deploy/.env}@clickhouse:8123/morphtrace

x-receiver: &receiver
  image: morphtrace:local
  pull_policy: never
  environment:
    MORPHTRACE_STORE: *store
    MORPHTRACE_METRICS_FROM_STORE: "false"
    MORPHTRACE_SERVER_WRITE_TOKEN: ${WRITE_TOKEN:?set it in deploy/.env}
    MORPHTRACE_SERVER_READ_TOKEN: ${READ_TOKEN:?set it in deploy/.env}
    MORPHTRACE_SERVER_ALLOWED_HOSTS: receivers,receiver-1,receiver-2
  networks:
    default:
      aliases: [receivers]
  depends_on:
    morphtrace:
      condition: service_healthy
  cap_drop: [ALL]
  stop_grace_period: 60s
  restart: unless-stopped

services:
  clickhouse:
    image: clickhouse/clickhouse-server:26.12
    environment:
      CLICKHOUSE_DB: morphtrace
      CLICKHOUSE_USER: morphtrace
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it in deploy/.env}
    healthcheck:
      # By name, since the server that first sets up the database listens on loopback alone.
      test: [CMD, wget, -q, --spider, "http://clickhouse:8123/ping"]
      interval: 5s
      retries: 30
    ulimits:
      nofile: 262144
    volumes:
      - clickhouse:/var/lib/clickhouse
    restart: unless-stopped

  morphtrace:
    environment:
      MORPHTRACE_STORE: *store
    depends_on:
      clickhouse:
        condition: service_healthy

  receiver-1:
    <<: *receiver
    ports:
      - 127.0.0.1:4321:4318

  receiver-2:
    <<: *receiver
    ports:
      - 127.0.0.1:4322:4318

  prometheus:
    volumes:
      - ./prometheus/receivers.yml:/etc/prometheus/targets/receivers.yml:ro

volumes:
  clickhouse:
