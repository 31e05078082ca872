"""Why a payload is refused, and the limits that it must keep."""

from morphtrace.errors import MorphtraceError

MAX_BYTES = 64 << 20
MAX_DEPTH = 64
# Two bytes on the wire can become a hundred in memory, so bytes alone do not bound it.
MAX_ITEMS = 2_000_000
MAX_RECORDS = 200_000
# A resource is sent once, but stored with each of its spans.
MAX_STORED_BYTES = 4 * MAX_BYTES


class BadPayload(MorphtraceError):
    """Bytes that are not OTLP. Sending them again cannot help."""


class TooLarge(BadPayload):
    def __init__(self, limit: str = f"{MAX_BYTES >> 20} MiB") -> None:
        super().__init__(f"the batch holds more than {limit}; send smaller batches")


class TooDeep(BadPayload):
    def __init__(self) -> None:
        super().__init__(f"a value is nested more than {MAX_DEPTH} levels deep")


class UnsupportedFormat(BadPayload):
    """A content type or compression that OTLP does not use."""
