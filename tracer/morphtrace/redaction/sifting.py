"""Rule out many texts with one search, since a search of a short text costs mostly its start."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate

from morphtrace.redaction.scan import scan
from morphtrace.redaction.text import UNICODE_ESCAPE, lead_of

_APART = "\n" + "\0" * 48  # no pattern or label reaches across it
_MOST_CHARACTERS = 32_000  # with its outlines, that stays in the processor's cache


def doubtful(texts: Sequence[tuple[str, str]]) -> set[int]:
    """Return the place of each (field, text) in which a built-in rule may find something."""
    pieces = [f"{lead_of(field)}{text}{_APART}" for field, text in texts]
    found = set()
    for places in _groups(pieces):
        group = [pieces[place] for place in places]
        joined = "".join(group)
        starts = [finding.start for finding in scan(joined, in_json=True)]
        if "\\" in joined:
            starts += [escape.start() for escape in UNICODE_ESCAPE.finditer(joined)]
        if starts:
            ends = list(accumulate(map(len, group)))
            found |= {places[bisect(ends, start)] for start in starts}
    return found


def _groups(pieces: list[str]) -> Iterator[list[int]]:
    group: list[int] = []
    size = 0
    # One wide character would slow the search of all that is joined to it.
    for place in sorted(range(len(pieces)), key=list(map(str.isascii, pieces)).__getitem__):
        group.append(place)
        size += len(pieces[place])
        if size > _MOST_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group
