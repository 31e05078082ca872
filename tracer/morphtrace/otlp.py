"""Spans as OTLP protobuf.

The wire format is written directly: the generated classes cost more to import and to fill than
the rest of a traced call. Field numbers are those of opentelemetry/proto/trace/v1/trace.proto.
"""

import struct
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from morphtrace import schema
from morphtrace.jsontext import without_surrogates
from morphtrace.records import SpanData, SpanEvent

_ONE_BYTE = [bytes([number]) for number in range(128)]
_TWO_BYTES = struct.Struct("BB").pack
_TIMES = struct.Struct("<BQBQ").pack
_INTERNAL, _CLIENT = b"\x30\x01", b"\x30\x03"
_CLIENT_OPERATIONS = frozenset(schema.KIND_BY_OPERATION) - {"execute_tool"}
_CACHED_CHARACTERS = 64
_NUMBERS = (int, float, bool)


def _varint(number: int) -> bytes:
    if number < 128:
        return _ONE_BYTE[number]
    if number < 1 << 14:
        return _TWO_BYTES(number & 127 | 128, number >> 7)
    return bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(tag: bytes, payload: bytes) -> bytes:
    return tag + _varint(len(payload)) + payload


def _text(tag: bytes, text: str) -> bytes:
    try:
        encoded = text.encode()
    except UnicodeEncodeError:
        encoded = without_surrogates(text).encode()
    return tag + _varint(len(encoded)) + encoded


def _any_value(value: object) -> bytes:
    if isinstance(value, str):
        return _text(b"\x0a", value)
    if isinstance(value, bool):
        return b"\x10\x01" if value else b"\x10\x00"
    if isinstance(value, int) and -(1 << 63) <= value < 1 << 63:
        return b"\x18" + _varint(value & (1 << 64) - 1)
    if isinstance(value, float):
        return struct.pack("<Bd", 0x21, value)
    if isinstance(value, list | tuple):
        return _field(b"\x2a", b"".join([_field(b"\x0a", _any_value(item)) for item in value]))
    if isinstance(value, Mapping):
        return _field(b"\x32", _attributes(b"\x0a", value))
    if isinstance(value, bytes):
        return _field(b"\x3a", value)
    return b"" if value is None else _text(b"\x0a", str(value))


@lru_cache(maxsize=2048, typed=True)
def _key(key: object) -> bytes:
    return _text(b"\x0a", str(key)) + b"\x12"


def _attribute(tag: bytes, key: object, value: object) -> bytes:
    named, encoded = _key(key), _any_value(value)
    length = _varint(len(encoded))
    size = _varint(len(named) + len(length) + len(encoded))
    return b"".join((tag, size, named, length, encoded))


# Most attributes, such as the model's name, repeat from span to span.
_short_attribute = lru_cache(maxsize=2048, typed=True)(_attribute)


def _attributes(tag: bytes, attributes: Mapping[str, Any]) -> bytes:
    return b"".join(
        [
            _short_attribute(tag, key, value)
            if (len(value) <= _CACHED_CHARACTERS if type(value) is str else type(value) in _NUMBERS)
            else _attribute(tag, key, value)
            for key, value in attributes.items()
        ]
    )


def _event(event: SpanEvent) -> bytes:
    head = struct.pack("<BQ", 0x09, event.time_ns) + _text(b"\x12", event.name)
    return _field(b"\x5a", head + _attributes(b"\x1a", event.attributes))


def is_client_call(attributes: Mapping[str, Any]) -> bool:
    operation = attributes.get(schema.OPERATION)
    return isinstance(operation, str) and operation in _CLIENT_OPERATIONS


def _span(span: SpanData) -> bytes:
    ids = f"0a10{span.trace_id.zfill(32)[:32]}1208{span.span_id.zfill(16)[:16]}"
    if span.parent_id:
        ids += f"2208{span.parent_id.zfill(16)[:16]}"
    fields = [
        bytes.fromhex(ids),
        _text(b"\x2a", span.name),
        _CLIENT if is_client_call(span.attributes) else _INTERNAL,
        _TIMES(0x39, span.start_ns, 0x41, span.end_ns),
        _attributes(b"\x4a", span.attributes),
    ]
    if span.events:
        fields += map(_event, span.events)
    if span.error is not None:
        fields.append(_field(b"\x7a", _text(b"\x12", span.error) + b"\x18\x02"))
    return _field(b"\x12", b"".join(fields))


class Batch:
    """An ExportTraceServiceRequest that grows a span at a time."""

    def __init__(self) -> None:
        self.count = 0
        self.size = 0
        self._groups: dict[tuple[bytes, str], list[bytes]] = {}
        self._resource: Mapping[str, Any] = {}
        self._encoded_resource = b""

    def add(self, span: SpanData) -> None:
        encoded = _span(span)
        if span.resource is not self._resource:
            self._encoded_resource = _attributes(b"\x0a", span.resource)
            self._resource = span.resource
        self._groups.setdefault((self._encoded_resource, span.scope), []).append(encoded)
        self.count += 1
        self.size += len(encoded)

    def body(self) -> bytes:
        pieces: list[bytes] = []
        for (resource, scope), spans in self._groups.items():
            # Lengths are worked out first, so that the spans are copied only once.
            spans_size = sum(map(len, spans))
            named = _field(b"\x0a", _text(b"\x0a", scope))
            head = _field(b"\x0a", resource) + b"\x12" + _varint(len(named) + spans_size) + named
            pieces += (b"\x0a", _varint(len(head) + spans_size), head, *spans)
        return b"".join(pieces)


def encode_spans(spans: Iterable[SpanData]) -> bytes:
    """Return one ExportTraceServiceRequest that holds the spans as they are."""
    batch = Batch()
    for span in spans:
        batch.add(span)
    return batch.body()
