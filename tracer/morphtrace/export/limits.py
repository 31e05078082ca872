"""Making a span fit to leave the process: redacted, then cut to size."""

from collections.abc import Sized
from functools import partial
from typing import Any

from morphtrace import schema
from morphtrace.config import Config
from morphtrace.diagnostics import drop, fault
from morphtrace.export.parcels import each
from morphtrace.jsontext import decoded, dumps
from morphtrace.records import SpanData
from morphtrace.redaction import Redactor
from morphtrace.rules import rules

_CUT = "…[cut]"
_SHORTEST_KEPT = 64


def _size(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))


def _cut_text(text: str, limit: int) -> str:
    kept = text[:limit].encode(errors="replace")[: max(0, limit - _size(_CUT))]
    return kept.decode(errors="ignore") + _CUT


def _shortened(value: Any, characters: int, items: int) -> Any:
    if isinstance(value, str):
        return value if len(value) <= characters else value[:characters] + _CUT
    if isinstance(value, list):
        return [_shortened(item, characters, items) for item in value[:items]]
    if isinstance(value, dict):
        return {key: _shortened(item, characters, items) for key, item in value.items()}
    return value


def _longest(value: Any, kind: type[Sized]) -> int:
    """The length of the longest string, or list, anywhere in a value."""
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    own = len(value) if isinstance(value, kind) else 0
    return max([own, *(_longest(item, kind) for item in inner)])


def cut(text: str, limit: int) -> str:
    """Fit a text in `limit` bytes. JSON stays JSON: its longest strings go first, then lists."""
    value = decoded(text)
    if isinstance(value, list | dict):
        characters, items = min(limit, _longest(value, str)), max(1, _longest(value, list))
        while items:
            if characters > _SHORTEST_KEPT:
                characters //= 2
            else:
                items //= 2
            value = _shortened(value, characters, items)
            if _size(text := dumps(value)) <= limit:
                return text
    return _cut_text(text, limit)


def _cut_values(attributes: dict[str, Any], limit: int) -> list[str]:
    surely_fits, names = limit // 4, []
    for name, value in attributes.items():
        if isinstance(value, str) and len(value) > surely_fits and _size(value) > limit:
            attributes[name] = cut(value, limit)
            names.append(name)
    return names


def fit(span: SpanData, limit: int) -> SpanData:
    """Cut in place every value over `limit` bytes, and name the attributes that were cut."""
    if names := _cut_values(span.attributes, limit):
        earlier = span.attributes.get(schema.TRUNCATED)
        earlier = earlier if isinstance(earlier, list | tuple) else ()
        span.attributes[schema.TRUNCATED] = sorted({*names, *map(str, earlier)})
    for event in span.events:
        _cut_values(event.attributes, limit)
    if span.error and _size(span.error) > limit:
        span.error = _cut_text(span.error, limit)
    return span


def prepare(span: SpanData, config: Config) -> SpanData:
    """Redact and cut a span in place. Cutting comes second, since half a card passes for none."""
    rules.redactor().span(span)
    return fit(span, config.attribute_bytes)


def prepare_group(
    spans: list[SpanData], config: Config, redactor: Redactor | None = None
) -> list[SpanData]:
    """As `prepare`, but quicker. What cannot be prepared is left out, and counted as dropped."""
    try:
        (redactor or rules.redactor()).spans(spans)
    except Exception as error:
        fault(error)
        drop(len(spans), "spans could not be redacted")
        return []
    return list(each(partial(fit, limit=config.attribute_bytes), spans))
