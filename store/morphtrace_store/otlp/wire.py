"""The OTLP protobuf schema, loosened for reading, and a bound on what a body expands to."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.logs.v1 import logs_pb2
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

from morphtrace_store.otlp.errors import MAX_ITEMS, TooLarge

_LEFT_ENCODED = ("attributes", "array_value", "kvlist_value")
_LENGTH_DELIMITED = 2
_FIRST_FIELD, _SECOND_FIELD = 1 << 3 | _LENGTH_DELIMITED, 2 << 3 | _LENGTH_DELIMITED
_FIXED_WIDTHS = {1: 8, 5: 4}
_NOT_MESSAGE_TAGS = bytes(byte for byte in range(256) if byte & 7 != _LENGTH_DELIMITED)


def _loosened_pool() -> descriptor_pool.DescriptorPool:
    """Turn some fields into bytes, which are the same on the wire.

    Text, so that half an emoji does not fail a whole batch. Attributes, so that one that
    repeats is decoded once. Nested values, so that the depth limit is ours.
    """
    pool = descriptor_pool.DescriptorPool()
    for module in (common_pb2, resource_pb2, trace_pb2, logs_pb2):
        file = descriptor_pb2.FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        for outer in file.message_type:
            for message in (outer, *outer.nested_type):
                for field in message.field:
                    if field.type == field.TYPE_STRING or field.name in _LEFT_ENCODED:
                        field.type = field.TYPE_BYTES
                        field.ClearField("type_name")
        pool.Add(file)
    return pool


_POOL = _loosened_pool()


def _loosened(stock: Any) -> Any:
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(stock.DESCRIPTOR.full_name))


KeyValue = _loosened(common_pb2.KeyValue)
KeyValueList = _loosened(common_pb2.KeyValueList)
ArrayValue = _loosened(common_pb2.ArrayValue)


def parse(body: bytes, stock: Any) -> Any:
    """Parse `body` as the loosened form of the message class `stock`."""
    # Every message starts with a tag byte, so counting those clears nearly any body at once.
    if len(body) > MAX_ITEMS and len(body.translate(None, _NOT_MESSAGE_TAGS)) > MAX_ITEMS:
        _count_messages(body, stock.DESCRIPTOR)
    return _loosened(stock).FromString(body)


def plain_text_pair(encoded: bytes) -> tuple[str, str] | None:
    """Read a KeyValue that is a short key and then a text, as every encoder writes one.

    Nearly all attributes are, and a message object for each would take three times as long.
    """
    size = len(encoded)
    if size < 2 or encoded[0] != _FIRST_FIELD or (key_end := 2 + encoded[1]) >= 2 + 0x80:
        return None
    head = _text_head(size - key_end)
    if head is None or encoded[key_end : (start := key_end + len(head))] != head:
        return None
    try:
        return encoded[2:key_end].decode(), encoded[start:].decode()
    except UnicodeDecodeError:
        return None


@lru_cache(maxsize=1 << 14)
def _text_head(size: int) -> bytes | None:
    """The tags and lengths with which a value of `size` bytes starts, if it is only a text."""
    head = b""
    for tag in (_SECOND_FIELD, _FIRST_FIELD):
        length = size - len(head) - 2
        digits = 1
        while length >= 1 << 7 * digits:
            length, digits = length - 1, digits + 1
        if length < 0:
            return None
        septets = [length >> 7 * place & 0x7F for place in range(digits)]
        head += bytes([tag, *(septet | 0x80 for septet in septets[:-1]), septets[-1]])
    return head


def _count_messages(body: bytes, descriptor: Any) -> None:
    unread = [(descriptor, 0, len(body))]
    items = 0
    while unread:
        descriptor, start, end = unread.pop()
        known = descriptor.fields_by_number
        for number, at, until in delimited_fields(body, start, end):
            field = known.get(number)
            if field is None or field.is_repeated or field.message_type:
                items += 1
                if items > MAX_ITEMS:
                    raise TooLarge(f"{MAX_ITEMS:,} values")
                if field and field.message_type and until > at:
                    unread.append((field.message_type, at, until))


def delimited_fields(data: bytes, at: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Yield the number, start and end of each length-delimited field of one message."""
    while at < end:
        tag, at = _varint(data, at, end)
        wire_type = tag & 7
        if wire_type == _LENGTH_DELIMITED:
            size, at = _varint(data, at, end)
            if at + size > end:
                raise DecodeError
            yield tag >> 3, at, at + size
            at += size
        elif wire_type == 0:
            _, at = _varint(data, at, end)
        elif wire_type in _FIXED_WIDTHS:
            at += _FIXED_WIDTHS[wire_type]
        else:
            raise DecodeError


def _varint(data: bytes, at: int, end: int) -> tuple[int, int]:
    number = shift = 0
    while at < end and shift < 70:
        byte = data[at]
        at += 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number, at
        shift += 7
    raise DecodeError
