"""Recording that a request was served by an arm of an experiment."""

from contextvars import ContextVar
from typing import Any

from morphtrace import schema
from morphtrace.diagnostics import guarded
from morphtrace.providers.parts import present
from morphtrace.runtime import runtime
from morphtrace.scope import run_id_of, scope_of
from morphtrace.span import Span

_MOST_WAITING = 32
# Exposures made before a request opened. The next span in this thread or task takes them.
waiting: ContextVar[tuple[dict[str, Any], ...]] = ContextVar("morphtrace.exposures", default=())


@guarded
def record(experiment: str, arm: str, user: str | None, weights: str | None = None) -> None:
    if runtime.config is None or run_id_of():
        return
    scope = scope_of()
    exposure = present(
        {
            schema.EXPERIMENT: experiment,
            schema.ARM: arm,
            schema.ARM_WEIGHTS: weights,
            schema.USER: user,
        }
    )
    if span := scope.request or scope.span:
        _attach(span, exposure)
    else:
        others = [each for each in waiting.get() if each[schema.EXPERIMENT] != experiment]
        waiting.set((*others[-_MOST_WAITING:], exposure))


def attach_waiting(span: Span) -> None:
    if exposures := waiting.get():
        waiting.set(())
        for exposure in exposures:
            user = span.attributes.get(schema.USER)
            if user is None or exposure.get(schema.USER, user) == user:
                _attach(span, exposure)


def _attach(span: Span, exposure: dict[str, Any]) -> None:
    earlier = [e.attributes for e in span.events if e.name == schema.EXPOSURE_EVENT]
    if exposure in earlier:
        return
    span.add_event(schema.EXPOSURE_EVENT, exposure)
    if not earlier:
        span.set_attributes({k: v for k, v in exposure.items() if k not in span.attributes})
