"""Give the rules each sentence, or each clause of it, and turn what they yield into text."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from morphtrace_evals.metamorphic.operators.english.clauses import clause_of
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase, Pieces, phrase_of, spelled
from morphtrace_evals.metamorphic.operators.english.places import Place, places_of
from morphtrace_evals.metamorphic.operators.english.references import persons_in
from morphtrace_evals.metamorphic.operators.english.structure import is_verbless
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.words import word_set

SentenceRule = Callable[[Phrase], Iterable[Pieces]]
ClauseRule = Callable[[Place], Iterable[Pieces]]

# These tie a sentence to the last, and stay in front.
_OPENERS = word_set("""
    however also moreover furthermore thus indeed similarly nevertheless therefore hence hi hello
    hey sorry but yet and so""")
_NEED_NO_COMMA = word_set("and but yet so hi hey")
_BEFORE_INNER_SENTENCE = re.compile("^[pB][^,SsXVdIY]*,(?=S)|T(?=S)|(?:C|,c)(?=.*S)")
_OPENING_PAIRS = (["for", "example"], ["for", "instance"], ["in", "fact"], ["in", "addition"])


def rewritten(text: Text, *rules: SentenceRule) -> Iterator[Replacement]:
    for start, sentence in text.statements:
        phrase = phrase_of(sentence)
        for rule in rules if len(phrase) > 2 else ():
            for pieces in rule(phrase):
                new = spelled(pieces, " ," if " , " in sentence else ",")
                if _opens_with_capital(text, start):
                    new = new[0].upper() + new[1:]
                yield start, start + len(sentence), new


def _opens_with_capital(text: Text, start: int) -> bool:
    """Behind a semicolon, only a name has one."""
    is_inside = text[max(0, start - 4) : start].rstrip().endswith(";")
    return not (is_inside or text[start].islower() or text.islower())


def behind_opener(*rules: SentenceRule) -> SentenceRule:
    """Apply `rules` to the sentence, less an opener such as "However,"."""
    return partial(_from_each_start, _main_start, rules)


def in_last_clause(*rules: SentenceRule) -> SentenceRule:
    """Apply `rules` to an ending that is a sentence itself: "…, but if it rains, we stay"."""
    return partial(_from_each_start, _inner_starts, rules)


def _from_each_start(
    starts: Callable[[Phrase], Iterable[int]], rules: Iterable[SentenceRule], sentence: Phrase
) -> Iterator[Pieces]:
    for start in starts(sentence):
        rest = sentence[start:] if start else sentence
        for rule in rules if len(rest) > 3 else ():
            for pieces in rule(rest):
                yield sentence[:start], *pieces


def _main_start(sentence: Phrase) -> tuple[int]:
    end = 2 if sentence.words[:2] in _OPENING_PAIRS else int(sentence.first in _OPENERS)
    if end and sentence.tags.startswith(",", end):
        return (end + 1,)
    return (int(sentence.first in _NEED_NO_COMMA),)


def _inner_starts(sentence: Phrase) -> Iterator[int]:
    for found in _BEFORE_INNER_SENTENCE.finditer(sentence.tags) if "S" in sentence.tags else ():
        rest = sentence[found.end() :]
        clause = clause_of(rest) if (found.end(),) != _main_start(sentence) else None
        if found[0] == ",c" and is_verbless(sentence[: found.start()]):
            continue  # it only ends a list
        # Behind a full subject, a pronoun may stand for something further back.
        if clause and (persons_in(clause.subject) or not persons_in(rest)):
            yield found.end()


def in_clauses(*rules: ClauseRule) -> SentenceRule:
    """Apply `rules` to each clause that has a subject of its own."""

    def rule_for_all(sentence: Phrase) -> Iterator[Pieces]:
        for place in places_of(sentence):
            for rule in rules:
                yield from ((place.before, *pieces, place.after) for pieces in rule(place))

    return rule_for_all
