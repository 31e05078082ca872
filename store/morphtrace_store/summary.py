"""Sum up the spans of one trace as the request that they served."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

STEP_KINDS = ("llm", "embedding", "retrieval", "rerank")
_STAGES = {"retrieval": "retrieval_ms", "rerank": "rerank_ms", "llm": "generation_ms"}
_CALLS = ("llm", "embedding")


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


def summarize(trace_id: str, stored: Sequence[Facts]) -> dict[str, Any] | None:
    """Return a row of `requests`, or None while only log events have arrived.

    The result depends on which spans there are, never on their order or on repeats.
    """
    newest_last = sorted(stored, key=lambda span: span.received_ns)
    tree = {span.span_id: span for span in newest_last if span.role != "log"}
    if not tree:
        return None
    spans = sorted(tree.values(), key=lambda span: (span.start_ns, span.span_id))
    head = _head(spans, tree)
    head_first = (head, *spans)
    starts = [span.start_ns for span in stored]
    arms, weights = _arms(tuple([span.exposures for span in spans if span.exposures]))
    return {
        "start_ns": head.start_ns,
        "trace_id": trace_id,
        # More spans make a later version, whichever server writes its row last.
        "version": len({(span.start_ns, span.span_id, span.log_hash) for span in stored}),
        "first_ns": min(starts),
        "last_ns": max(starts),
        "received_ns": newest_last[-1].received_ns,
        "complete": head.role == "request" or not head.parent_id,
        "duration_ms": head.duration_ns / 1e6,
        "name": head.name,
        "service": head.service,
        "services": sorted({span.service for span in spans}),
        "user": _first(span.user for span in head_first),
        "conversation": _first(span.conversation for span in head_first),
        "run_id": _first(span.run_id for span in head_first),
        "input": _first(span.preview for span in head_first) or _logged_input(stored),
        "arms": arms,
        "weights": weights,
        "span_failure": _failure(head, spans),
        "first_chunk_ms": next(
            (s.first_chunk_ms for s in reversed(spans) if s.first_chunk_ms is not None), None
        ),
        "spans": len(spans),
        **_configuration(tuple([span.config for span in spans if span.config])),
        **_stage_times(spans, tree),
        **_usage(spans, tree),
    }


def _first(values: Iterable[str]) -> str:
    return next(filter(None, values), "")


def _logged_input(stored: Sequence[Facts]) -> str:
    return max(((s.start_ns, s.preview) for s in stored if s.preview), default=(0, ""))[1]


def _ancestors(span: Facts, tree: Tree) -> Iterator[Facts]:
    # Bounded, because parent ids from outside may form a loop.
    for _ in range(min(len(tree), 256)):
        parent = tree.get(span.parent_id)
        if parent is None:
            return
        yield parent
        span = parent


def _head(spans: Sequence[Facts], tree: Tree) -> Facts:
    """The outermost request span, else the root, else the earliest whose parent is absent."""
    marked = [span for span in spans if span.role == "request"]
    if marked:
        return min(marked, key=lambda span: sum(1 for _ in _ancestors(span, tree)))
    orphans = [span for span in spans if span.parent_id not in tree] or spans
    return next((span for span in orphans if not span.parent_id), orphans[0])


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
    for span in spans:
        if span.kind not in _STAGES:
            continue
        outer = [above.kind for above in _ancestors(span, tree) if above.kind in _STAGES]
        if span.kind == "llm" and any(kind != "llm" for kind in outer):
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
        end = span.start_ns + span.duration_ns
        if end > reached:
            total += end - max(span.start_ns, reached)
            reached = end
    return total


def _usage(spans: Sequence[Facts], tree: Tree) -> dict[str, float | None]:
    metered = [s for s in spans if s.input_tokens is not None or s.output_tokens is not None]
    if not metered:
        return {}
    calls = [span for span in spans if span.kind == "llm" and not span.failure]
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
