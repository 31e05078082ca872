"""Logfire: the conventions, with templates for names and a stream told in two spans."""

from morphtrace import schema
from morphtrace.jsontext import as_text, decoded
from morphtrace.records import SpanData
from morphtrace_store.dialects import common
from morphtrace_store.dialects.common import Attributes, fill, move
from morphtrace_store.records import STREAM_OPENING

MARKERS = frozenset(["logfire.msg", "logfire.span_type"])

_SDK_SCOPES = ("logfire.openai", "logfire.anthropic")
_ANSWER_NAMES = (schema.RESPONSE_ID, schema.OUTPUT_MESSAGES, schema.INPUT_TOKENS, "response_data")


def translate(span: SpanData) -> None:
    attributes = span.attributes
    # It describes the other attributes to Logfire's own viewer.
    attributes.pop("logfire.json_schema", None)
    span_type = attributes.get("logfire.span_type")
    if span.scope in _SDK_SCOPES:
        # Only here is the filled template known to hold nothing that a user said.
        span.name = as_text(attributes.pop("logfire.msg", span.name))
        _bodies(attributes)
        common.flatten_tools(attributes)
        if span_type == "log" and "duration" in attributes:
            _stream_answer(span)
        elif span.error is None and not any(name in attributes for name in _ANSWER_NAMES):
            _not_a_call(attributes)
            attributes[STREAM_OPENING] = True
    if span_type == "pending_span":
        _not_a_call(attributes)


def _stream_answer(span: SpanData) -> None:
    """This span comes at the stream's end and has the whole call, so it stands for the call."""
    duration_ns = int(span.attributes["duration"] * 1e9)
    if 0 < duration_ns < span.end_ns:
        span.start_ns = span.end_ns - duration_ns
    fill(span.attributes, {schema.STREAM: True})


def _not_a_call(attributes: Attributes) -> None:
    """The start of a call that another span tells in full, and that must count once."""
    names = (schema.OPERATION, schema.INPUT_MESSAGES, schema.REQUEST_MODEL, schema.RESPONSE_MODEL)
    move(attributes, {name: f"logfire.{name}" for name in names})


def _bodies(attributes: Attributes) -> None:
    """Before the conventions, it recorded the request and the answer as they were sent."""
    request = decoded(attributes.get("request_data"))
    if not isinstance(request, dict) or not common.is_conversation(request.get("messages")):
        return
    del attributes["request_data"]
    fill(attributes, {schema.OPERATION: "chat"})
    system = [{"role": "system", "content": request["system"]}] if "system" in request else []
    messages = {"messages": system + request["messages"]}
    common.fill_request(attributes, common.chat_parameters(request) | messages)
    response = decoded(attributes.get("response_data"))
    if isinstance(response, dict):
        message = response.get("message") or {"content": response.get("combined_chunk_content")}
        common.fill_response(attributes, {"usage": response.get("usage")})
        common.fill_answers(attributes, [(message, None)])
        del attributes["response_data"]
