"""Reading OTLP: protobuf and JSON, compressed or not, from a request or a file."""
