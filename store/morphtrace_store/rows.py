"""Turn spans and log events into rows of the `spans` table. Every span passes through here."""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, get_args

import orjson
from stringzilla import contains

from morphtrace import schema
from morphtrace.jsontext import as_text, decoded, dumps
from morphtrace.records import SpanData, SpanEvent
from morphtrace_store.prices import cost_usd
from morphtrace_store.records import STREAM_OPENING, LogEvent
from morphtrace_store.settings import Price
from morphtrace_store.summary import STEP_KINDS, Facts

COLUMNS = ("trace_id", *Facts._fields, "label", "attributes", "detail", "resource")
Row = tuple[Any, ...]

PREVIEW_CHARACTERS = 160
_ESCAPE_IN_TEXT = rb"\\u"
_ESCAPES = re.compile(r"\\\\|(?:\\u[0-9a-fA-F]{4})+")
_FLAG_VALUE = "feature_flag.result.value"  # all that a flag without variants reports
_FAILURES = get_args(schema.Failure)
_CONFIG = {
    "prompt_version": schema.PROMPT_VERSION,
    "temperature": schema.TEMPERATURE,
    "top_p": schema.TOP_P,
    "top_k": schema.TOP_K,
    "max_tokens": schema.MAX_TOKENS,
    "frequency_penalty": schema.FREQUENCY_PENALTY,
    "presence_penalty": schema.PRESENCE_PENALTY,
}
_CONFIG_ATTRIBUTES = (
    *(schema.REQUEST_MODEL, schema.RESPONSE_MODEL, schema.PROMPT_NAME, schema.RETRIEVAL_TOP_K),
    *_CONFIG.values(),
)


def encode_rows(
    spans: Sequence[SpanData],
    events: Sequence[LogEvent],
    received_ns: int,
    prices: Mapping[str, Price],
) -> tuple[bytes, list[Row]]:
    """Return JSON arrays in the order of COLUMNS, and the rows of the spans among them."""
    rows = [_span_row(span, received_ns, prices) for span in spans]
    logged = [_log_row(event, received_ns) for event in events]
    encoded = json_rows(rows + logged)
    if contains(encoded, _ESCAPE_IN_TEXT):
        rows = [
            _span_row(_readable(span), received_ns, prices)
            if contains(orjson.dumps(row), _ESCAPE_IN_TEXT)
            else row
            for span, row in zip(spans, rows, strict=True)
        ]
        encoded = json_rows(rows + logged)
    return encoded, rows


def json_rows(rows: Sequence[object]) -> bytes:
    """ClickHouse takes commas between rows as it takes line ends."""
    return orjson.dumps(rows)[1:-1]


def _readable(span: SpanData) -> SpanData:
    return replace(span, attributes={k: _unescaped(value) for k, value in span.attributes.items()})


def _unescaped(value: Any) -> Any:
    """Many tracers write Chinese in JSON as escapes, which nobody could read or search for."""
    if isinstance(value, str) and "\\u" in value and isinstance(decoded(value), list | dict):
        return _ESCAPES.sub(lambda run: dumps(orjson.loads(f'"{run[0]}"'))[1:-1], value)
    return value


def _span_row(span: SpanData, received_ns: int, prices: Mapping[str, Price]) -> Row:
    attributes = span.attributes
    get = attributes.get
    role, label = _role(attributes)
    kind = schema.KIND_BY_OPERATION.get(get(schema.OPERATION, ""), "other")
    if role == "request" or (role == "span" and kind == "other" and not span.parent_id):
        kind = "request"
    input_tokens, output_tokens = get(schema.INPUT_TOKENS), get(schema.OUTPUT_TOKENS)
    used_tokens = input_tokens is not None or output_tokens is not None
    first_chunk = get(schema.TIME_TO_FIRST_CHUNK)
    detail: dict[str, Any] = {"scope": span.scope}
    if span.error is not None:
        detail["error"] = span.error
    if span.events:
        detail["events"] = span.events
    service = span.resource.get(schema.SERVICE)
    return (
        span.trace_id,
        span.start_ns,
        received_ns,
        span.span_id,
        0,
        span.parent_id or "",
        span.end_ns - span.start_ns if span.end_ns > span.start_ns else 0,
        role,
        kind,
        span.name,
        "" if service is None else as_text(service),
        get(schema.USER, ""),
        get(schema.CONVERSATION, ""),
        as_text(attributes[schema.RUN_ID]) if schema.RUN_ID in attributes else "",
        _config(kind, attributes),
        _exposures(span) if span.events or schema.EXPERIMENT in attributes else "",
        _failure(span),
        _preview(attributes),
        input_tokens,
        output_tokens,
        _cost(span, prices) if used_tokens else None,
        None if first_chunk is None else first_chunk * 1000,
        label,
        attributes,
        detail,
        span.resource if isinstance(span.resource, dict) else dict(span.resource),
    )


def _role(attributes: Mapping[str, Any]) -> tuple[str, str]:
    if schema.FEEDBACK in attributes:
        return "feedback", attributes[schema.FEEDBACK]
    if schema.REVIEW in attributes:
        return "review", ""
    if schema.RUN_ITEM in attributes:
        return "item", attributes.get(schema.RUN_ITEM_GROUP, "")
    if schema.RUN_RESULT in attributes:
        return "run", attributes.get(schema.RUN_KIND, "")
    if STREAM_OPENING in attributes:
        return "opening", ""
    return "request" if schema.REQUEST in attributes else "span", ""


def _config(kind: str, attributes: Mapping[str, Any]) -> str:
    if kind not in STEP_KINDS and not (
        schema.PROMPT_VERSION in attributes or schema.REQUEST_MODEL in attributes
    ):
        return ""
    get = attributes.get
    return _config_json(kind, str(get(schema.DATA_SOURCE, "")), *map(get, _CONFIG_ATTRIBUTES))


@lru_cache(maxsize=4096)
def _config_json(kind: str, data_source: str, *values: Any) -> str:
    model, response_model, prompt_name, retrieval_top_k, *rest = values
    config = {
        "kind": kind,
        "step": prompt_name or data_source,
        "prompt_name": prompt_name,
        "model": model or response_model,
        **dict(zip(_CONFIG, rest, strict=True)),
    }
    if retrieval_top_k is not None:
        config["top_k"] = retrieval_top_k
    # 1 and 1.0 are the same setting, whichever way a tracer wrote it.
    return orjson.dumps(
        {
            name: int(value) if value in (0.0, 1.0, 2.0) else value
            for name, value in config.items()
            if value is not None
        }
    ).decode()


def _exposures(span: SpanData) -> str:
    sources = [e.attributes for e in span.events if not _is_fault(e)] if span.events else []
    sources.append(span.attributes)
    found = []
    for source in sources:
        if schema.EXPERIMENT in source and (arm := _arm(source)) is not None:
            found.append((source[schema.EXPERIMENT], arm, source.get(schema.ARM_WEIGHTS, "")))
    return orjson.dumps(found).decode() if found else ""


def _is_fault(event: SpanEvent) -> bool:
    """A flag that could not be evaluated reports the caller's default, which nobody was dealt."""
    return event.name == "exception" or schema.ERROR_TYPE in event.attributes


def _arm(exposure: Mapping[str, Any]) -> Any:
    if schema.ARM in exposure:
        return exposure[schema.ARM]
    value = exposure.get(_FLAG_VALUE)
    # OpenFeature's hook writes the value as JSON, so text comes in quotes.
    return text if isinstance(text := decoded(value), str) else value


def _failure(span: SpanData) -> str:
    named, error_type = span.attributes.get(schema.FAILURE), span.attributes.get(schema.ERROR_TYPE)
    if named:
        return str(named) if named in _FAILURES else "other"
    if span.error is None and not error_type:
        return ""
    return "timeout" if "timeout" in str(error_type).lower() else "other"


def _cost(span: SpanData, prices: Mapping[str, Price]) -> float | None:
    get = span.attributes.get
    asked, answered = get(schema.REQUEST_MODEL), get(schema.RESPONSE_MODEL)
    for model in (asked,) if asked in prices and answered not in prices else (answered, asked):
        cost = cost_usd(
            model,
            input_tokens=get(schema.INPUT_TOKENS),
            output_tokens=get(schema.OUTPUT_TOKENS),
            cache_read_tokens=get(schema.CACHE_READ_TOKENS, 0),
            cache_write_tokens=get(schema.CACHE_WRITE_TOKENS, 0),
            provider=get(schema.PROVIDER),
            address=str(get("server.address", "")),
            time_ns=span.start_ns,
            own=prices,
        )
        if cost is not None:
            return cost
    return None


def _preview(attributes: Mapping[str, Any]) -> str:
    text = attributes.get(schema.REQUEST_INPUT) or attributes.get(schema.QUERY)
    if not text and schema.INPUT_MESSAGES in attributes:
        text = _last_user_text(attributes[schema.INPUT_MESSAGES])
    return str(text)[:PREVIEW_CHARACTERS] if text else ""


def _last_user_text(messages: str) -> str | None:
    try:
        for message in reversed(orjson.loads(messages)):
            if message["role"] == "user":
                return " ".join(p["content"] for p in message["parts"] if p["type"] == "text")
    except (ValueError, TypeError, KeyError):
        pass  # cut short, or in no known shape: the list shows no text for it
    return None


def _log_row(event: LogEvent, received_ns: int) -> Row:
    content = {"body": event.body, "attributes": event.attributes}
    row = {
        "start_ns": event.time_ns,
        "trace_id": event.trace_id,
        "span_id": event.span_id,
        "log_hash": zlib.crc32(orjson.dumps([event.name, content])) or 1,
        "received_ns": received_ns,
        "role": "log",
        "kind": "other",
        "name": event.name,
        "preview": _preview(event.attributes),
        "attributes": content,
    }
    return tuple(map(row.get, COLUMNS))  # null takes the column's default
