"""How the clauses of a sentence hang together."""

import re
from functools import lru_cache

from morphtrace_evals.metamorphic.operators.english.clauses import (
    COMMA,
    clause_of,
    is_statement,
    split_opening,
)
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    BY_BASE,
    CONJUNCTIONS,
    DETERMINERS,
    QUESTION_WORDS,
    SUBJECTS,
    SUBORDINATORS,
)
from morphtrace_evals.metamorphic.operators.english.verbs import is_predicate
from morphtrace_evals.metamorphic.operators.english.words import words_of
from morphtrace_evals.metamorphic.operators.marks import is_balanced
from morphtrace_evals.text.questions import is_question

_BETWEEN_CLAUSES = re.compile(
    r" ?, (?:and|so|yet|where) "
    r"|(?: ?,)? (?:but|whereas|(?:al|even )?though|while|because|when|if|unless|until|after) "
)
_FIRST_JOINT = re.compile(rf"(?:even though|{'|'.join(sorted(SUBORDINATORS))}) ", re.IGNORECASE)


@lru_cache(maxsize=64)
def own_clauses(sentence: str) -> tuple[tuple[int, int], ...]:
    """The start and end of each clause that has its own subject, less the word that joins it."""
    spans, start = [], 0
    if (joint := _FIRST_JOINT.match(sentence)) and (cut := main_comma(sentence)):
        spans.append((joint.end(), cut.start()))
        start = cut.end()
    for joint in _BETWEEN_CLAUSES.finditer(sentence, start):
        left, right = sentence[start : joint.start()], sentence[joint.end() :]
        # With commas before it, "and" may only end a list.
        is_list = " and " in joint[0] and not is_statement(left)
        if left and is_balanced(left) and not is_list and is_statement(right):
            spans.append((start, joint.start()))
            start = joint.end()
    return (*spans, (start, len(sentence)))


def main_comma(sentence: str) -> re.Match[str] | None:
    """Find the comma that ends an opening clause or phrase."""
    for comma in COMMA.finditer(sentence):
        main = sentence[comma.end() :].removeprefix("then ")
        if is_balanced(main) and is_main(main):
            return comma
    return None


def is_main(part: str) -> bool:
    return is_statement(part) or is_direct_question(part) or is_request(part)


def is_direct_question(part: str) -> bool:
    """Rule out a relative clause ("which was built…") and a stray predicate ("were sold…")."""
    words = words_of(part)
    has_asker = not SUBJECTS.union(("my", "your", "there", "this")).isdisjoint(words[1:6])
    return (
        is_question(part)
        and words[0] not in ("which", "who")
        and (has_asker or words[0] in ("what", "how", "what's"))
    )


def is_request(part: str) -> bool:
    words = words_of(part)
    return len(words) > 2 and (
        words[0] == "please" or (words[0] in BY_BASE and words[1] in (*DETERMINERS, "me"))
    )


def is_simple(part: str) -> bool:
    """Tell whether `part` holds one clause, so that whatever joins it can only mean that one."""
    words = words_of(part.replace("because of ", ""))
    if not (CONJUNCTIONS - {"and", "or", "than"}).isdisjoint(words):
        return False
    if not QUESTION_WORDS.isdisjoint(words[1:]) or "--" in part or "—" in part or " - " in part:
        return False
    pieces = re.split(r",? (?:and|or) |, ", part)[1:]
    return not any(
        is_predicate(piece)
        or clause_of(piece)
        or piece.partition(" ")[0] in BY_BASE
        or piece.partition(" ")[0].endswith("ing")
        for piece in pieces
    )


def is_single(part: str) -> bool:
    """Like `is_simple`, but a clause may hang from it as long as none stands beside it."""
    if " - " in part or " – " in part or "—" in part:
        return False
    if clause := clause_of(split_opening(part)[1]):
        part = clause.predicate
    pieces = re.split(r",? (?:and|but|or|so|yet) |, (?=(?:al)?though|while|whereas)", part)[1:]
    is_a_list = any(is_predicate(piece) and " by " not in piece for piece in part.split(", ")[1:])
    return not is_a_list and not any(
        is_predicate(piece) or clause_of(piece) or piece.startswith(("although", "though", "wh"))
        for piece in pieces
    )


def runs_on(part: str) -> bool:
    """Tell whether a mere comma joins a second clause."""
    return any(map(clause_of, re.split(" ?, ", part)[1:]))
