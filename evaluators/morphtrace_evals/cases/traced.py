"""Traced requests, as cases."""

import hashlib
import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import orjson

from morphtrace import schema
from morphtrace.errors import MorphtraceError
from morphtrace.jsontext import decoded
from morphtrace.rebuild import chat_request
from morphtrace.records import Chunk
from morphtrace.redaction import PLACEHOLDER
from morphtrace_evals.cases.chunks import Chunks, traced_chunks
from morphtrace_evals.cases.drawing import growing_draws, traces_of
from morphtrace_evals.cases.messages import Message, find_chunks, find_input, last_user_text
from morphtrace_evals.cases.model import Case
from morphtrace_evals.cases.sharing import SharedParts
from morphtrace_evals.cases.templates import is_filled_template, templated_inputs
from morphtrace_evals.reports.figures import counted
from morphtrace_evals.tables.rows import MAX_ROW_BYTES
from morphtrace_store.protocol import Store
from morphtrace_store.records import Filters, SpanRecord

DUPLICATE = "a repeat of another request"
NO_CALL = "no model call"
NO_CONTENT = "the call's content is missing or was cut"
INPUT_NOT_SENT = "no model call holds the request's input"
TEMPLATE = "no recorded input, and the last user message is a filled template"
TOO_LARGE = f"over {MAX_ROW_BYTES >> 20} MiB"
_OF_THE_SENDER = ("user", "safety_identifier", "prompt_cache_key", "metadata")
# A sample is picked from this many requests, so that their repeats and templates show.
_LEAST_READ, _READ_A_CASE = 2000, 4


@dataclass(frozen=True, slots=True)
class TracedCases:
    cases: list[Case]
    requests: int
    skipped: dict[str, int]  # by reason
    unread: int = 0  # requests that match, and were not drawn

    def summary(self) -> str:
        drawn = f", drawn at random from {self.requests + self.unread:,}" if self.unread else ""
        cases, requests = counted(len(self.cases), "case"), counted(self.requests, "request")
        lines = [f"{cases} from {requests}{drawn}."]
        lines += [f"Skipped {count:,}: {reason}." for reason, count in self.skipped.items()]
        if TEMPLATE in self.skipped:
            lines.append("Record the user's words with morphtrace.request(input=...) to use those.")
        return "\n".join(lines)


class _Skip(Exception):
    """This trace makes no case."""


def cases_from_traces(
    store: Store,
    filters: Filters,
    *,
    prompt: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    whole_app: bool = False,
) -> TracedCases:
    """Return a case for each distinct request, or for a `sample` of them that `seed` picks.

    With `whole_app`, a case has only the input, and the request need not have called a model.
    """
    read = partial(_read_cases, prompt=prompt, sample=sample, seed=seed, whole_app=whole_app)
    if sample is None:
        found = read(partial(store.traces, filters))
    else:
        size = max(_LEAST_READ, _READ_A_CASE * sample)
        for drawn in growing_draws(store, filters, f"sample:{seed}:", size):
            found = read(partial(traces_of, store, drawn.trace_ids))
            found = replace(found, unread=drawn.matching - len(drawn.trace_ids))
            if len(found.cases) == sample:
                break
    if not found.requests:
        raise MorphtraceError(
            "no traced request matches. Check the filters with `morphtrace traces`."
        )
    if not found.cases:
        raise MorphtraceError(found.summary())
    return found


def _read_cases(
    traces: Callable[[], Iterator[list[SpanRecord]]],
    *,
    prompt: str | None,
    sample: int | None,
    seed: int,
    whole_app: bool,
) -> TracedCases:
    skipped: Counter[str] = Counter()
    seen: set[str] = set()
    guessed: dict[str, str] = {}

    def distinct() -> Iterator[Case]:
        for spans in traces():
            try:
                case, was_recorded = _case(spans, prompt, whole_app)
            except _Skip as skip:
                skipped[str(skip)] += 1
                continue
            if case.id in seen:
                skipped[DUPLICATE] += 1
                continue
            seen.add(case.id)
            if not was_recorded:
                guessed[case.id] = case.input
            yield case

    def rank(case: Case) -> bytes:
        return hashlib.sha256(f"sample:{seed}:{case.id}".encode()).digest()

    if sample is None:
        shared = SharedParts()
        cases = [_with_shared_parts(case, shared) for case in distinct()]
    else:
        cases = heapq.nsmallest(sample, distinct(), key=rank)
    requests = len(seen) + skipped.total()
    if templated := templated_inputs(guessed):
        skipped[TEMPLATE] += len(templated)
        seen = set(templated)
        if sample is None:
            cases = [case for case in cases if case.id not in templated]
        else:  # a template shows only across requests, so the sample is drawn again without them
            counted = skipped.copy()
            cases, skipped = heapq.nsmallest(sample, distinct(), key=rank), counted
    return TracedCases(cases, requests, dict(skipped.most_common()))


def _with_shared_parts(case: Case, shared: SharedParts) -> Case:
    return replace(
        case,
        request=case.request and shared.packed(case.request),
        chunks=tuple(Chunk(shared.of(c.id), c.score, shared.of(c.text)) for c in case.chunks),
        fields=shared.of(case.fields, levels=2),
    )


def case_of_call(spans: Sequence[SpanRecord], call: SpanRecord) -> Case:
    """Return the case that replays this one model call of a trace."""
    alone = [span for span in spans if span.kind != "llm" or span.span_id == call.span_id]
    try:
        return _case(alone, None, whole_app=False)[0]
    except _Skip as skip:
        raise MorphtraceError(f"this call cannot be replayed: {skip}.") from None


def _case(spans: Sequence[SpanRecord], prompt: str | None, whole_app: bool) -> tuple[Case, bool]:
    """Return the trace's case, and whether the app recorded its input."""
    holder = next((span for span in spans if schema.REQUEST_INPUT in span.attributes), None)
    recorded = holder.attributes[schema.REQUEST_INPUT] if holder else None
    if holder and schema.REQUEST_INPUT in holder.attributes.get(schema.TRUNCATED, ()):
        raise _Skip(NO_CONTENT)
    if not isinstance(recorded, str) or not recorded.strip():
        recorded = None
    if whole_app and recorded and prompt is None:
        return _built(spans, recorded, None, None), True
    calls = [span for span in spans if span.kind == "llm"]
    if prompt is not None:
        calls = [span for span in calls if span.attributes.get(schema.PROMPT_NAME) == prompt]
    reason = NO_CONTENT if calls else NO_CALL + (f' under the prompt "{prompt}"' if prompt else "")
    for call in reversed(calls):
        request = chat_request(call.attributes)
        if request is None:
            # An earlier call is another step, and would be tested under this one's name.
            if call.attributes.get(schema.TRUNCATED):
                raise _Skip(NO_CONTENT)
            continue
        text = recorded or last_user_text(request["messages"]) or ""
        case = _built(spans, text, call, request)
        if not text.strip():
            continue
        if recorded is None and is_filled_template(text, case.chunks, case.fields.get("variables")):
            raise _Skip(TEMPLATE)
        if find_input(request["messages"], text, case.chunks):
            return _built(spans, text, None, None) if whole_app else case, recorded is not None
        reason = INPUT_NOT_SENT
    raise _Skip(reason)


def _built(
    spans: Sequence[SpanRecord], text: str, call: SpanRecord | None, request: dict[str, Any] | None
) -> Case:
    fields: dict[str, Any] = {"service": spans[0].service}
    chunks: Chunks = ()
    if call and request:
        fields |= {
            "model": request.get("model"),
            "prompt_name": call.attributes.get(schema.PROMPT_NAME),
            "prompt_version": call.prompt_version,
            "variables": decoded(call.attributes.get(schema.PROMPT_VARIABLES)),
        }
        earlier = [span for span in spans if span.start <= call.start and span is not call]
        chunks = _sent_chunks([span.attributes for span in (*earlier, call)], request["messages"])
    encoded = orjson.dumps((text, request), option=orjson.OPT_SORT_KEYS)
    if 2 * len(encoded) > MAX_ROW_BYTES:  # the chunks' texts are in the case a second time
        raise _Skip(TOO_LARGE)
    return Case(
        id=_identity(text, request),
        input=text,
        request=request,
        chunks=chunks,
        trace_id=spans[0].trace_id,
        arms=_arms(spans),
        fields={name: value for name, value in fields.items() if value is not None},
    )


def _sent_chunks(spans: list[dict[str, Any]], messages: list[Message]) -> Chunks:
    """Return the context's chunks that are in the messages, in the order that they have there."""
    context = traced_chunks(spans)[1] or ()
    if not (places := find_chunks(messages, context)):
        texts = [span[schema.CONTEXT_TEXT] for span in spans if schema.CONTEXT_TEXT in span]
        context = tuple(Chunk("context", text=str(text)) for text in texts[-1:])
        places = find_chunks(messages, context)
    return tuple(context[position] for position in sorted(places, key=lambda n: places[n][:3]))


def _identity(text: str, request: dict[str, Any] | None) -> str:
    """Equal for two requests that differ only in who sent them and in placeholders' tags."""
    sent = {name: value for name, value in (request or {}).items() if name not in _OF_THE_SENDER}
    encoded = orjson.dumps((text, sent), option=orjson.OPT_SORT_KEYS).decode()
    numbers: dict[str, int] = {}

    def numbered(found: re.Match[str]) -> str:
        return f"{found[0].rpartition('_')[0]}_{numbers.setdefault(found[0], len(numbers))}]"

    return hashlib.sha256(PLACEHOLDER.sub(numbered, encoded).encode()).hexdigest()[:12]


def _arms(spans: Sequence[SpanRecord]) -> dict[str, str]:
    arms: dict[str, str] = {}
    for span in spans:
        for facts in (span.attributes, *(event.attributes for event in span.events)):
            if schema.EXPERIMENT in facts and schema.ARM in facts:
                arms.setdefault(str(facts[schema.EXPERIMENT]), str(facts[schema.ARM]))
    return arms
