"""Apply rules that each rewrite one sentence."""

import re
from collections.abc import Callable, Iterable, Iterator

from morphtrace_evals.metamorphic.operators.text import Replacement, Text

Rule = Callable[[str], Iterable[str]]

# A list's number, or what ties a sentence to the last, stays in front.
_OPENER = re.compile(
    r"(?:\d\d?[.、．/] ?(?!\d)|[(（]\d\d?[)）]|[一二三四五六七八九十]、)?"
    r"(?:(?:然而|但是|不过|此外|另外|例如|因此|同时)，|然而|但是|此外|然后|因此)?"
)


def rewritten(text: Text, *rules: Rule) -> Iterator[Replacement]:
    """Give each rule every sentence without its opener and its final mark."""
    for start, body in text.statements:
        kept = found.end() if (found := _OPENER.match(body)) else 0
        for rule in rules if kept < len(body) else ():
            for new in rule(body[kept:]):
                yield start + kept, start + len(body), new
