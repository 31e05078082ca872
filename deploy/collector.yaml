# An OpenTelemetry Collector in front of morphtrace. To keep your own pipelines, add only the
# exporter to them. Do not sample spans on the way: rates and A/B results would be wrong.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 127.0.0.1:14317
      http:
        endpoint: 127.0.0.1:14318

processors:
  batch:
    # Spans that carry prompts are large, and morphtrace takes 64 MiB a request.
    send_batch_size: 256
    send_batch_max_size: 512

exporters:
  otlphttp/morphtrace:
    endpoint: ${env:MORPHTRACE_ENDPOINT}
    headers:
      Authorization: Bearer ${env:MORPHTRACE_TOKEN}
    compression: gzip

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [batch]
      exporters: [otlphttp/morphtrace]
    # Only for instrumentations that send a call's messages as log events. morphtrace rejects
    # every other log record, so keep an application's ordinary logs out of this pipeline.
    logs:
      receivers: [otlp]
      processors: [batch]
      exporters: [otlphttp/morphtrace]
