"""GenAI messages sent as events: one for each message, or one for the whole call."""

from collections.abc import Iterable, Sequence
from typing import Any

from morphtrace import schema
from morphtrace.jsontext import as_text, decoded
from morphtrace_store.dialects import common
from morphtrace_store.dialects.common import Attributes
from morphtrace_store.records import LogEvent

_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CHOICE = "gen_ai.choice"
_DETAILS = "gen_ai.client.inference.operation.details"
_LISTS = (schema.INPUT_MESSAGES, schema.OUTPUT_MESSAGES, schema.TRUNCATED)
# Marks a message whose text was not captured, so that its span is not offered for replay.
_WITHHELD = "morphtrace.withheld"

NAMES = frozenset([*_ROLES, _CHOICE, _DETAILS])


def translate(name: str, body: Any, attributes: Attributes) -> Attributes:
    """Return the span attributes that one event adds."""
    if name == _DETAILS:
        return {key: value for key, value in attributes.items() if key != "event.name"}
    fields = attributes if body is None else body if isinstance(body, dict) else {"content": body}
    found: Attributes = {}
    if name == _CHOICE:
        answer = decoded(fields.get("message") or {})
        answer = answer if isinstance(answer, dict) else {"content": as_text(fields["message"])}
        if "tool_calls" in fields:
            answer = answer | {"tool_calls": fields["tool_calls"]}
        common.fill_answers(found, [(_message(answer, "assistant"), fields.get("finish_reason"))])
    elif name in _ROLES:
        message = _message(fields, _ROLES[name])
        if message["content"] is not None or "tool_calls" in message:
            common.fill_request(found, {"messages": [message]})
        if schema.INPUT_MESSAGES not in found:
            return {_WITHHELD: True}
    return {key: found[key] for key in _LISTS if key in found}


def join(told: Iterable[Attributes]) -> Attributes:
    """Put what the events of one span add together, in their order."""
    joined: Attributes = {}
    lists: dict[str, list[Any]] = {}
    for found in told:
        for name, value in found.items():
            if name in _LISTS and isinstance(items := decoded(value), list):
                lists.setdefault(name, []).extend(items)
            else:
                joined[name] = value
    if joined.pop(_WITHHELD, False):
        lists.pop(schema.INPUT_MESSAGES, None)
    return joined | {
        name: items if name == schema.TRUNCATED else as_text(items) for name, items in lists.items()
    }


def merge_log_events(attributes: Attributes, events: Sequence[LogEvent]) -> Attributes:
    """Return a span's attributes with the messages of its stored events, in any order."""
    once = {(event.time_ns, event.name, as_text(event.attributes)): event for event in events}
    return join(once[key].attributes for key in sorted(once)) | attributes


def _message(fields: Attributes, role: str) -> Attributes:
    message = {"role": fields.get("role") or role, "content": fields.get("content")}
    if not isinstance(message["content"], (str, list, type(None))):
        message["content"] = as_text(message["content"])
    if role == "tool":
        message["tool_call_id"] = fields.get("id")
    if calls := decoded(fields.get("tool_calls")):
        message["tool_calls"] = [
            common.tool_call(
                call.get("id"), call["function"].get("name"), call["function"].get("arguments")
            )
            for call in calls
        ]
    return message
