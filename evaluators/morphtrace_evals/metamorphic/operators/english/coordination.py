"""Reorder the two halves of a sentence joined by "and", "but", "so" or "while"."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.clauses import Clause, clause_of
from morphtrace_evals.metamorphic.operators.english.halves import (
    CONTRASTS,
    Halves,
    halves_of,
    has_own_tense,
)
from morphtrace_evals.metamorphic.operators.english.lexicon import SUBJECTS
from morphtrace_evals.metamorphic.operators.english.openings import as_opening, is_state
from morphtrace_evals.metamorphic.operators.english.parts import parts_of
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase, Pieces
from morphtrace_evals.metamorphic.operators.english.references import (
    can_lead,
    leans,
    persons_in,
    same_subject,
)
from morphtrace_evals.metamorphic.operators.english.structure import (
    is_negated,
    is_scoped,
    is_simple,
    is_single,
)
from morphtrace_evals.text.words import word_set

_PERSONAL = word_set("i my me we our")
_STAYING_FIRST = word_set("however then")
_OBJECTS = word_set("it him them")
# With no "by", a second past form may be active: "was built in May and opened in June".
_NEVER_ACTIVE = word_set("published released held sold made used named buried situated located")


def swap_halves(sentence: Phrase) -> Iterator[Pieces]:
    if not (halves := halves_of(sentence)) or not is_single(halves.left):
        return
    left, first, joint, _, right, second = halves
    if second is None:
        yield from _shared_subject(halves, right, said=None)
    elif (
        same_subject(first, second)
        and not second.predicate.opens_with_clitic
        and not second.opening
    ):
        yield from _shared_subject(halves, second.predicate, said=second.subject)
    else:
        is_whole = is_single(right) or (joint in CONTRASTS and "I" not in right.tags)
        if is_whole and not left.has(_STAYING_FIRST) and can_lead(right, left):
            yield from _own_subjects(halves, second)


def _turned(halves: Halves) -> str:
    """The word that joins the halves the other way round. A complaint keeps its force."""
    if halves.joint == "so":
        return "because"
    return "even though" if halves.left.has(_PERSONAL) else "although"


def _own_subjects(halves: Halves, second: Clause) -> Iterator[Pieces]:
    left, first, joint, comma, right, _ = halves
    # An opening that is no date is as true of either half, and stays in front.
    shared = first.opening if "Y" not in first.opening.tags and not second.opening else left[:0]
    if first.opening and not shared and "Y" not in right.tags:
        return
    # In "In old shops…, while new shops…", the opening is itself contrasted.
    if shared and shared.trimmed().words[-1] in second.subject.words:
        return
    if joint in CONTRASTS:
        # With no comma, "while" contrasts only like things: "the old cards…, the new cards…".
        are_peers = first.subject.words[-1] == second.subject.words[-1]
        is_free = second.subject.first not in SUBJECTS and (
            comma or joint == "whereas" or are_peers
        )
    elif joint == "and":
        # With no comma, "…and shops are…" may have the rest of its subject before it.
        is_clear = second.subject.tags[0] in "ID" and second.verb not in ("are", "were")
        is_apart = comma or (is_clear and is_simple(left))
        is_free = is_apart and _are_timeless(first, second)
    else:
        is_free = (_is_new(second) and _is_closed(right)) or left.has(_PERSONAL)
        comma, joint = ",", _turned(halves)
    if is_free:
        yield shared, right, comma, joint, left[len(shared) :]


def _shared_subject(halves: Halves, right: Phrase, said: Phrase | None) -> Iterator[Pieces]:
    """`said` is the pronoun with which the second half repeated the subject, if it did."""
    _, first, joint, comma, _, _ = halves
    opening, subject, predicate = first
    if predicate.opens_with_clitic or subject.first == "there" or is_scoped(subject):
        return
    helper = predicate.first if not said and _borrows_auxiliary(first, right) else ""
    if (
        joint in CONTRASTS
        or "Y" in opening.tags
        or not (said or helper or has_own_tense(first, right))
    ):
        return
    second = Clause(opening, right[:0], right)
    pronoun = said or (subject if subject.first in SUBJECTS else None)
    stands_alone = _stands_alone(right, first)
    if joint == "and" and stands_alone and _can_swap(first, second, has_helper=bool(helper)):
        yield opening, subject, helper, right, comma, joint, predicate[bool(helper) :]
    elif joint != "and" and pronoun and stands_alone and _is_closed(right) and not helper:
        is_complaint = subject.has(_PERSONAL) and not said and right.first in ("was", "were")
        if not is_complaint:
            yield opening, subject, right, ",", _turned(halves), pronoun, predicate
    elif not opening and (moved := as_opening(first, second, joint, has_comma=bool(comma))):
        yield *moved, ",", subject, helper, right


def _stands_alone(right: Phrase, first: Clause) -> bool:
    is_own = persons_in(right) <= {*persons_in(first.subject), "he", "she"}
    is_free = not right.has(_OBJECTS) and not leans(right, unless_in=first.predicate.words)
    return is_own and is_free and is_single(right)


def _borrows_auxiliary(first: Clause, right: Phrase) -> bool:
    """It was written by Ann and sung by Bob."""
    is_done = re.match("r*(?:e|d(?:p[^,]*)?B)", right.tags) or (
        right.first in _NEVER_ACTIVE and right.tags[1:2] in ("p", "s", "t")
    )
    return first.is_passive and bool(is_done) and "born" not in first.predicate.words


def _can_swap(first: Clause, second: Clause, *, has_helper: bool) -> bool:
    left, right = first.predicate, second.predicate
    if is_negated(left) or leans(left, unless_in=right.words) or not is_simple(right):
        return False
    if has_helper:
        return left.tags.count("B") == 1 and "B" in right.tags and "Y" not in left.tags + right.tags
    # What a thing is comes before what it does.
    if left.tags.startswith("XD"):
        return False
    if not (is_state(first) and is_state(second)):
        is_told = first.subject.has(_PERSONAL) or left.has(_PERSONAL) or right.has(_PERSONAL)
        return not is_told and first.verb in ("is", "are") and second.verb in ("was", "were")
    # A plot is told in the present tense too: "Tom drives home and confronts his brother".
    is_someone = first.subject.tags[0] == "N" or first.subject.first in ("he", "she")
    return left.tags[0] == "X" or not is_someone


def _are_timeless(first: Clause, second: Clause) -> bool:
    """Tell whether "and" only adds a fact, with no sense of "and then" or "and so"."""
    clauses = (first, second)
    are_states = all(map(is_state, clauses))
    # Whoever tells their own story tells it in order.
    if are_states or any(part.has(_PERSONAL) for part in (*first, *second)):
        return are_states
    # Each has its date, which tells the order.
    if all("Y" in clause.opening.tags + clause.predicate.tags for clause in clauses):
        return True
    are_credits = all(clause.predicate.tags.startswith("XeB") for clause in clauses)
    if _is_new(second) and (are_credits or any(map(is_state, clauses))):
        return True
    return first.verb == second.verb and first.predicate.tags[0] != "X"


def _is_closed(half: Phrase) -> bool:
    """Behind a relative or subordinate clause, "although" would seem to belong to that."""
    return not re.search(",[WSs]", half.tags)


def _is_new(second: Clause) -> bool:
    """A short "the…" is something that the first half brought in."""
    return second.subject.first != "the" or len(second.subject) > 2 or "N" in second.subject.tags


def first_of_three(sentence: Phrase) -> Iterator[Pieces]:
    """She was born in Rome, grew up in Bern and… → Born in Rome, she grew up in Bern and…"""
    clause = clause_of(sentence) if "born" in sentence.words else None
    if not clause or clause.opening or clause.predicate.words[:2] != ["was", "born"]:
        return
    predicate = clause.predicate
    part = next((each for each in parts_of(predicate.tags)[1:] if each.kind != "phrase"), None)
    life = predicate[part.body :] if part and not part.joint else predicate[:0]
    if part and re.match("[dV](?!B).*c", life.tags) and has_own_tense(clause, life):
        yield predicate[1 : part.start], ",", clause.subject, life
