"""Cut a phrase at its commas and joining words, and find the finite verb of each part."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

# A "verbal" has a verb that is not finite, or perhaps not a verb: "…and sustained growth".
Kind = Literal["clause", "predicate", "verbal", "phrase"]

_BOUNDARY = re.compile(r",?[cCSsWT]|,|-")
_NOUN = "NnmvzyQ9Yi(ga"
_SURE_VERB = re.compile(
    rf"[XV]|(?<=[{_NOUN}])r*d(?=[DoiI])|(?<=[NnmvQi(])r*z(?=[Doi])|(?<=[yz])r*[vm](?=[Doi])|(?<=[n(])v(?=[Do])"
)
_LIKELY_VERB = re.compile(
    rf"(?<=[{_NOUN}])r*d(?![Bf])|(?<=[NnmvQi(])r*z(?=[Q9])|(?<=^[Ni])r*z|(?<=^i)r*[vm]"
    r"|(?:(?<=[yz])|(?<=[yz]\())r*v(?!f|$)"
)
_PREDICATE = re.compile(r"r*(?:[XV]|[dz][DoiQ9])")
_JOINED_PREDICATE = re.compile(r"r*d[NYptrsT]|r+[dz]|d[nmyz]$")
_VERBAL = re.compile(r"r*(?:[degbw]|[vm][DoiQ]|v[ptr])")


class Part(NamedTuple):
    start: int  # of its comma or joining word
    body: int  # behind those
    end: int
    has_comma: bool
    joint: str  # the joining word's tag, if there is one
    kind: Kind
    verb: int  # the finite verb, or the adverbs before it; `end` if there is none

    @property
    def is_finite(self) -> bool:
        return self.kind in ("clause", "predicate")


@lru_cache(maxsize=512)
def parts_of(tags: str) -> tuple[Part, ...]:
    cuts = [found.span() for found in _BOUNDARY.finditer(tags)]
    if not cuts or cuts[0][0]:
        cuts.insert(0, (0, 0))
    parts: list[Part] = []
    for (start, body), (end, _) in zip(cuts, [*cuts[1:], (len(tags), 0)], strict=True):
        joint, has_comma = tags[start:body].lstrip(","), tags.startswith(",", start)
        kind, verb = _kind_of(tags[body:end], joint)
        if joint == "s" and kind == "phrase" and not has_comma and parts:
            # Here "after" or "as" is only a preposition.
            last = parts.pop()
            verb = last.verb if last.is_finite else end
            parts.append(last._replace(end=end, verb=verb))
        else:
            parts.append(Part(start, body, end, has_comma, joint, kind, body + verb))
    return tuple(parts)


@lru_cache(maxsize=2048)
def _kind_of(tags: str, joint: str) -> tuple[Kind, int]:
    if _PREDICATE.match(tags) or (joint in ("c", "C", "W", "T") and _JOINED_PREDICATE.match(tags)):
        return "predicate", 0
    is_verbal = _VERBAL.match(tags)
    if found := _SURE_VERB.search(tags) or (None if is_verbal else _LIKELY_VERB.search(tags)):
        return "clause", len(tags[: found.start()].rstrip("r"))
    if joint in ("W", "T") and tags.startswith(("z", "v")):
        return "predicate", 0
    return "verbal" if is_verbal else "phrase", len(tags)


def has_second_clause(tags: str) -> bool:
    """Find a clause that no word introduces: "the card I lost", "she said the shop was shut"."""
    return any(
        _SURE_VERB.search(tags[part.verb : part.end].lstrip("r")[1:])
        for part in parts_of(tags)
        if part.is_finite
    )
