"""One OTLP export, whatever carried it: wait for room, store it, say what was rejected."""

import asyncio
from collections.abc import AsyncIterable, Callable
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from morphtrace.redaction import Redactor
from morphtrace_app.server.health import Health
from morphtrace_app.server.refusal import Refusal
from morphtrace_app.server.writer import Writer
from morphtrace_store.ingest import read_logs, read_traces
from morphtrace_store.otlp.batch import Batch
from morphtrace_store.otlp.compression import inflate
from morphtrace_store.otlp.errors import MAX_BYTES, TooLarge

# A stalled upload would hold its share of the queue.
_UPLOAD_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Signal:
    path: str
    grpc_service: str
    read: Callable[..., Batch]
    response: Any
    rejected_field: str


SIGNALS = (
    Signal(
        "/v1/traces",
        "opentelemetry.proto.collector.trace.v1.TraceService",
        read_traces,
        ExportTraceServiceResponse,
        "rejected_spans",
    ),
    Signal(
        "/v1/logs",
        "opentelemetry.proto.collector.logs.v1.LogsService",
        read_logs,
        ExportLogsServiceResponse,
        "rejected_log_records",
    ),
)


class Receiver:
    def __init__(self, writer: Writer, redactor: Redactor, health: Health, room_bytes: int) -> None:
        self._writer = writer
        self._redactor = redactor
        self._health = health
        self._room_bytes = room_bytes

    async def export(
        self,
        signal: Signal,
        chunks: AsyncIterable[bytes],
        *,
        json: bool = False,
        encoding: str = "",
    ) -> Message:
        """Return the response once the batch is on disk, or raise a Refusal."""
        received = bytearray()

        def read() -> Batch:
            return signal.read(inflate(bytes(received), encoding), self._redactor, json=json)

        try:
            if refusal := await asyncio.wait_for(self._receive(chunks, received), _UPLOAD_SECONDS):
                raise refusal
            batch = await self._writer.submit(read)
        except asyncio.TimeoutError:
            raise Refusal(503, f"the body took over {_UPLOAD_SECONDS} seconds to arrive") from None
        finally:
            self._health.queued_bytes -= len(received)
            received.clear()  # a traceback would keep it until the next garbage collection
        left_out = batch.rejected + batch.skipped
        self._health.rejected_records += left_out.total()
        partial = {signal.rejected_field: left_out.total(), "error_message": "; ".join(left_out)}
        response: Message = signal.response(partial_success=partial if left_out else None)
        return response

    async def _receive(self, chunks: AsyncIterable[bytes], received: bytearray) -> Refusal | None:
        """Return a refusal rather than raise it: its traceback would keep the chunk in memory."""
        async for chunk in chunks:
            if len(received) + len(chunk) > MAX_BYTES:
                return Refusal.of(TooLarge())
            queued = self._health.queued_bytes
            # A batch that is alone always fits, or it would be retried for ever.
            if queued > len(received) and queued + len(chunk) > self._room_bytes:
                return Refusal(503, "too much is waiting to be written; retry shortly")
            self._health.queued_bytes += len(chunk)
            received += chunk
        return None
