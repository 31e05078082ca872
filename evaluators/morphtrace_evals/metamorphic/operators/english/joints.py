"""Turn a sentence round the word that joins its two clauses. No pronoun passes its noun."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.clauses import Clause, clause_of, is_plural
from morphtrace_evals.metamorphic.operators.english.halves import (
    CONTRASTS,
    Halves,
    halves_of,
    has_own_tense,
)
from morphtrace_evals.metamorphic.operators.english.lexicon import SUBJECTS
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase, Pieces
from morphtrace_evals.metamorphic.operators.english.references import persons_in, pronoun_for
from morphtrace_evals.metamorphic.operators.english.structure import is_negated
from morphtrace_evals.metamorphic.operators.english.subordinates import CONCEDING, split_at_main
from morphtrace_evals.text.words import word_map

_IN_FRONT = word_map("but:although yet:although so:because while:while whereas:whereas")
_IN_THE_MIDDLE = word_map("although:but though:but whereas:but while:but because:so") | {
    "even though": "but"
}


def joint_to_front(sentence: Phrase) -> Iterator[Pieces]:
    """I paid, but it failed → Although I paid, it failed."""
    halves = halves_of(sentence)
    if not halves or halves.joint not in _IN_FRONT:
        return
    subject = halves.first.subject
    pronoun = "" if halves.second else subject if subject.tags in ("I", "i") else "they"
    if pronoun and (halves.joint not in ("but", "yet") or not _can_repeat_subject(halves)):
        return
    if _would_mislead(halves):
        return
    # An opening may be true of both halves, unless each has its date.
    opening = halves.first.opening
    is_own = ("Y" in opening.tags and "Y" in halves.right.tags) or "later" in halves.right.words
    shared = len(opening) if opening.tags.endswith(",") and not is_own else 0
    yield (
        halves.left[:shared],
        _IN_FRONT[halves.joint],
        halves.left[shared:],
        ",",
        pronoun,
        halves.right,
    )


def _would_mislead(halves: Halves) -> bool:
    """Tell whether the joint, once in front, would seem to cover more or less than its half."""
    left, first, joint, comma, _, second = halves
    if second and (_may_be_one(first, second) or "," in second.opening.tags):
        return True
    if joint in CONTRASTS and (not comma or re.search(",[pg]", first.predicate.tags)):
        return True
    return left.has(CONCEDING) or (joint == "so" and ",W" in left.tags)


def _may_be_one(first: Clause, second: Clause) -> bool:
    """In "Although they won, the twins left", the twins won. In "They won, but…", others did."""
    pronoun, subject = first.subject.first, second.subject
    if first.subject.tags not in ("I", "i") or subject.tags in ("I", "i") or persons_in(subject):
        return False
    return subject.tags[0] == "N" if pronoun in ("he", "she") else pronoun == pronoun_for(subject)


def _can_repeat_subject(halves: Halves) -> bool:
    """A singular subject may be he, she or it, and "is not red but is blue" concedes nothing."""
    subject = halves.first.subject
    has_pronoun = subject.first in SUBJECTS or is_plural(subject)
    return has_pronoun and not is_negated(halves.left) and has_own_tense(halves.first, halves.right)


def joint_to_middle(sentence: Phrase) -> Iterator[Pieces]:
    """Although I paid, it failed → I paid, but it failed."""
    if sentence.first not in _IN_THE_MIDDLE or not (halves := split_at_main(sentence)):
        return
    inner, main = halves
    # Only a denial shows that "while" concedes.
    if sentence.first == "while" and not is_negated(inner):
        return
    own, clause = clause_of(inner), clause_of(main)
    if not own or not clause or _may_be_one(own, clause):
        return
    if "C" not in sentence.tags and "S" not in inner.tags:
        yield inner, ",", _IN_THE_MIDDLE[sentence.first], main
