"""Turn a sentence round the word that joins its two clauses."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.clauses import (
    LEANING,
    SUBORDINATORS,
    clause_of,
    comma_of,
    embeds,
    has_year,
    is_predicate,
    is_single,
    lowered,
    opened_like,
    persons_in,
    runs_on,
    split_opening,
    stems_of,
    words_of,
)
from morphtrace_evals.metamorphic.operators.rewrites import is_balanced
from morphtrace_evals.text.questions import is_question
from morphtrace_evals.text.words import word_map

_JOINT = re.compile(r"(?: ?,)? (but|yet|whereas) | ?, (so|therefore|while) ")
_AS_OPENING = word_map("but:although yet:although so:because therefore:because")
_CONCESSION = re.compile("(?:Although|Though|Even though) ", re.IGNORECASE)
_COMMA = re.compile(" ?, ")
# With these, "but" excuses, corrects or says what prevented something: it concedes nothing.
_NO_CONCESSION = re.compile(
    r"\b(?:sorry|apolog\w+|excuse|would|could have|not (?:only|just))\b|'d "
)


def swap_contrasted(sentence: str) -> Iterator[str]:
    """Ann sings, while Bob plays → Bob plays, while Ann sings."""
    joint = _only_joint(sentence)
    if joint and joint[0].endswith((", while ", "whereas ")):
        left, right = sentence[: joint.start()], sentence[joint.end() :]
        stands_alone = LEANING.isdisjoint(stems_of(right)) and not persons_in(right)
        if stands_alone and clause_of(left) and _is_statement(right):
            yield opened_like(sentence, right + joint[0] + lowered(left))


def move_joint(sentence: str) -> Iterator[str]:
    """I paid, but it failed ↔ Although I paid, it failed. No pronoun passes its noun."""
    if concession := _CONCESSION.match(sentence):
        yield from _with_but(sentence, sentence[concession.end() :])
    elif joint := _only_joint(sentence):
        word = joint[1] or joint[2]
        left, right = sentence[: joint.start()], sentence[joint.end() :]
        opening, first = split_opening(left)
        clause = clause_of(first)
        if has_year(opening):
            opening, first = "", left
        if clause is None or _NO_CONCESSION.search(left.lower()):
            return
        if is_predicate(right) and clause.subject.lower() in ("he", "she", "it", "they"):
            if "," not in joint[0] or not _has_own_tense(right, clause.predicate):
                return
            right = f"{clause.subject.lower()} {right}"
        # "so I can pay" gives a purpose.
        is_purpose = word == "so" and {"can", "could", "can't", "won't"} & set(words_of(right))
        if _is_statement(right) and not is_purpose:
            turned = f"{_AS_OPENING.get(word, word)} {lowered(first)}{comma_of(sentence)}{right}"
            yield opened_like(sentence, opening + turned)


def _has_own_tense(predicate: str, first: str) -> bool:
    """In "was written in May, but published in June", the second verb borrows "was"."""
    helpers = {"is", "are", "was", "were", "has", "have", "had"}
    return words_of(predicate)[0] in helpers or helpers.isdisjoint(words_of(first)[:2])


def _only_joint(sentence: str) -> re.Match[str] | None:
    joints = list(_JOINT.finditer(sentence))
    if len(joints) != 1 or is_question(sentence):
        return None
    left = split_opening(sentence[: joints[0].start()])[1]
    is_whole = is_balanced(left) and SUBORDINATORS.isdisjoint(set(words_of(left)) - {"after"})
    if left.endswith(" and") or runs_on(left) or sentence.startswith("then ", joints[0].end()):
        return None
    is_reported = embeds(left) and "," not in joints[0][0]
    return joints[0] if is_whole and not is_reported and " that " not in left else None


def _is_statement(part: str) -> bool:
    return clause_of(split_opening(part)[1]) is not None and not is_question(part)


def _with_but(sentence: str, rest: str) -> Iterator[str]:
    cuts = [comma for comma in _COMMA.finditer(rest) if _is_statement(rest[comma.end() :])]
    if cuts and not _JOINT.search(rest):
        left, right = rest[: cuts[0].start()], rest[cuts[0].end() :]
        if clause_of(left) and is_single(left) and "," not in left:
            yield opened_like(sentence, f"{left}{cuts[0][0]}but {right}")
