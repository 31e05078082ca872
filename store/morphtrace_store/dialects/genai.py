"""Earlier versions of OpenTelemetry's GenAI conventions, and messages sent as span events."""

from morphtrace import schema
from morphtrace.jsontext import as_text, decoded
from morphtrace.records import SpanData, SpanEvent
from morphtrace_store.dialects import common, log_events
from morphtrace_store.dialects.common import Attributes, fill, move

_NAMES = {
    "gen_ai.system": schema.PROVIDER,
    "gen_ai.usage.prompt_tokens": schema.INPUT_TOKENS,
    "gen_ai.usage.completion_tokens": schema.OUTPUT_TOKENS,
    "gen_ai.usage.cache_read_input_tokens": schema.CACHE_READ_TOKENS,
    "gen_ai.usage.cache_creation_input_tokens": schema.CACHE_WRITE_TOKENS,
    "gen_ai.openai.request.seed": schema.SEED,
    "feature_flag.variant": schema.ARM,
    "enduser.id": schema.USER,
}
_PROMPT, _COMPLETION = "gen_ai.prompt", "gen_ai.completion"
_CONTENT_EVENTS = ("gen_ai.content.prompt", "gen_ai.content.completion")
_FLAG_EVENT = "feature_flag"

MARKERS = frozenset(
    [*_NAMES, _PROMPT, _COMPLETION, *_CONTENT_EVENTS, _FLAG_EVENT, *log_events.NAMES]
)


def translate(span: SpanData) -> None:
    attributes = span.attributes
    move(attributes, _NAMES)
    if isinstance(provider := attributes.get(schema.PROVIDER), str):
        attributes[schema.PROVIDER] = provider.lower()
    if attributes.get("gen_ai.openai.request.response_format") == "json_object":
        common.fill_request(attributes, {"response_format": {"type": "json_object"}})
    others = _take_events(span)
    _whole_prompt(attributes)
    if schema.INPUT_MESSAGES in attributes:
        fill(attributes, {schema.OPERATION: "chat"})
    span.events = others


def _take_events(span: SpanData) -> list[SpanEvent]:
    """Add the messages in a span's events to its attributes, and return its other events."""
    attributes = span.attributes
    told: list[Attributes] = []
    others = []
    for event in span.events:
        if event.name in _CONTENT_EVENTS:
            fill(attributes, event.attributes)
        elif event.name in log_events.NAMES:
            body = decoded(event.attributes.get("gen_ai.event.content"))
            told.append(log_events.translate(event.name, body, event.attributes))
        else:
            others.append(event)
        if event.name == _FLAG_EVENT:
            event.name = schema.EXPOSURE_EVENT
            move(event.attributes, {"feature_flag.variant": schema.ARM})
    # Pydantic AI listed the same events in an attribute.
    listed = decoded(attributes.get("events"))
    if isinstance(listed, list) and listed and all("event.name" in item for item in listed):
        told += [log_events.translate(item["event.name"], None, item) for item in listed]
        del attributes["events"]
    fill(attributes, log_events.join(told))
    return others


def _whole_prompt(attributes: Attributes) -> None:
    if _PROMPT in attributes:
        common.fill_request(attributes, {"messages": _messages(attributes.pop(_PROMPT), "user")})
    if _COMPLETION in attributes:
        answers = _messages(attributes.pop(_COMPLETION), "assistant")
        common.fill_answers(attributes, [(answer, None) for answer in answers])


def _messages(recorded: object, role: str) -> list[Attributes]:
    messages: list[Attributes] = decoded(recorded)
    if common.is_conversation(messages):
        return messages
    return [{"role": role, "content": as_text(recorded)}]
