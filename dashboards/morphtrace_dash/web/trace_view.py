"""A trace as its page shows it: a waterfall, and the facts of one span."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from morphtrace import schema
from morphtrace.jsontext import decoded
from morphtrace_dash.web.conversation import pretty
from morphtrace_evals.reports import figures
from morphtrace_evals.reports.model import Facts
from morphtrace_store.records import SpanRecord
from morphtrace_store.tree import walk

_DEEPEST_INDENT = 8
_THINNEST_BAR = 0.4  # percent
_SAMPLING = "gen_ai.request."
_TOKENS = {
    "input": schema.INPUT_TOKENS,
    "cached": schema.CACHE_READ_TOKENS,
    "output": schema.OUTPUT_TOKENS,
    "reasoning": schema.REASONING_TOKENS,
}
_NAMED = {
    "Provider": schema.PROVIDER,
    "Prompt": schema.PROMPT_NAME,
    "Prompt version": schema.PROMPT_VERSION,
    "Finish": schema.FINISH_REASONS,
    "Source": schema.DATA_SOURCE,
    "top_k": schema.RETRIEVAL_TOP_K,
    "Context tokens": schema.CONTEXT_TOKENS,
    "Tool": schema.TOOL_NAME,
    "Conversation": schema.CONVERSATION,
}
_CONTENT = {
    "Input": schema.REQUEST_INPUT,
    "Output": schema.REQUEST_OUTPUT,
    "Query": schema.QUERY,
    "Arguments": schema.TOOL_ARGUMENTS,
    "Result": schema.TOOL_RESULT,
    "Context": schema.CONTEXT_TEXT,
    "Parsed result": schema.PARSED,
}
_FOLDED = {"Tools offered": schema.TOOL_DEFINITIONS, "Prompt variables": schema.PROMPT_VARIABLES}


@dataclass(frozen=True, slots=True)
class Bar:
    span: SpanRecord
    depth: int
    left: float  # percent of the trace's length
    width: float


def steps_of(spans: Sequence[SpanRecord]) -> list[SpanRecord]:
    """Without feedback and reviews, which come later and would stretch the waterfall."""
    later = {schema.FEEDBACK, schema.REVIEW}
    return [span for span in spans if later.isdisjoint(span.attributes)] or list(spans)


def waterfall(steps: Sequence[SpanRecord]) -> list[Bar]:
    def offset_ms(span: SpanRecord) -> float:
        return (span.start - steps[0].start).total_seconds() * 1000

    scale = 100 / (max(offset_ms(span) + span.duration_ms for span in steps) or 1)
    return [
        Bar(
            span,
            min(depth, _DEEPEST_INDENT),
            round(min(offset_ms(span) * scale, 100 - _THINNEST_BAR), 2),
            round(max(span.duration_ms * scale, _THINNEST_BAR), 2),
        )
        for span, depth, _ in walk(steps)
    ]


def main_span(steps: Sequence[SpanRecord]) -> SpanRecord:
    """The span to show first: the last model call, which gave the answer, else the first."""
    return next((span for span in reversed(steps) if span.kind == "llm"), steps[0])


def span_facts(span: SpanRecord) -> Facts:
    return Facts("", list(_facts(span)))


def _facts(span: SpanRecord) -> Iterator[tuple[str, str]]:
    attributes = span.attributes
    yield "Time", figures.milliseconds(span.duration_ms)
    if (first := attributes.get(schema.TIME_TO_FIRST_CHUNK)) is not None:
        yield "First chunk", figures.milliseconds(first * 1000)
    if span.model:
        yield "Model", span.model
    used = [f"{attributes[key]:,} {name}" for name, key in _TOKENS.items() if key in attributes]
    if used:
        yield "Tokens", ", ".join(used)
    if span.cost_usd is not None:
        yield "Cost", figures.dollars(span.cost_usd)
    yield from (
        (name, _short(attributes[key])) for name, key in _NAMED.items() if key in attributes
    )
    for key, value in attributes.items():
        if key.startswith(_SAMPLING) and key != schema.REQUEST_MODEL:
            yield key.removeprefix(_SAMPLING), _short(value)


def _short(value: Any) -> str:
    return ", ".join(map(pretty, value)) if isinstance(value, list) else pretty(value)


def contents(span: SpanRecord) -> dict[str, str]:
    """A model call's context is left out, as its messages hold it."""
    shown = _texts(span, _CONTENT)
    return {k: v for k, v in shown.items() if not (k == "Context" and span.input_messages)}


def folded_contents(span: SpanRecord) -> dict[str, str]:
    shown = _texts(span, _FOLDED | {"Other parameters": schema.PARAMETERS})
    if span.events:
        shown["Events"] = pretty([{"name": e.name, **e.attributes} for e in span.events])
    return shown | {"All attributes": pretty(span.attributes), "Resource": pretty(span.resource)}


def _texts(span: SpanRecord, keys: dict[str, str]) -> dict[str, str]:
    found = {name: span.attributes[key] for name, key in keys.items() if key in span.attributes}
    return {
        name: pretty(data if isinstance(data := decoded(value), dict | list) else value)
        for name, value in found.items()
    }
