"""Move the phrase that says when something happened, within the clause that it belongs to."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.clauses import clause_of
from morphtrace_evals.metamorphic.operators.english.parts import parts_of
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase, Pieces
from morphtrace_evals.metamorphic.operators.english.places import Place
from morphtrace_evals.metamorphic.operators.english.references import can_come_first
from morphtrace_evals.metamorphic.operators.english.structure import (
    has_one_verb,
    is_scoped,
    is_simple,
    is_single,
)
from morphtrace_evals.metamorphic.operators.english.subordinates import split_at_main
from morphtrace_evals.text.words import phrase_set, word_set

DATE = re.compile(r"(?:[pBs](?:D[ar9]*(?:[nm]fD?[a9]*)?|[ar])?Y(?:[tcs]Y)?|pDnf9)(?![NnmvzyYaf9])")
_DATING = phrase_set("in, on, from, between, during, by, since, at, as of")
# Behind one of these, a date may belong to the noun: "after his death in 1227".
_TAKES_A_DATE = phrase_set("after, before, since, until, following, during, from, for, prior to")
_EVENT = re.compile(r"\b(?:\w+(?:ion|ment|ure)|death|birth|end|fall|battle|start) of ")
_BEGINNING = word_set("""
    born died founded established formed built released held opened published recorded""")
_PARTY = r"[pB]D?N+(?:fN+)?(?:,N+){0,2}"
_CLAUSE_END = r"(?=$|,?[cC][dXIiV]|,[SC])"
_DATE_FIRST = re.compile(rf"(?<=[edV])({DATE.pattern}),?({_PARTY}){_CLAUSE_END}")
_DATE_LAST = re.compile(rf"(?<=[edV])({_PARTY}),?({DATE.pattern}){_CLAUSE_END}")
_OCCASION = re.compile(rf"({DATE.pattern}|pD[anN]+(?:fD?[anN]+)?),?S")
# These verbs need their "in" next to them.
_NEEDS_IN = re.compile("result|participat|involv|interest|speciali|major|star|appear")


def _is_date(phrase: Phrase) -> bool:
    is_timely = "Y" in phrase.tags or "age" in phrase.words
    return is_timely and phrase.first in _DATING and DATE.fullmatch(phrase.tags) is not None


def date_to_front(place: Place) -> Iterator[Pieces]:
    """It opened in 1990 → In 1990, it opened."""
    _, subject, predicate = place.clause
    split = _without_date(predicate)
    if not split or not place.has_room_in_front or not place.stands_apart or is_scoped(subject):
        return
    # In "was proved in 1962 and sequenced in 1986", the two dates stand in step.
    if not re.match(",?cr*(?:[dep]|X[^D])", place.after.tags):
        date, *rest = split
        yield date, "," * (not place.before), subject, *rest


def date_before_verb(sentence: Phrase) -> Iterator[Pieces]:
    """…, and moved to Rome in 1995 → …, and in 1995 moved to Rome."""
    for part in parts_of(sentence.tags)[1:]:
        if part.joint in ("c", "C") and part.has_comma and part.kind == "predicate":
            last = sentence[part.body :]
            if (split := _without_date(last)) and len(last) - len(split[0]) > 2:
                yield sentence[: part.body], *split


def date_to_end(place: Place) -> Iterator[Pieces]:
    """In 1990 it opened → It opened in 1990."""
    opening, subject, predicate = place.clause
    if "Y" not in opening.tags or opening.first in ("by", "since") or is_scoped(subject):
        return
    # Behind the first of two clauses, the date would no longer be that of the second.
    if place.after and not re.match(",?[cCS].*Y", place.after.tags):
        return
    end = predicate.words.index("with") if "with" in predicate.words[3:] else len(predicate)
    date, event = opening.trimmed(), predicate[:end]
    is_short = len(event) < 14 and not re.search(",(?!N)", event.tags)
    if _is_date(date) and is_short and _tells_one_event(event):
        yield subject, event, "," * ("," in event.tags), date, predicate[end:]


def _tells_one_event(predicate: Phrase) -> bool:
    """Tell whether a date behind this predicate could only be that of its verb."""
    is_past = predicate.tags.lstrip("r")[:1] in ("d", "V") and not predicate.first.endswith("s")
    return (
        (is_past or predicate.first in ("was", "were"))
        and has_one_verb(predicate)
        and predicate.tags[-1] not in "pBtfDcX"
        and "Y" not in predicate.tags
        and not (is_scoped(predicate) or predicate.has(_TAKES_A_DATE))
        and not _EVENT.search(" ".join(predicate.words))
    )


def _without_date(predicate: Phrase) -> tuple[Phrase, Phrase, Phrase] | None:
    """Take the date out of a predicate that tells of one past event."""
    found = DATE.search(predicate.tags)
    if not found or not _is_date(date := predicate[found.start() : found.end()]):
        return None
    before, after = predicate[: found.start()].trimmed(), predicate[found.end() :]
    is_whole = re.match("$|,?[pBts]", after.tags) and after.first != "until" and date.first != "by"
    is_alone = "Y" not in after.tags and is_simple(predicate) and not is_scoped(after)
    if not (is_whole and is_alone and _tells_one_event(before)):
        return None
    if before.words[-1] == "born" and not after:
        return None
    return date, before, after.trimmed() if len(before) < found.start() else after


def swap_phrases(sentence: Phrase) -> Iterator[Pieces]:
    """It was built in 1990 by Ann ↔ It was built by Ann in 1990."""
    for pattern in (_DATE_FIRST, _DATE_LAST) if "Y" in sentence.tags else ():
        for found in pattern.finditer(sentence.tags):
            verb = sentence.words[found.start() - 1]
            first, second = (sentence[slice(*found.span(group))] for group in (1, 2))
            date, party = (first, second) if pattern is _DATE_FIRST else (second, first)
            is_place = party.first in ("in", "at") and (party is second or verb in _BEGINNING)
            if _is_date(date) and (party.first == "by" or is_place) and not _NEEDS_IN.match(verb):
                comma = "," * ("," in second.tags)
                yield sentence[: found.start()], second, comma, first, sentence[found.end() :]


def occasion_first(sentence: Phrase) -> Iterator[Pieces]:
    """We left in 1990, when the mine shut → In 1990, when the mine shut, we left."""
    found = _OCCASION.search(sentence.tags) if "when" in sentence.words else None
    if not found or sentence.words[found.end() - 1] != "when":
        return
    main, time = sentence[: found.start()], sentence[found.start() : found.end(1)]
    occasion, clause = sentence[found.end() :], clause_of(main)
    if not clause or not clause_of(occasion) or "Y" in main.tags:
        return
    opening, subject, predicate = clause
    if time.first not in ("during", "until") and not (_is_date(time) and time.first != "from"):
        return
    is_whole = is_single(occasion) and not re.search(",(?![NY])", occasion.tags)
    is_plain = has_one_verb(predicate) and predicate.tags[-1] != "X" and not is_scoped(predicate)
    if (
        is_whole
        and is_plain
        and not predicate.has(_TAKES_A_DATE)
        and can_come_first(occasion, main)
    ):
        yield opening, sentence[found.start() :], ",", subject, predicate


def date_into_occasion(sentence: Phrase) -> Iterator[Pieces]:
    """In 1990, when the mine shut, we left → When the mine shut in 1990, we left."""
    found = _OCCASION.match(sentence.tags)
    if not found or sentence.words[found.end() - 1] != "when":
        return
    date, halves = sentence[: found.end(1)], split_at_main(sentence[found.end() - 1 :])
    if not halves or date.first not in ("in", "on") or not _is_date(date):
        return
    occasion, main = halves
    if (own := clause_of(occasion)) and _tells_one_event(own.predicate):
        yield "when", occasion, date, ",", main
