"""Apply rules that each rewrite one sentence."""

import re
from collections.abc import Callable, Iterable, Iterator

from morphtrace_evals.metamorphic.operators.text import Replacement, Text

Rule = Callable[[str], Iterable[str]]


def rewrites(
    text: Text, rules: Iterable[Rule], opener: re.Pattern[str] | None = None
) -> Iterator[Replacement]:
    """Give each rule every sentence without its final mark; the mark stays at the end.

    What `opener` matches, such as "However,", ties the sentence to the last and stays in front.
    """
    for start, body in text.statements:
        kept = found.end() if opener and (found := opener.match(body)) else 0
        for rule in rules if kept < len(body) else ():
            for new in rule(body[kept:]):
                yield start + kept, start + len(body), new
