"""Move the phrase that says when something happened, within the clause that it belongs to."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.capitals import comma_of, lowered, opened_like
from morphtrace_evals.metamorphic.operators.english.clauses import DATE, Clause, clause_of
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    BY_PARTICIPLE,
    BY_PAST,
    FUNCTION_WORDS,
)
from morphtrace_evals.metamorphic.operators.english.structure import is_simple, own_clauses
from morphtrace_evals.metamorphic.operators.english.verbs import is_predicate
from morphtrace_evals.metamorphic.operators.english.words import (
    embeds,
    has_year,
    is_scoped,
    stems_of,
    words_of,
)
from morphtrace_evals.metamorphic.operators.marks import is_balanced

TIME_PHRASE = re.compile(r"(?:in|on|at|during|from|by|as of|since) .*\d", re.IGNORECASE)
_DATE = re.compile(
    rf" ({DATE}|at the age of \w+)(?=$| ?, (?!of)| (?:by|in|at|as|with|to|for|under|after|on) )"
)
# Patterns that hold DATE are slow to compile, so they wait for a text that matches this.
MAY_BE_DATED = re.compile(r"\d{4}|\dth century|\d [A-Z]|[A-Z][a-z]+ \d|(?i:on [a-z]+ \d|on \d)")
_OPENING_DATE = rf"((?i:{DATE}))(?: ?,)? (.+)"
_JOINT = re.compile(r"(?: ?,)? (and|but) | ?, (?:which|where|who|when|while|although|though) ")
_PRESENT = re.compile(r"(?!was )[a-z]+s |are |have |'")
_INFINITIVE = re.compile(" to (?![A-Z]|the|an? |my)")
# Behind one of these, a date may belong to the noun: "after his death in 1227".
_TAKES_A_DATE = re.compile(
    r" (?:after|before|since|until|following|during|from|for|to (?![A-Z]|the)|(?:\w+(?:ion"
    r"|ment)|death|birth|end|fall|battle|start) of)\b"
)


def first_clause(part: str) -> tuple[str, str]:
    """Cut before a second clause that a date on the first would not cover anyway."""
    for joint in _JOINT.finditer(part):
        head, rest = part[: joint.start()], part[joint.end() :]
        is_apart = joint[1] != "and" or has_year(rest) or {"later", "then", "now"} & stems_of(rest)
        is_second = not joint[1] or is_predicate(rest) or clause_of(rest) or TIME_PHRASE.match(rest)
        if is_apart and is_second and clause_of(head):
            return head, part[joint.start() :]
    return part, ""


def date_to_front(sentence: str) -> Iterator[str]:
    """It opened in 1990 → In 1990, it opened. In a last clause: …, and in 1995 it closed."""
    if not _DATE.search(sentence):
        return
    head, tail = first_clause(sentence)
    clause = clause_of(head)
    if (
        clause
        and not tail.lstrip(" ,").startswith(("when", "and in ", "and on "))
        and not _borrows_auxiliary(clause, tail)
    ):
        for date, rest in _without_date(clause.predicate):
            moved = f"{date}{comma_of(sentence)}{lowered(clause.subject)} {rest}{tail}"
            yield opened_like(sentence, moved)
    spans = own_clauses(sentence)
    for start, end in spans[1:][-1:] if not spans[0][0] else ():
        before, second = sentence[:start], clause_of(sentence[start:end])
        if second and not before.endswith(
            ("when ", "if ", "until ", "after ", "unless ", "where ")
        ):
            for date, rest in _without_date(second.predicate):
                yield f"{before}{date} {second.subject} {rest}"
    for joint in _JOINT.finditer(sentence):
        before, last = sentence[: joint.end()], sentence[joint.end() :]
        if joint[1] and "," in joint[0] and is_balanced(before) and is_predicate(last):
            for date, rest in _without_date(last):
                is_borrowed = rest.partition(" ")[2].startswith("by ")
                if len(words_of(rest)) > 2 and not is_borrowed:
                    yield f"{before}{date} {rest}"


def date_to_end(sentence: str) -> Iterator[str]:
    """In 1990 it opened → It opened in 1990, in any clause with a subject of its own."""
    for start, end in own_clauses(sentence) if MAY_BE_DATED.search(sentence) else ():
        if found := re.fullmatch(_OPENING_DATE, sentence[start:end]):
            date, main = found[1][0].lower() + found[1][1:], found[2]
            clause = clause_of(main)
            if clause and tells_one_event(clause.predicate) and ", " not in main:
                yield opened_like(sentence, f"{sentence[:start]}{main} {date}{sentence[end:]}")


def _borrows_auxiliary(clause: Clause, tail: str) -> bool:
    """In "was proved in 1962 and sequenced in 1986", the two dates stand in step."""
    return clause.verb in ("was", "were") and re.match(r"[ ,]*and ", tail) is not None


def tells_one_event(predicate: str) -> bool:
    """Tell whether a date behind this predicate could only be that of its verb."""
    return any(rest == predicate for _, rest in _without_date(f"{predicate} in 2000"))


def has_one_verb(predicate: str) -> bool:
    """Tell whether what follows this predicate could only be said of its main verb."""
    verbs = _verbs_in(predicate)
    is_first = not verbs or verbs[0] in predicate.split()[:4]
    return (
        len(verbs) < 2 and is_first and is_simple(predicate) and not _INFINITIVE.search(predicate)
    )


def _verbs_in(part: str) -> list[str]:
    return [
        word
        for word in part.split()
        if word in BY_PARTICIPLE
        or word in BY_PAST
        or (word.islower() and word.endswith(("ed", "ing", "born")))
    ]


def _without_date(predicate: str) -> Iterator[tuple[str, str]]:
    """Take the date out of a predicate that tells of one past event."""
    date = _DATE.search(predicate)
    if not date:
        return
    before, after = predicate[: date.start()], predicate[date.end() :]
    verbs = _verbs_in(before)
    is_copula = not verbs and predicate.startswith(("was ", "were ")) and len(before.split()) > 2
    if (len(verbs) != 1 and not is_copula) or _PRESENT.match(predicate):
        return
    rest = before.rstrip(" ,") + after
    is_plain = is_simple(rest) and not (is_scoped(rest) or embeds(rest) or has_year(rest))
    is_whole = is_balanced(before) and words_of(before)[-1] not in FUNCTION_WORDS
    if is_plain and is_whole and not _TAKES_A_DATE.search(before) and not rest.endswith("born"):
        yield date[1], rest
