"""Free text: the same facts, and a similar meaning."""

import asyncio
import re
from typing import TYPE_CHECKING, Any

from morphtrace_evals.comparators.base import alternatives, answer_of
from morphtrace_evals.comparators.facts import facts_differ, gist, negation_differs
from morphtrace_evals.comparators.settings import CompareSettings
from morphtrace_evals.comparators.wording import is_free_text
from morphtrace_evals.outputs import normalise_label
from morphtrace_evals.targets.model import Reply

if TYPE_CHECKING:
    from morphtrace_evals.comparators.meaning import Meaning


class TextComparator:
    def __init__(self, settings: CompareSettings) -> None:
        self._settings = settings
        self._meaning: Meaning | None = None
        self._loading = asyncio.Lock()

    async def load(self) -> "Meaning":
        """Get the models ready, or raise an error that says why they cannot be had."""
        async with self._loading:
            if self._meaning is None:
                from morphtrace_evals.comparators.meaning import open_meaning

                self._meaning = await open_meaning(self._settings)
        return self._meaning

    async def same(self, a: Reply, b: Reply) -> bool | None:
        first, second = answer_of(a), answer_of(b)
        return await self.same_meaning(first, second) if first and second else None

    async def correct(self, reply: Reply, expected: Any) -> bool:
        if answer := answer_of(reply):
            for wanted in alternatives(expected):
                if _states(answer, wanted) or await self.same_meaning(answer, wanted):
                    return True
        return False

    async def same_meaning(self, a: str, b: str) -> bool:
        if normalise_label(a) == normalise_label(b):
            return True
        if not a or not b or (_is_identifier(a) and _is_identifier(b)):
            return False
        a, b = gist(*sorted((a, b)))
        if facts_differ(a, b):
            return False
        meaning = await self.load()
        return await meaning.is_same(a, b)


def _is_identifier(text: str) -> bool:
    """`card_arrival` and `card_delivery` are near in meaning, and still two labels."""
    return re.fullmatch(r"[A-Za-z][\w./:-]*", text, re.ASCII) is not None


def _states(answer: str, wanted: str) -> bool:
    """Tell whether a sentence holds a short expected answer, such as a name, and affirms it."""
    phrase = normalise_label(wanted)
    if not phrase or (is_free_text(wanted) and len(phrase.split()) > 5):
        return False
    whole = rf"(?<![a-z0-9])(?<!\d[.,]){re.escape(phrase)}(?![a-z0-9]|[.,]\d)"
    return bool(re.search(whole, normalise_label(answer))) and not negation_differs(answer, wanted)
