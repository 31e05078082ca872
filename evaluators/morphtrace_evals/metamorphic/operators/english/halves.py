"""Part a sentence at the "and", "but", "so" or "while" that joins its two halves."""

import re
from functools import lru_cache
from typing import NamedTuple

from morphtrace_evals.metamorphic.operators.english.clauses import (
    Clause,
    clause_of,
    is_plural,
    is_quiz,
)
from morphtrace_evals.metamorphic.operators.english.lexicon import BE
from morphtrace_evals.metamorphic.operators.english.parts import Part, parts_of
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase
from morphtrace_evals.metamorphic.operators.english.structure import (
    is_negated,
    is_question,
    is_verbless,
    reporting_verb,
    reports,
)
from morphtrace_evals.text.words import word_set

CONTRASTS = ("while", "whereas")
# With these, "but" excuses, corrects or says what prevented something: it concedes nothing.
_NO_CONCESSION = re.compile(
    r"\b(?:sorry|apolog\w+|excuse|would|could have|not (?:only|just))\b|'d |^i (?:need|want) "
)
_PAIRING = word_set("both between")
_DESCRIBING = word_set("located situated known based named called")
_PURPOSE = word_set("can could can't won't")
_UPBRINGING = word_set("raised educated brought baptized baptised")


class Halves(NamedTuple):
    left: Phrase
    first: Clause
    joint: str
    comma: str  # before the joint; may be empty
    right: Phrase
    second: Clause | None  # None if the right half is a predicate of the first subject


@lru_cache(maxsize=8)
def halves_of(sentence: Phrase) -> Halves | None:
    if "-" in sentence.tags or not (part := _only_joint(sentence)):
        return None
    if is_question(sentence) or is_quiz(sentence.tags) or sentence.words[-1] in _DESCRIBING:
        return None
    left, right = sentence[: part.start], sentence[part.body :]
    first, second, joint = clause_of(left), clause_of(right), sentence.words[part.body - 1]
    if not first or not is_verbless(first.opening) or left.tags[-1] == "c" or right.tags[:1] in "S":
        return None
    # After "she said that…", the second half may still be what she said.
    if (
        reports(left)
        or _runs_on(first.predicate)
        or _runs_on(second.predicate if second else right)
    ):
        return None
    if not second and (part.kind == "clause" or not _is_of_the_subject(first, part, right)):
        return None
    halves = Halves(left, first, joint, "," * part.has_comma, right, second)
    return halves if _is_plain_joint(halves) else None


def _only_joint(sentence: Phrase) -> Part | None:
    joints, has_verb = [], False
    for part in parts_of(sentence.tags):
        if part.start and _joins_halves(sentence, part, is_behind_verb=has_verb):
            joints.append(part)
        has_verb |= part.is_finite
    # "But" and "so" part a sentence before any "and" does.
    if len(joints) > 1:
        joints = [part for part in joints if part.joint != "c"]
    return joints[0] if len(joints) == 1 else None


def _joins_halves(sentence: Phrase, part: Part, *, is_behind_verb: bool) -> bool:
    if part.joint == "S":
        return sentence.words[part.body - 1] in CONTRASTS and part.kind != "verbal"
    if part.joint == "c" and is_behind_verb:
        has_verb = part.is_finite or sentence.tags.startswith(("d", "e"), part.body)
        return has_verb or (part.has_comma and part.end == part.body)
    is_afterthought = part.kind == "phrase" and part.has_comma and part.end == len(sentence)
    return part.joint == "C" and not is_afterthought


def _is_plain_joint(halves: Halves) -> bool:
    """Tell whether the joint only adds, contrasts, concedes or concludes."""
    left, first, joint, comma, right, second = halves
    if joint == "and":
        # "…means both Ann and Bob have left" is one clause.
        return bool(comma or not second) or not (left.has(_PAIRING) or reporting_verb(left))
    if right.first == "then":
        return False
    if joint == "so":
        # Without a comma, it may mean "in order that".
        return bool(comma) and not right.has(_PURPOSE)
    if joint in ("but", "yet"):
        # "It is not sold by weight, but it is sold by the box" corrects.
        is_corrected = is_negated(first.predicate) and not _verbs_in(first.predicate).isdisjoint(
            right.words[:4]
        )
        # Is "in English" true of the second half? Whichever is moved, the answer may change.
        is_placed = first.opening.first in ("in", "at") and "Y" not in first.opening.tags
        if is_placed and second and second.subject.tags not in ("I", "i"):
            return False
        return not is_corrected and not _NO_CONCESSION.search(" ".join(left.words))
    return joint in CONTRASTS


def _verbs_in(predicate: Phrase) -> set[str]:
    return {word for word, tag in zip(predicate.words, predicate.tags, strict=True) if tag in "ew"}


def _runs_on(predicate: Phrase) -> bool:
    """Tell whether a mere comma joins a second clause or predicate."""
    tags, words = predicate.tags, predicate.words
    return re.search(",W?X[Ii]", tags) is not None or any(
        part.is_finite or (tags.startswith("d", part.body) and words[part.body] not in _DESCRIBING)
        for part in parts_of(tags)[1:]
        if not part.joint
    )


def _is_of_the_subject(first: Clause, part: Part, right: Phrase) -> bool:
    """Rule out a second verb of a relative clause, and "between growth and sustained peace"."""
    predicate = first.predicate
    if part.kind != "predicate" and not re.match(
        "[de][^,]" if part.has_comma else "[de][Bp]", right.tags
    ):
        return False
    # In "I paid, but seems it failed", the second subject is only left out.
    is_third = right.first.endswith("s") and right.first != "was"
    if is_third and (first.subject.first in ("i", "you") or is_plural(first.subject)):
        return False
    # "designed and built it" has one object.
    if len(predicate) < 3 or predicate.tags[-1] in "pdeVtB" or "between" in predicate.words[-4:]:
        return False
    later = parts_of(predicate.tags)[1:]
    is_nested = any(each.is_finite or each.joint in ("W", "T") for each in later)
    return not is_nested and ",g" not in predicate.tags


def has_own_tense(first: Clause, right: Phrase) -> bool:
    """In "was written in May, but published in June", the second verb borrows "was"."""
    if right.first == "not":
        return False
    if not re.match("r*[dewv]", right.tags):
        return True
    if first.predicate.tags[0] != "X":
        return "be" not in first.predicate.tags or bool(re.match("r*d[DoiQ9]", right.tags))
    if first.verb in BE:
        is_active = re.match("r*d[DoiQ9]", right.tags) or "born" in first.predicate.words
        return (bool(is_active) or not first.is_passive) and right.first not in _UPBRINGING
    return first.verb in ("did", "had") and first.predicate.tags[1:2] in tuple("D9Qan")
