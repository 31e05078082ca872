"""Move a phrase of reason or time to the other end of its clause."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.lexicon import MODALS, PERIODS
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase, Pieces
from morphtrace_evals.metamorphic.operators.english.places import Place
from morphtrace_evals.metamorphic.operators.english.references import leans, persons_in
from morphtrace_evals.metamorphic.operators.english.structure import (
    has_one_verb,
    is_scoped,
    is_simple,
)
from morphtrace_evals.text.words import phrase_set, word_set

_REASONS = phrase_set(
    "because of, due to, owing to, as a result of, despite, according to, in order to, thanks to"
)
_TIMES = word_set("during following throughout after since until before")
_ADJUNCTS = _REASONS | _TIMES
_DURATION = re.compile("[ps][DQ9rapn]*(?:9y|[nyzm]|Y)$")
_LASTING = word_set("lived worked served stayed remained ruled played taught studied reigned held")
_STATES = word_set("is are am 'm 's")
_NEEDS_MORE = "XbpcDtfB"  # a predicate cannot end in one of these


def opening_to_end(place: Place) -> Iterator[Pieces]:
    """Despite the rain, the shop opened → The shop opened despite the rain."""
    opening, subject, predicate = place.clause
    if opening.first not in _ADJUNCTS or place.after or len(predicate) > 20 or is_scoped(subject):
        return
    phrase = opening.trimmed()
    if re.search(",(?!N)", phrase.tags) or leans(phrase[:3]) or not is_simple(predicate):
        return
    # "It" may be any noun of the phrase, and "he" any name.
    if (persons_in(subject) | persons_in(predicate)) - {"he", "she"}:
        return
    if persons_in(subject) and "N" in phrase.tags and not persons_in(phrase):
        return
    if phrase.first in _REASONS:
        is_apart = phrase.first in ("despite", "according to") or is_scoped(predicate)
        yield subject, predicate, "," * (is_apart or len(predicate) > 6), phrase
    elif has_one_verb(predicate) and not is_scoped(predicate) and "Y" not in predicate.tags:
        yield subject, predicate, "," * ("," in predicate.tags), phrase


def adjunct_first(place: Place) -> Iterator[Pieces]:
    """The shop closed because of the rain → Because of the rain, the shop closed."""
    _, subject, predicate = place.clause
    if not predicate.has(_ADJUNCTS):
        return
    at = next(at for at, word in enumerate(predicate.words) if word in _ADJUNCTS)
    main, adjunct = predicate[:at].trimmed(), predicate[at:]
    if len(adjunct) < 2 or "," in adjunct.tags or main.tags.endswith("r"):
        return
    if adjunct.first in _TIMES and (place.clause.verb in _STATES or _is_of_a_noun(main, adjunct)):
        return
    points_back = persons_in(adjunct) - persons_in(subject) - {"he", "she"}
    if _can_give_up_its_end(place, main) and not points_back and not is_scoped(subject):
        yield adjunct, ",", subject, main


def _is_of_a_noun(main: Phrase, time: Phrase) -> bool:
    """As in "the years after the war" and "the largest since May"."""
    is_measured = main[-2:].has(PERIODS) or main.tags.endswith(("9", "Y")) or "from" in main.words
    is_extreme = any(word.endswith("est") for word in main.words)
    return is_measured or is_extreme or not re.fullmatch(".[DY][^pB]*", time.tags)


def duration_first(place: Place) -> Iterator[Pieces]:
    """The shop has been shut for two years → For two years, the shop has been shut."""
    clause = place.clause
    predicate = clause.predicate
    is_span = predicate.words[-1] in PERIODS and predicate.words[-1] != "time"
    found = _DURATION.search(predicate.tags) if is_span or predicate.tags[-1] == "Y" else None
    if (
        not found
        or (clause.is_present and clause.verb not in ("has", "have"))
        or clause.verb in MODALS
    ):
        return
    main, span = predicate[: found.start()].trimmed(), predicate[found.start() :]
    if span.first not in (("for", "over") if is_span else ("until", "since")):
        return
    # In "was banned for two years" and "left for a week", the span is that of the result.
    is_lasting = clause.verb in _LASTING or re.match("r*Xr*(?:br*)?[^ebr]", main.tags)
    is_perfect = clause.verb in ("has", "have") and re.match("Xr*e", main.tags)
    if is_span and not (is_lasting or is_perfect):
        return
    if len(main) > 1 and "Y" not in main.tags and _can_give_up_its_end(place, main):
        yield span, ",", clause.subject, main


def _can_give_up_its_end(place: Place, main: Phrase) -> bool:
    """`main` is what would stay of the predicate."""
    is_free = place.has_room_in_front and place.stands_apart and not place.is_described
    is_whole = main.tags[-1:] not in _NEEDS_MORE
    return is_free and is_whole and has_one_verb(main) and not is_scoped(main)
