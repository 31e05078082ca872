"""How spans leave the process: over HTTP, over gRPC, or as files."""

from morphtrace.export.direct import send_spans

__all__ = ["send_spans"]
