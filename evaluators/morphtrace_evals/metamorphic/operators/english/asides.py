"""Move what is said in passing round the subject."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.clauses import is_plural
from morphtrace_evals.metamorphic.operators.english.lexicon import BE
from morphtrace_evals.metamorphic.operators.english.phrase import Pieces
from morphtrace_evals.metamorphic.operators.english.places import Place
from morphtrace_evals.metamorphic.operators.english.references import persons_in
from morphtrace_evals.metamorphic.operators.english.structure import (
    is_negated,
    is_scoped,
    is_simple,
)
from morphtrace_evals.text.words import word_set

# These say how a clause stands to the last one, and so fit even behind a pronoun's verb.
_LINKING = re.compile(
    r"however|meanwhile|nevertheless|moreover|furthermore|for (?:example|instance)"
    r"|[ib][ny] contrast|in (?:fact|addition|practice|principle|general|turn|short)|as a result"
    r"|at (?:the|that) time|on the other hand|of course|by then|unfortunately|according to .+"
)
_OF_THE_SUBJECT = re.compile("(?:(?:un)?like|along with|together with|despite|as an?) ")
_DESCRIBING = re.compile("r?[de][pBs]")  # "born in…", "also known as…"
_ROLES = word_set("""
    owner wife husband father mother son daughter brother sister leader author director editor
    president chairman architect coach manager founder winner successor""")


def subject_first(place: Place) -> Iterator[Pieces]:
    """By contrast, the shop opened → The shop, by contrast, opened."""
    opening, subject, predicate = place.clause
    if not opening or "," in subject.tags or len(subject) > 7:
        return
    aside = opening.trimmed()
    if len(aside) > 12 or re.search(",[ps]", aside.tags):
        return
    # "The decision was made to…" is one phrase.
    if predicate.tags.startswith(("Xet", "X,")) or predicate.opens_with_clitic:
        return
    said = " ".join(aside.words)
    if subject.tags in ("I", "i", "Q", "9"):
        if _LINKING.fullmatch(said) and re.match("X[^r]", predicate.tags):
            yield subject, predicate[:1], ",", aside, ",", predicate[1:]
        return
    if subject.first in ("a", "an") or is_scoped(subject) or persons_in(subject):
        return
    # Behind "the king of Spain", a description would be of Spain.
    describes = _DESCRIBING.match(aside.tags) and "f" not in subject.tags and not place.before
    if describes or _LINKING.fullmatch(said) or _OF_THE_SUBJECT.match(said):
        yield subject, ",", aside, ",", predicate


def description_first(place: Place) -> Iterator[Pieces]:
    """Ann, born in Rome, studied law → Born in Rome, Ann studied law."""
    opening, subject, predicate = place.clause
    if opening or place.before or not subject.tags.endswith(","):
        return
    comma = subject.tags.index(",")
    name, aside = subject[:comma], subject[comma:].trimmed()
    if aside.first in ("which", "who") and aside[1:2].has(BE) and not is_negated(aside):
        aside = aside[2:]
    is_whole = not re.search("[fpc]", name.tags) or re.fullmatch("D?N+fN+", name.tags)
    if _DESCRIBING.match(aside.tags) and is_whole and is_simple(aside) and not is_scoped(name):
        yield aside, ",", name, predicate


def name_first(place: Place) -> Iterator[Pieces]:
    """The owner was Ann Lee → Ann Lee was the owner."""
    opening, role, predicate = place.clause
    if predicate.first not in ("is", "was") or not re.fullmatch("XNN+", predicate.tags):
        return
    is_role = re.fullmatch("D[^,]*", role.tags) and role[:4].has(_ROLES)
    is_one = role.first not in ("a", "an") and not is_scoped(role) and not is_plural(role)
    if is_role and is_one and not re.match(",?[WT]|,[^cC]", place.after.tags):
        yield opening, predicate[1:], predicate[:1], role
