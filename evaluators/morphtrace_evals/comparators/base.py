"""What every comparator does."""

from typing import Any, Protocol

from morphtrace_evals.outputs import without_reasoning
from morphtrace_evals.targets.model import Reply


class Comparator(Protocol):
    async def same(self, a: Reply, b: Reply) -> bool | None:
        """Return None if either call failed or its output cannot be read."""

    async def correct(self, reply: Reply, expected: Any) -> bool:
        """A failed or unreadable reply is never correct."""


def answer_of(reply: Reply) -> str:
    """Return the reply's text without its reasoning; nothing if the call failed."""
    return "" if reply.error is not None else without_reasoning(reply.output or "")


def alternatives(expected: Any) -> list[str]:
    """Return the accepted answers: a list of expected values means any one of them."""
    return [str(item) for item in (expected if isinstance(expected, list | tuple) else [expected])]
