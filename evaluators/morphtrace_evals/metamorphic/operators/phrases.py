"""Tables of phrases that may stand in for each other."""

import re
from collections.abc import Iterator
from functools import cache

from morphtrace_evals.metamorphic.operators.text import Replacement, Text

_compiled = cache(re.compile)


class PhraseTable:
    """Reads lines of `phrase > new | other new @ before _ after`.

    The part from `@` on is optional: two patterns, for the lower-case text on either side of the
    phrase within its sentence. They are compiled only when the phrase turns up.
    """

    def __init__(self, lines: str) -> None:
        self._rules = []
        for line in lines.strip().splitlines():
            rule, _, context = line.partition(" @ ")
            phrase, _, new = rule.strip().partition(" > ")
            before, _, after = context.partition("_")
            self._rules.append((phrase, new.split(" | "), before.strip(), after.strip()))

    def replacements(self, text: Text) -> Iterator[Replacement]:
        """Yield each way to replace one phrase, wherever it stands: the caller knows word edges."""
        for offset, sentence in text.sentences:
            lowered = sentence.lower().replace("’", "'")
            if len(lowered) != len(sentence):
                continue
            for phrase, choices, before, after in [r for r in self._rules if r[0] in lowered]:
                start = lowered.index(phrase)
                end = start + len(phrase)
                if (
                    text.is_free(offset + start, offset + end)
                    and (not before or _compiled(f"(?:{before})$").search(lowered[:start].rstrip()))
                    and (not after or _compiled(after).match(lowered[end:].lstrip()))
                ):
                    yield from ((offset + start, offset + end, new) for new in choices)
