"""A model call's messages as turns to read, whatever shape another tracer left them in."""

from dataclasses import dataclass
from typing import Any, Literal

import orjson

from morphtrace import schema
from morphtrace.jsontext import decoded
from morphtrace_store.records import SpanRecord


@dataclass(frozen=True, slots=True)
class Part:
    form: Literal["text", "reasoning", "data"]
    text: str
    label: str = ""


@dataclass(frozen=True, slots=True)
class Turn:
    role: str
    parts: list[Part]
    is_reply: bool = False


def pretty(value: Any) -> str:
    if isinstance(value, str):
        return value
    return orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()


def turns(span: SpanRecord) -> list[Turn]:
    system = decoded(span.attributes.get(schema.SYSTEM_INSTRUCTIONS))
    return [
        *([Turn("system", _parts(system))] if system else []),
        *_side(span, schema.INPUT_MESSAGES, span.input_messages, is_reply=False),
        *_side(span, schema.OUTPUT_MESSAGES, span.output_messages, is_reply=True),
    ]


def _side(
    span: SpanRecord, key: str, messages: list[dict[str, Any]] | None, *, is_reply: bool
) -> list[Turn]:
    if messages is None:  # absent, or cut short and so no longer JSON
        raw = span.attributes.get(key)
        return [Turn("as recorded", [Part("data", pretty(raw))], is_reply)] if raw else []
    return [
        Turn(pretty(message.get("role", "")), _parts(message.get("parts", message)), is_reply)
        for message in messages
    ]


def _parts(listed: Any) -> list[Part]:
    return [_part(each) for each in (listed if isinstance(listed, list) else [listed])]


def _part(part: Any) -> Part:
    match part:
        case str(text) | {"type": "text", "content": str(text)}:
            return Part("text", text)
        case {"type": "reasoning", "content": str(text)}:
            return Part("reasoning", text, "Reasoning")
        case {"type": "tool_call", "name": name}:
            return Part("data", pretty(part.get("arguments", {})), f"Calls {name}")
        case {"type": "tool_call_response", "response": response}:
            return Part("data", pretty(response), "Tool result")
        case {"type": "uri", "uri": str(uri)}:  # named, never loaded
            return Part("data", uri, pretty(part.get("modality", "link")))
    return Part("data", pretty(part))
