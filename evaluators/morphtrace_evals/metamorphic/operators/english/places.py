"""Find each clause of a sentence that has a subject of its own."""

import re
from functools import lru_cache
from typing import NamedTuple

from morphtrace_evals.metamorphic.operators.english.clauses import Clause, subject_span
from morphtrace_evals.metamorphic.operators.english.parts import parts_of
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase
from morphtrace_evals.text.words import word_set

_SUBORDINATE = re.compile("[SXV]")
_LEAVES_ROOM = word_set("and but yet so although though while whereas because")
_APART = word_set("but while whereas although though which who where yet")
_LATER = word_set("later then")


class Place(NamedTuple):
    """A clause, cut before the next verb, and what stands around it."""

    before: Phrase
    clause: Clause
    after: Phrase

    @property
    def has_room_in_front(self) -> bool:
        """Behind "if", "when" or another opening, nothing goes before the subject."""
        is_free = not self.before or self.before.words[-1] in _LEAVES_ROOM
        return is_free and not self.clause.opening

    @property
    def stands_apart(self) -> bool:
        """Tell whether a setting of this clause would not cover the next, wherever it stood."""
        rest = self.after.trimmed()
        if rest.first == "and" or re.match("Cr*[XVd]", rest.tags):
            return "Y" in rest.tags or rest[:4].has(_LATER)
        return not rest or (rest.first in _APART and self.after.tags[0] != "W")

    @property
    def is_described(self) -> bool:
        """Tell whether a relative clause hangs on the last noun."""
        return self.after.tags.startswith(("W", "T", ",W", ",T"))


@lru_cache(maxsize=8)
def places_of(sentence: Phrase) -> list[Place]:
    places = {}
    for start in _starts(sentence.tags):
        span = subject_span(sentence.tags[start:])
        if not span or _SUBORDINATE.search(sentence.tags, start, start + span[0]):
            continue
        subject, verb = start + span[0], start + span[1]
        if verb not in places:
            end = verb + _core_end(sentence.tags[verb:])
            clause = Clause(sentence[start:subject], sentence[subject:verb], sentence[verb:end])
            places[verb] = Place(sentence[:start], clause, sentence[end:])
    return list(places.values())


def _starts(tags: str) -> list[int]:
    parts = parts_of(tags)
    starts = [
        part.body
        for part in parts
        if part.joint in ("C", "S", "s", "T")
        or (part.joint == "c" and (part.has_comma or tags.startswith("I", part.body)))
    ]
    if main := subject_span(tags):
        opening = [part for part in parts if part.body <= main[0]]
        starts.append(opening[-1].body if any(part.is_finite for part in opening[:-1]) else 0)
    return sorted(start for start in starts if start < len(tags))


def _core_end(predicate: str) -> int:
    for part in parts_of(predicate)[1:]:
        if part.kind != "phrase" or part.joint not in ("", "c", "s"):
            return part.start
    return len(predicate)
