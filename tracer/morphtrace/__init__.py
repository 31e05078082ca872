"""Trace every model and retrieval call with OpenTelemetry."""

from morphtrace.records import Chunk

__all__ = ["Chunk"]
