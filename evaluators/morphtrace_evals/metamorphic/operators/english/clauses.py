"""Find a clause's subject, and tell how its parts hang together. Unsure means None or False."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from morphtrace_evals.metamorphic.operators.english.lexicon import BE
from morphtrace_evals.metamorphic.operators.english.parts import Part, parts_of
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase
from morphtrace_evals.text.words import word_set

_SUBJECT = re.compile(
    r"[Ii]Q?|(?:r?[DQ9a]|[NnmvzyY])[^IiXV-]*(?<![DpfBtrcs,]),?|r?[DQ9]$|g[^IXV-]+"
)
_OPENING = re.compile(r"[pBtsSrdegbW]|a[pt]")
_NEXT_VERB = re.compile("(?<![Xb])r*[XV]")
_TIME_NOUN = re.compile(r"[aQ9][nmy]r?$")
# With no comma, an opening ends where a noun meets the start of another.
_BARE_OPENING = re.compile(r"r+(?=[DIiN])|[pBs][^IiXV]*?(?:[NnmyzY9](?=[DIi])|Y(?=N))")
_PRESENT = word_set("are am 'm 're have do")
_QUIZ = re.compile(r"[ptBf]W[Qanmvzy]*$")


class Clause(NamedTuple):
    opening: Phrase  # with its comma; may be empty
    subject: Phrase
    predicate: Phrase

    @property
    def verb_at(self) -> int:
        """The verb's place in the predicate, behind any adverbs."""
        return len(self.predicate) - len(self.predicate.tags.lstrip("r"))

    @property
    def verb(self) -> str:
        return self.predicate.words[self.verb_at]

    @property
    def is_present(self) -> bool:
        return self.verb in _PRESENT or (self.verb.endswith("s") and self.verb != "was")

    @property
    def is_passive(self) -> bool:
        return self.verb in BE and re.match("r*Xr*e", self.predicate.tags) is not None


def clause_of(phrase: Phrase) -> Clause | None:
    """Split a statement at its subject and at its main verb."""
    if not phrase or not (found := subject_span(phrase.tags)):
        return None
    start, verb = found
    return Clause(phrase[:start], phrase[start:verb], phrase[verb:])


@lru_cache(maxsize=512)
def subject_span(tags: str) -> tuple[int, int] | None:
    """Find where the subject starts, and where the predicate does."""
    parts = parts_of(tags)
    if parts[0].joint in ("c", "C", "T") or parts[0].has_comma or parts[0].kind == "predicate":
        return None
    if is_quiz(tags):
        return None
    has_opening = bool(_OPENING.match(tags)) and not re.match("r[Q9a]|g[^,]*[XV]", tags)
    for at, part in enumerate(parts):
        # Only a subordinate clause can be part of an opening.
        if at and parts[at - 1].is_finite and not re.search("[SsWT]", tags[: parts[at - 1].body]):
            return None
        if (part.joint or not part.has_comma) if at else (part.joint and tags[1:2] != "Y"):
            continue
        start = part.body if at else 0
        bare = _BARE_OPENING.match(tags, start, part.verb if part.is_finite else start)
        if bare or at or not has_opening:
            start = bare.end() if bare else start
            verb = _main_verb(tags, parts[at:])
            if verb and _SUBJECT.fullmatch(tags, start, parts[at].verb):
                return start, verb
        if not has_opening and not _TIME_NOUN.match(tags, 0, parts[0].end):
            return None
    return None


def is_quiz(tags: str) -> bool:
    """Tell a question that is worded as a statement: "it grew into how many layers"."""
    return _QUIZ.search(tags) is not None


def _main_verb(tags: str, parts: Sequence[Part]) -> int | None:
    """Pass over a list, an aside or a relative clause in the subject that `parts` start with."""
    if parts[0].is_finite:
        return parts[0].verb
    commas = 0
    for part in parts[1:]:
        commas += part.has_comma
        if part.joint in ("W", "T") and part.is_finite:
            second = _NEXT_VERB.search(tags, part.verb + 1, part.end)
            if second and not part.has_comma:
                return second.start()
        elif part.joint == "c" and part.kind == "clause":
            return part.verb
        elif commas == 2 and not part.joint and re.match("r*[XVd](?!B)", tags[part.body :]):
            return part.body
        elif part.is_finite or part.joint in ("C", "S", "-"):
            return None
    return None


def is_plural(noun_phrase: Phrase) -> bool:
    head = noun_phrase[: len(re.split(r"(?<!^)[pfBt(,WT]", noun_phrase.tags)[0])]
    if head.first in ("they", "we", "these", "those") or "and" in head.words:
        return True
    last = head.words[-1]
    is_group = head.first == "the" and head.tags[-1] == "N" and re.search("[^siu]s$", last)
    return head.tags[-1] in "yz" or bool(is_group)
