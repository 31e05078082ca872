"""Move a clause, or a phrase of time or place, where that cannot change what is said."""

from collections.abc import Iterator
from random import Random

from morphtrace_evals.metamorphic.operators.english.adverbials import (
    adjunct_first,
    description_first,
    move_adverb,
    name_first,
    occasion_first,
    subject_first,
    swap_phrases,
)
from morphtrace_evals.metamorphic.operators.english.capitals import opened_like, rewritten
from morphtrace_evals.metamorphic.operators.english.clauses import clause_of
from morphtrace_evals.metamorphic.operators.english.coordination import (
    swap_coordinated,
)
from morphtrace_evals.metamorphic.operators.english.dates import (
    date_to_end,
    date_to_front,
)
from morphtrace_evals.metamorphic.operators.english.joints import move_joint, swap_contrasted
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    CONJUNCTIONS,
    QUESTION_WORDS,
)
from morphtrace_evals.metamorphic.operators.english.openings import first_of_three
from morphtrace_evals.metamorphic.operators.english.references import LEANING, persons_in
from morphtrace_evals.metamorphic.operators.english.structure import is_direct_question, is_request
from morphtrace_evals.metamorphic.operators.english.subordination import (
    opening_to_end,
    subordinate_to_front,
)
from morphtrace_evals.metamorphic.operators.english.words import stems_of, words_of
from morphtrace_evals.metamorphic.operators.marks import split_ending
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.questions import is_question

_WHOLE_MOVES = (
    opening_to_end,
    subordinate_to_front,
    swap_coordinated,
    swap_contrasted,
    first_of_three,
    date_to_front,
)
_LESSER_MOVES = (
    date_to_end,
    occasion_first,
    swap_phrases,
    move_adverb,
    adjunct_first,
    description_first,
    name_first,
    subject_first,
)


def reorder(text: Text, rng: Random) -> str | None:
    # The further a rule moves things, the more it tests, so the lesser moves wait their turn.
    return (
        text.pick([*rewritten(text, _WHOLE_MOVES), *_question_first(text)], rng)
        or text.pick(rewritten(text, _LESSER_MOVES, whole=True), rng)
        or text.pick(rewritten(text, (move_joint,)), rng)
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
        if not is_direct_question(split_ending(ask)[0]):
            return
    else:
        account, ask = text[begin:start].rstrip(), last
        gap = text[begin + len(account) : start]
    if not account or not ask or not split_ending(ask)[1]:
        return
    if is_question(ask) and (
        not ask.endswith("?")
        or "?" in account
        or words_of(ask)[-1] in (*QUESTION_WORDS, "i", "not")
    ):
        return
    if is_question(account) and len(text.sentences) == 2:
        is_movable = clause_of(ask) is not None and account.endswith("?")
    else:
        is_movable = clause_of(account) is not None and (is_question(ask) or is_request(ask))
    words = stems_of(ask)
    stands_alone = (
        len(words) > 2 and not persons_in(ask) and (LEANING - {"there"}).isdisjoint(words)
    )
    if is_movable and stands_alone and words_of(ask)[0] not in CONJUNCTIONS:
        closed = account if split_ending(account)[1] else f"{account}."
        yield begin, end, opened_like(account, ask) + gap + closed
