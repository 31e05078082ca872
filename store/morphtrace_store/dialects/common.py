"""What the dialects share. Most record calls in OpenAI's shape, which the tracer already maps."""

from collections.abc import Mapping
from typing import Any

from morphtrace import schema
from morphtrace.jsontext import as_text, decoded
from morphtrace.providers import openai_chat, openai_embeddings
from morphtrace.providers.api import MALFORMED
from morphtrace.records import SpanData

Attributes = dict[str, Any]

# What a value of an unforeseen shape raises in a translation.
SHAPE_FAULTS = (*MALFORMED, ArithmeticError, RecursionError)

# With no reason at all, an answer would be taken as cut off.
_UNKNOWN = "unknown"

# Frameworks mix their own settings into the parameters, and a provider would refuse those.
_CHAT_PARAMETERS = frozenset(
    [
        "frequency_penalty",
        "logit_bias",
        "logprobs",
        "max_completion_tokens",
        "max_tokens",
        "model",
        "n",
        "parallel_tool_calls",
        "presence_penalty",
        "reasoning_effort",
        "response_format",
        "seed",
        "stop",
        "stream",
        "stream_options",
        "temperature",
        "tool_choice",
        "tools",
        "top_k",
        "top_logprobs",
        "top_p",
    ]
)


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(m, dict) and "role" in m for m in value)


def fill(attributes: Attributes, found: Mapping[str, Any]) -> None:
    """Add what was found. What the sender itself put under a schema name wins."""
    for name, value in found.items():
        if value is not None:
            attributes.setdefault(name, value)


def move(attributes: Attributes, names: Mapping[str, str]) -> None:
    for old, new in names.items():
        if old in attributes and attributes.get(new, attributes[old]) == attributes[old]:
            attributes[new] = attributes.pop(old)


def take_list(attributes: Attributes, prefix: str) -> list[Attributes]:
    """Remove the attributes `prefix.N.rest`, and return them as a list of {rest: value}.

    >>> take_list({"m.10.role": "user", "m.2.role": "system"}, "m")
    [{'role': 'system'}, {'role': 'user'}]
    """
    start = f"{prefix}."
    items: dict[int, Attributes] = {}
    for name in [name for name in attributes if name.startswith(start)]:
        index, _, rest = name.removeprefix(start).partition(".")
        if index.isdecimal():
            items.setdefault(int(index), {})[rest] = attributes.pop(name)
    return [items[index] for index in sorted(items)]


def chat_parameters(recorded: Any) -> Attributes:
    given = recorded if isinstance(recorded, dict) else {}
    return {k: v for k, v in given.items() if k in _CHAT_PARAMETERS and v is not None}


def tool_call(call_id: Any, name: Any, arguments: Any) -> Attributes:
    function = {"name": name, "arguments": as_text({} if arguments is None else arguments)}
    return {"id": call_id, "type": "function", "function": function}


def fill_request(attributes: Attributes, body: Attributes, *, exact: bool = False) -> None:
    """Add the attributes of an OpenAI chat request: the `exact` body, or one pieced together."""
    found = openai_chat.request_attributes(body)
    # The shape does not tell what kind of call it was, and a version is the sender's to give.
    del found[schema.OPERATION], found[schema.API]
    found.pop(schema.PROMPT_VERSION, None)
    if not exact:
        found.pop(schema.BODY_PATCH, None)
    fill(attributes, found)


def fill_response(attributes: Attributes, body: Attributes) -> None:
    fill(attributes, openai_chat.response_attributes(body))


def fill_answers(attributes: Attributes, answers: list[tuple[Any, Any]]) -> None:
    """Add output messages, given as (an OpenAI message, its finish reason if recorded)."""
    if answers:
        choices = [
            {"message": message, "finish_reason": why or _UNKNOWN} for message, why in answers
        ]
        found = openai_chat.response_attributes({"choices": choices})
        found[schema.FINISH_REASONS] = [why for _, why in answers if why] or None
        fill(attributes, found)


def fill_embedding_input(attributes: Attributes, texts: list[Any]) -> None:
    if texts:
        found = openai_embeddings.request_attributes({"input": texts})
        fill(attributes, {schema.INPUT_MESSAGES: found.get(schema.INPUT_MESSAGES)})


def flatten_tools(attributes: Attributes) -> None:
    """Some tracers leave tool definitions in OpenAI's nested shape."""
    tools = decoded(attributes.get(schema.TOOL_DEFINITIONS))
    if isinstance(tools, list) and any("function" in tool for tool in tools):
        attributes[schema.TOOL_DEFINITIONS] = [openai_chat.to_tool(tool) for tool in tools]


def fill_first_chunk(span: SpanData, time_ns: int | None) -> None:
    if time_ns is not None and time_ns >= span.start_ns:
        fill(span.attributes, {schema.TIME_TO_FIRST_CHUNK: (time_ns - span.start_ns) / 1e9})


def first_event_ns(span: SpanData, *names: str) -> int | None:
    return min((event.time_ns for event in span.events if event.name in names), default=None)


def move_step_content(span: SpanData, input_name: str, output_name: str) -> None:
    """Give the input and output of a step that is no model call their schema names."""
    operation = span.attributes.get(schema.OPERATION)
    if operation == "execute_tool":
        move(span.attributes, {input_name: schema.TOOL_ARGUMENTS, output_name: schema.TOOL_RESULT})
        fill(span.attributes, {schema.TOOL_NAME: span.name})
    elif operation == "retrieval":
        _move_text(span.attributes, input_name, schema.QUERY)
    elif span.parent_id is None:
        _move_text(span.attributes, input_name, schema.REQUEST_INPUT)
        move(span.attributes, {output_name: schema.REQUEST_OUTPUT})


def _move_text(attributes: Attributes, old: str, new: str) -> None:
    """Move an input that is one text, however wrapped, such as `{"args": ["Hi"], "kwargs": {}}`."""
    value = decoded(attributes.get(old))
    while isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        given = [item for item in items if item not in ({}, [], None)]
        value = given[0] if len(given) == 1 else None
    if isinstance(value, str) and new not in attributes:
        attributes[new] = value
        del attributes[old]
