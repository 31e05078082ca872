"""The server's counts of its own work. Each server has its own."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(slots=True)
class Health:
    stored_spans: int = 0
    stored_events: int = 0
    rejected_records: int = 0
    writes: int = 0
    write_seconds: float = 0.0
    failed_writes: int = 0
    last_write_failed: bool = False
    queued_bytes: int = 0
    exports: Counter[int] = field(default_factory=Counter)  # by HTTP status, for gRPC too
