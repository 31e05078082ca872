"""What the code that is running now is inside of: a request, a prompt, a replay.

It is kept in OpenTelemetry's context, so whatever carries that context carries this too.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from opentelemetry import baggage, context
from opentelemetry.context import Context

from morphtrace import marks, schema
from morphtrace.records import SpanData

if TYPE_CHECKING:
    from morphtrace.span import Span

_KEY = context.create_key("morphtrace")


@dataclass(slots=True)
class Capture:
    """Where a replay's spans go in place of being exported."""

    spans: list[SpanData]
    trace_id: int


@dataclass(slots=True)
class Scope:
    owner: object = None  # the block that opened it
    before: Context | None = None  # the context to go back to
    span: "Span | None" = None
    request: "Span | None" = None  # the outermost
    capture: Capture | None = None
    user: str | None = None
    conversation: str | None = None
    prompt: dict[str, Any] = field(default_factory=dict)  # attributes for model calls
    final_context: dict[str, Any] = field(default_factory=dict)  # likewise


NOWHERE = Scope()


def scope_of(current: Context | None = None) -> Scope:
    scope: Any = (context.get_current() if current is None else current).get(_KEY)
    return scope or NOWHERE


def inner_scope(owner: object, before: Context, outer: Scope) -> Scope:
    return Scope(
        owner,
        before,
        outer.span,
        outer.request,
        outer.capture,
        outer.user,
        outer.conversation,
        outer.prompt,
        outer.final_context,
    )


def with_scope(scope: Scope, base: Context) -> Context:
    return context.set_value(_KEY, scope, base)


def leave(owner: object) -> None:
    """Go back to the context from before `owner` was entered.

    A generator can be resumed in another thread or task. There `detach` would log an error, and
    there is nothing to go back from.
    """
    scope = scope_of()
    while scope.before is not None:
        if scope.owner is owner:
            context.attach(scope.before)
            return
        scope = scope_of(scope.before)


def run_id_of(current: Context | None = None) -> str | None:
    run_id = baggage.get_baggage(schema.RUN_ID, current)
    if run_id and (scope_of(current).capture is not None or marks.is_signed_as_needed(current)):
        return str(run_id)
    return None
