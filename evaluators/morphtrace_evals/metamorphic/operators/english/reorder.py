"""Move a clause, or a phrase of time or place, where that cannot change what is said."""

from collections.abc import Iterator
from random import Random

from morphtrace_evals.metamorphic.operators.english import adjuncts, adverbs, asides, dates
from morphtrace_evals.metamorphic.operators.english.clauses import clause_of
from morphtrace_evals.metamorphic.operators.english.coordination import first_of_three, swap_halves
from morphtrace_evals.metamorphic.operators.english.joints import joint_to_front, joint_to_middle
from morphtrace_evals.metamorphic.operators.english.lexicon import QUESTION_WORDS
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase, phrase_of
from morphtrace_evals.metamorphic.operators.english.postposing import subordinate_to_end
from morphtrace_evals.metamorphic.operators.english.preposing import subordinate_to_front
from morphtrace_evals.metamorphic.operators.english.references import leans, persons_in
from morphtrace_evals.metamorphic.operators.english.rewriting import (
    behind_opener,
    in_clauses,
    in_last_clause,
    rewritten,
)
from morphtrace_evals.metamorphic.operators.english.structure import is_direct_question, is_request
from morphtrace_evals.metamorphic.operators.marks import split_ending
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text import questions

_WHOLE_MOVES = (
    behind_opener(
        subordinate_to_end, subordinate_to_front, swap_halves, first_of_three, dates.occasion_first
    ),
    in_last_clause(subordinate_to_end, subordinate_to_front),
)
_LESSER_MOVES = (
    in_clauses(
        dates.date_to_front,
        dates.date_to_end,
        adjuncts.opening_to_end,
        adjuncts.adjunct_first,
        adjuncts.duration_first,
        adverbs.adverb_first,
        adverbs.adverb_to_verb,
        asides.subject_first,
        asides.description_first,
        asides.name_first,
    ),
    adverbs.manner_to_verb,
    dates.date_before_verb,
    dates.date_into_occasion,
    dates.swap_phrases,
)
_JOINT_MOVES = behind_opener(joint_to_front, joint_to_middle)


def reorder(text: Text, rng: Random) -> str | None:
    # The further a rule moves things, the more it tests, so the lesser moves wait their turn.
    return (
        text.pick([*rewritten(text, *_WHOLE_MOVES), *_question_first(text)], rng)
        or text.pick(rewritten(text, *_LESSER_MOVES), rng)
        or text.pick(rewritten(text, _JOINT_MOVES), rng)
    )


def _question_first(text: Text) -> Iterator[Replacement]:
    """My card is blocked. What can I do? → What can I do? My card is blocked."""
    if not 0 < len(text.sentences) <= 4:
        return
    start, last = text.sentences[-1]
    begin, end = text.sentences[0][0], start + len(last)
    if len(text.sentences) == 1:
        account, _, ask = last.partition(", ")
        gap = " "
        if not questions.is_question(ask) or not is_direct_question(_words(ask)):
            return
    else:
        account, ask = text[begin:start].rstrip(), last
        gap = text[begin + len(account) : start]
    asked = _words(ask)
    if len(asked) < 3 or not split_ending(ask)[1] or not account:
        return
    if questions.is_question(ask) and (
        not ask.endswith("?") or "?" in account or asked.words[-1] in (*QUESTION_WORDS, "i", "not")
    ):
        return
    if questions.is_question(account) and len(text.sentences) == 2:
        is_movable = clause_of(asked) is not None and account.endswith("?")
    else:
        told = clause_of(_words(account if len(text.sentences) == 1 else text.sentences[0][1]))
        is_movable = told is not None and (is_direct_question(asked) or is_request(asked))
    if is_movable and not persons_in(asked) and not leans(asked) and asked.tags[0] not in "cCS":
        closed = account if split_ending(account)[1] else f"{account}."
        opened = ask[0].upper() + ask[1:] if account[0].isupper() else ask
        yield begin, end, opened + gap + closed


def _words(sentence: str) -> Phrase:
    return phrase_of(split_ending(sentence)[0])
