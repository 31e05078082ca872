"""Move a single adverb within its clause."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.lexicon import BE
from morphtrace_evals.metamorphic.operators.english.parts import parts_of
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase, Pieces
from morphtrace_evals.metamorphic.operators.english.places import Place
from morphtrace_evals.metamorphic.operators.english.structure import is_scoped
from morphtrace_evals.text.words import word_set

_SEQUENCE = word_set("""
    later subsequently eventually ultimately therefore thus consequently soon nevertheless
    instead then thereafter""")
_SETTING = word_set("""
    originally initially currently now previously recently usually typically generally normally
    formerly occasionally sometimes traditionally historically""")
_ADVERBS = _SEQUENCE | _SETTING
_MANNER = word_set("""
    recently officially formally publicly locally quickly rapidly gradually immediately
    automatically manually independently significantly dramatically greatly widely frequently
    regularly temporarily permanently initially originally suddenly successfully explicitly
    accidentally incorrectly unexpectedly seasonally""")
_VERB_THEN_ADVERB = re.compile("((?:Xb*)?)[Vdzew](?:[tp]?(?:D?[anmvyzN]+|[oi]))?r(?=$|[pBts])")


def adverb_first(place: Place) -> Iterator[Pieces]:
    """She later left → Later, she left."""
    _, subject, predicate = place.clause
    at = int(predicate.tags[0] == "X")
    if predicate.tags[at : at + 1] != "r" or (adverb := predicate.words[at]) not in _ADVERBS:
        return
    if not place.has_room_in_front or predicate.opens_with_clitic:
        return
    if predicate.tags[at + 1 : at + 2] in "pfsr" or (
        adverb == "then" and predicate.first in ("is", "are")
    ):
        return
    # In front, "originally" or "usually" would also cover a second verb, or a quantifier.
    reaches_on = re.match(",?[cC]|,[^SW]", place.after.tags)
    if adverb in _SEQUENCE or not (reaches_on or is_scoped(subject) or is_scoped(predicate)):
        comma = "," * (not place.before and adverb not in ("now", "then"))
        yield predicate[at : at + 1], comma, subject, predicate[:at], predicate[at + 1 :]


def adverb_to_verb(place: Place) -> Iterator[Pieces]:
    """Later, she left → She later left."""
    opening, subject, predicate = place.clause
    if opening.tags not in ("r", "r,") or opening.first not in _ADVERBS or subject.tags[-1] == ",":
        return
    if opening.first == "then" and place.before.words[-1:] not in ([], ["and"]):
        return
    if is_scoped(subject) or is_scoped(predicate) or "r" in predicate.tags[:2]:
        return
    if predicate.tags[0] != "X":
        yield subject, opening[:1], predicate
    elif len(predicate) > 1 and (predicate.first in BE or predicate.tags[1] in "bew"):
        yield subject, predicate[:1], opening[:1], predicate[1:]


def manner_to_verb(sentence: Phrase) -> Iterator[Pieces]:
    """The shop opened officially in May → The shop officially opened in May."""
    for part in parts_of(sentence.tags) if sentence.has(_MANNER) else ():
        found = _VERB_THEN_ADVERB.match(sentence.tags, part.verb, part.end)
        if not found or part.joint == "W" or sentence.words[found.end() - 1] not in _MANNER:
            continue
        verb, end = found.end(1), found.end()
        # In "rose quickly and steadily", the adverb is one of a pair.
        if not sentence.tags.startswith("c", end) and not is_scoped(sentence[part.verb : part.end]):
            yield sentence[:verb], sentence[end - 1 : end], sentence[verb : end - 1], sentence[end:]
