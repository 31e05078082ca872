"""Sum up the spans of one trace as the request that they served."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any, NamedTuple

import orjson

STEP_KINDS = ("llm", "embedding", "retrieval", "rerank")
_STAGES = {"retrieval": "retrieval_ms", "rerank": "rerank_ms", "llm": "generation_ms"}
_CALLS = ("llm", "embedding")
_BY_START = attrgetter("start_ns", "span_id")
_BY_ARRIVAL = attrgetter("received_ns")
_DEEPEST = 256  # parent ids from outside may form a loop


class Facts(NamedTuple):
    """The narrow columns of a stored span. They sort by start, then by arrival."""

    start_ns: int
    received_ns: int
    span_id: str
    log_hash: int
    parent_id: str
    duration_ns: int
    role: str
    kind: str
    name: str
    service: str
    user: str
    conversation: str
    run_id: str
    config: str
    exposures: str
    failure: str
    preview: str
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    first_chunk_ms: float | None


Tree = dict[str, Facts]
# Facts._make, without a call into Python for each span.
as_facts: Callable[[Iterable[Any]], Facts] = partial(tuple.__new__, Facts)


def summarize(trace_id: str, stored: Sequence[Facts]) -> dict[str, Any] | None:
    """Return a row of `requests`, or None while only log events have arrived.

    The result depends on which spans there are, never on their order or on repeats.
    """
    spans = sorted([span for span in stored if span.role != "log"], key=_BY_START)
    tree = {span.span_id: span for span in spans}
    if not tree:
        return None
    # More spans make a later version, whichever server writes its row last.
    version = len(stored)
    if len(tree) < version:
        version = len({(span.start_ns, span.span_id, span.log_hash) for span in stored})
        tree = {span.span_id: span for span in sorted(spans, key=_BY_ARRIVAL)}
        spans = sorted(tree.values(), key=_BY_START)
    head = _head(spans, tree)
    every = _columns(spans)
    written = every if len(spans) == len(stored) else _columns(stored)
    arms, weights = _arms(tuple(filter(None, every.exposures)))
    first_chunks = [ms for ms in every.first_chunk_ms if ms is not None]
    return {
        "start_ns": head.start_ns,
        "trace_id": trace_id,
        "version": version,
        # With no parent span open, the call that it opens is a trace, and a request, of its own.
        "superseded": int(head.role == "opening" and not head.parent_id),
        "first_ns": min(written.start_ns),
        "last_ns": max(written.start_ns),
        "received_ns": max(written.received_ns),
        "complete": head.role == "request" or not head.parent_id,
        "duration_ms": head.duration_ns / 1e6,
        "name": head.name,
        "service": head.service,
        "services": sorted(set(every.service)),
        "user": head.user or _first(every.user),
        "conversation": head.conversation or _first(every.conversation),
        "run_id": head.run_id or _first(every.run_id),
        "input": head.preview or _first(every.preview) or _logged_input(stored),
        "arms": arms,
        "weights": weights,
        "span_failure": _failure(head, spans),
        "first_chunk_ms": first_chunks[-1] if first_chunks else None,
        "spans": len(spans),
        **_configuration(tuple(filter(None, every.config))),
        **_stage_times(spans, tree),
        **_usage(spans, tree),
    }


def _columns(spans: Sequence[Facts]) -> Any:
    """Return Facts in which each field holds that field of every span."""
    return as_facts(zip(*spans, strict=True))


def _first(values: Iterable[str]) -> str:
    return next(filter(None, values), "")


def _logged_input(stored: Sequence[Facts]) -> str:
    return max(((s.start_ns, s.preview) for s in stored if s.preview), default=(0, ""))[1]


def _ancestors(span: Facts, tree: Tree) -> list[Facts]:
    above: list[Facts] = []
    while span.parent_id in tree and len(above) < _DEEPEST:
        span = tree[span.parent_id]
        above.append(span)
    return above


def _head(spans: Sequence[Facts], tree: Tree) -> Facts:
    """The outermost request span, else the root, else the earliest whose parent is absent."""
    marked = [span for span in spans if span.role == "request"]
    if marked:
        return min(marked, key=lambda span: len(_ancestors(span, tree)))
    roots = [span for span in spans if not span.parent_id]
    return (roots or [span for span in spans if span.parent_id not in tree] or spans)[0]


def _failure(head: Facts, spans: Sequence[Facts]) -> str:
    """Only the request says whether it failed, but a step may know better why."""
    if head.failure != "other":
        return head.failure
    return _first(span.failure for span in reversed(spans) if span.failure != "other") or "other"


@lru_cache(maxsize=4096)
def _arms(exposures: tuple[str, ...]) -> tuple[dict[str, str], dict[str, str]]:
    arms: dict[str, str] = {}
    weights: dict[str, str] = {}
    for listed in exposures:
        for experiment, *values in orjson.loads(listed):
            arm, shares = (v if isinstance(v, str) else orjson.dumps(v).decode() for v in values)
            arms.setdefault(str(experiment), arm)
            if shares:
                weights.setdefault(str(experiment), shares)
    return arms, weights


@lru_cache(maxsize=4096)
def _configuration(configs: tuple[str, ...]) -> dict[str, Any]:
    parsed = [orjson.loads(config) for config in configs]
    steps = {c for c, step in zip(configs, parsed, strict=True) if step["kind"] in STEP_KINDS}
    columns: dict[str, Any] = {"config": f"[{','.join(sorted(steps))}]"}
    # The last generation gave the answer, so it names the request.
    generations = [step for step in reversed(parsed) if step["kind"] == "llm"]
    for name in ("model", "prompt_name", "prompt_version"):
        columns[name] = _first(step.get(name, "") for step in (*generations, *parsed))
        columns[f"{name}s"] = sorted({str(step[name]) for step in parsed if name in step})
    return columns


def _stage_times(spans: Sequence[Facts], tree: Tree) -> dict[str, float]:
    """Wall time in each stage. A model call that a search or a rerank makes is part of it."""
    own: dict[str, list[Facts]] = {}
    nested: dict[str, list[Facts]] = {}
    parents = {span.parent_id for span in spans}
    steps = [span for span in spans if span.kind in _STAGES]
    any_nested = not parents.isdisjoint([step.span_id for step in steps])
    for span in steps:
        outer = any_nested and [up.kind for up in _ancestors(span, tree) if up.kind in _STAGES]
        if outer and span.kind == "llm" and any(kind != "llm" for kind in outer):
            continue
        own.setdefault(span.kind, []).append(span)
        if outer and outer[0] != span.kind:
            nested.setdefault(outer[0], []).append(span)
    times = {}
    for kind, staged in own.items():
        inner = nested.get(kind)
        ns = _covered(sorted(staged + inner)) - _covered(inner) if inner else _covered(staged)
        times[_STAGES[kind]] = ns / 1e6
    return times


def _covered(spans: Iterable[Facts]) -> int:
    """The time in which at least one of these spans, given in order of start, was running."""
    total = reached = 0
    for span in spans:
        start = span.start_ns
        end = start + span.duration_ns
        if end > reached:
            total += end - (start if start > reached else reached)
            reached = end
    return total


def _usage(spans: Sequence[Facts], tree: Tree) -> dict[str, float | None]:
    metered = [s for s in spans if s.input_tokens is not None or s.output_tokens is not None]
    if not metered:
        return {}
    calls = [span for span in spans if span.kind == "llm" and not span.failure]
    if len(metered) == 1 and calls == metered:  # most requests, so it is worth a short cut
        [call] = calls
        return {
            "input_tokens": call.input_tokens,
            "output_tokens": call.output_tokens,
            "cost_usd": call.cost_usd,
        }
    metered, unreported = _without_wrappers(metered, calls, tree)
    inputs = [span.input_tokens for span in metered if span.input_tokens is not None]
    outputs = [span.output_tokens for span in metered if span.output_tokens is not None]
    costs = [span.cost_usd for span in metered if span.cost_usd is not None]
    return {
        "input_tokens": sum(inputs) if inputs else None,
        "output_tokens": sum(outputs) if outputs else None,
        # Part of a cost would pass for the whole of it.
        "cost_usd": sum(costs) if len(costs) == len(metered) and not unreported else None,
    }


def _without_wrappers(
    metered: list[Facts], calls: list[Facts], tree: Tree
) -> tuple[list[Facts], list[Facts]]:
    """Return the spans whose usage is their own, and the calls whose usage no span reports."""
    wrappers = {above.span_id for span in metered for above in _wrappers_of(span, tree)}
    counted = {span.span_id: span for span in metered if span.span_id not in wrappers}
    unreported = [
        call
        for call in calls
        if call.span_id not in counted
        and call.span_id not in wrappers
        and not any(above.span_id in counted for above in _wrappers_of(call, tree))
    ]
    return list(counted.values()), unreported


def _wrappers_of(span: Facts, tree: Tree) -> Iterator[Facts]:
    """The ancestors whose usage, if they report any, repeats this span's.

    A model call above a tool or a search, or of another kind, is a call in its own right.
    """
    apart = False
    for above in _ancestors(span, tree):
        if above.kind not in _CALLS or (above.kind == span.kind and not apart):
            yield above
        apart = apart or above.kind in ("tool", "retrieval", "rerank")
