"""Assigning users to arms, and hearing later how a request went."""

import hashlib
import math
import re
import time
from collections.abc import Mapping, Sequence
from typing import get_args

from opentelemetry import baggage, context

from morphtrace import exposures, schema
from morphtrace.config import read_config
from morphtrace.diagnostics import guarded, warn
from morphtrace.errors import ArgumentError
from morphtrace.jsontext import decoded, dumps
from morphtrace.providers.parts import present
from morphtrace.runtime import runtime
from morphtrace.scope import run_id_of, scope_of
from morphtrace.span import Span
from morphtrace.starting import new_id


def _shares(experiment: str, arms: Mapping[str, float] | Sequence[str]) -> dict[str, float]:
    try:
        given = arms if isinstance(arms, Mapping) else dict.fromkeys(arms, 1.0)
        weights = {arm: float(given[arm]) for arm in sorted(given, key=str)}
    except (TypeError, ValueError):
        weights = {}
    total = sum(weights.values())
    if isinstance(arms, str) or not 0 < total < math.inf or min(weights.values()) < 0:
        raise ArgumentError(
            f"The arms of {experiment!r} are {arms!r}. "
            'Give weights of 0 or more, not all 0, such as {"v1": 0.5, "v2": 0.5}.'
        )
    return {arm: weight / total for arm, weight in weights.items()}


def arm_for(experiment: str, unit: str, shares: Mapping[str, float]) -> str:
    """The arm of a user. Changing this would move the users of every running experiment."""
    digest = hashlib.sha256(f"{experiment}\0{unit}".encode(errors="surrogatepass")).digest()
    point = int.from_bytes(digest[:8], "big") / (1 << 64)
    served = [arm for arm, share in shares.items() if share]
    for arm in served:
        point -= shares[arm]
        if point < 0:
            return arm
    return served[-1]


def assign(
    experiment: str, arms: Mapping[str, float] | Sequence[str], *, user: object = None
) -> str:
    """Return the user's arm, the same in every process, and record the exposure.

    The user is the request's unless given. With none, the conversation or the trace is the unit.
    A replay gets the arm that the run names, or else the first that is served, and records nothing.
    """
    shares = _shares(experiment, arms)
    if run_id_of():
        named = decoded(baggage.get_baggage(schema.RUN_ARMS))
        wanted = named.get(experiment) if isinstance(named, dict) else None
        first_served = next(arm for arm in arms if shares[arm])
        return next((arm for arm in shares if str(arm) == wanted), first_served)
    scope = scope_of()
    user_id = scope.user if user is None else str(user)
    unit = user_id or scope.conversation or str(scope.span.trace_id if scope.span else new_id(128))
    arm = arm_for(experiment, unit, shares)
    exposures.record(experiment, str(arm), user_id, dumps(shares))
    return arm


@guarded
def feedback(trace_id: str, kind: schema.FeedbackKind, *, comment: str | None = None) -> None:
    """Record how a request went, at any later time and from any process, with or without `init`."""
    kinds = get_args(schema.FeedbackKind)
    if kind not in kinds:
        warn("morphtrace ignored feedback of an unknown kind; use one of %s", ", ".join(kinds))
        return
    if not re.fullmatch("(?!0+$)[0-9a-fA-F]{32}", str(trace_id)):
        warn("morphtrace ignored feedback without a trace id; pass `request.trace_id`")
        return
    current = context.get_current()
    attributes = {
        schema.FEEDBACK: kind,
        schema.FEEDBACK_COMMENT: comment,
        schema.RUN_ID: run_id_of(current),
    }
    capture, config = scope_of(current).capture, runtime.config
    if config is None and capture is None:
        runtime.export_to(config := read_config())
    span = Span("feedback", present(attributes), time.time_ns(), config)
    span.trace_id, span.span_id = int(trace_id, 16), new_id(64)
    span.captured = capture.spans if capture else None
    span.end(span.start_ns)
