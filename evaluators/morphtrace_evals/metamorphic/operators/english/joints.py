"""Turn a sentence round the word that joins its two clauses."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.capitals import comma_of, lowered, opened_like
from morphtrace_evals.metamorphic.operators.english.clauses import Clause, clause_of, split_opening
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    AUXILIARIES,
    DETERMINERS,
    QUESTION_WORDS,
    SUBJECTS,
    SUBORDINATORS,
)
from morphtrace_evals.metamorphic.operators.english.references import can_lead
from morphtrace_evals.metamorphic.operators.english.structure import is_simple, is_single, runs_on
from morphtrace_evals.metamorphic.operators.english.verbs import is_predicate
from morphtrace_evals.metamorphic.operators.english.words import embeds, has_year, words_of
from morphtrace_evals.metamorphic.operators.marks import is_balanced
from morphtrace_evals.text.questions import is_question
from morphtrace_evals.text.words import word_map

_JOINT = re.compile(r"(?: ?,)? (but|yet|whereas|while) | ?, (so|therefore) ")
_AS_OPENING = word_map("but:although yet:although so:because therefore:because")
_OPENING = re.compile(
    "(?:although|though|even though|whereas|because|while(?= [^,]* not )) ", re.IGNORECASE
)
_RELATIVES = QUESTION_WORDS | SUBJECTS | {"that"}
_COMMA = re.compile(" ?, ")
# With these, "but" excuses, corrects or says what prevented something: it concedes nothing.
_NO_CONCESSION = re.compile(
    r"\b(?:sorry|apolog\w+|excuse|would|could have|not (?:only|just))\b|'d |^i (?:need|want) "
)


def swap_contrasted(sentence: str) -> Iterator[str]:
    """Ann sings, while Bob plays → Bob plays, while Ann sings."""
    joint = _only_joint(sentence)
    if joint and joint[0].endswith(("while ", "whereas ")):
        left, right = sentence[: joint.start()], sentence[joint.end() :]
        first, second = clause_of(left), clause_of(split_opening(right)[1])
        if not first or not second or second.subject.lower() in SUBJECTS:
            return
        if embeds(left) or not is_single(left):
            return
        if can_lead(right, left) and (
            "," in joint[0] or "whereas" in joint[0] or _are_peers(first, second)
        ):
            yield opened_like(sentence, right + joint[0] + lowered(left))


def _are_peers(first: Clause, second: Clause) -> bool:
    """With no comma, "while" contrasts only like things: "the old cards…, the new cards…"."""
    return words_of(first.subject)[-1:] == words_of(second.subject)[-1:]


def move_joint(sentence: str) -> Iterator[str]:
    """I paid, but it failed ↔ Although I paid, it failed. No pronoun passes its noun."""
    yield from _to_front(sentence)
    yield from _to_middle(sentence)


def _to_front(sentence: str) -> Iterator[str]:
    if not (joint := _only_joint(sentence)):
        return
    word = joint[1] or joint[2]
    left, right = sentence[: joint.start()], sentence[joint.end() :]
    opening, first = split_opening(left)
    clause = clause_of(first)
    if has_year(opening):
        opening, first = "", left
    if (
        (word == "while" and "," not in joint[0])
        or left.endswith(("-", "–"))
        or not _is_statement(left)
        or _NO_CONCESSION.search(left.lower())
    ):
        return
    if clause and is_predicate(right) and clause.subject.lower() in ("he", "she", "it", "they"):
        if not _has_own_tense(right, clause.predicate) or not is_simple(left):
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
    # After "she said that…", the second clause may still be what she said.
    is_reported = embeds(left.replace(" that ", " ")) and (
        " that " in left or "," not in joints[0][0]
    )
    return joints[0] if is_whole and not is_reported else None


def _is_statement(part: str) -> bool:
    """Nothing here is cut at the subject, so it is enough to see that there is one."""
    main = split_opening(part)[1]
    if is_question(part) or not is_balanced(part):
        return False
    words = words_of(main)
    verb = next((at for at, word in enumerate(words) if word in AUXILIARIES), 0)
    opens_subject = verb and words[0] in DETERMINERS and _RELATIVES.isdisjoint(words[:verb])
    return bool(opens_subject) or clause_of(main) is not None


def _to_middle(sentence: str) -> Iterator[str]:
    if not (opening := _OPENING.match(sentence)) or _JOINT.search(sentence):
        return
    rest = sentence[opening.end() :]
    if cut := next((c for c in _COMMA.finditer(rest) if _is_statement(rest[c.end() :])), None):
        left, right = rest[: cut.start()], rest[cut.end() :]
        if _is_statement(left) and is_single(left) and "," not in left:
            joint = "so" if opening[0].lower() == "because " else "but"
            yield opened_like(sentence, f"{left}{cut[0]}{joint} {right}")
