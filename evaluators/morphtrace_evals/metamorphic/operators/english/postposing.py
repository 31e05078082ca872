"""Move an opening subordinate clause behind the main one."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.clauses import Clause, clause_of
from morphtrace_evals.metamorphic.operators.english.lexicon import MODALS, SUBJECTS
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase, Pieces
from morphtrace_evals.metamorphic.operators.english.references import (
    leans,
    outside_persons,
    persons_in,
    same_subject,
    takes_up,
)
from morphtrace_evals.metamorphic.operators.english.structure import (
    is_direct_question,
    is_question,
    is_scoped,
    is_simple,
    is_single,
    is_verbless,
    reporting_verb,
    reports,
)
from morphtrace_evals.metamorphic.operators.english.subordinates import (
    CONCEDING,
    CONDITIONS,
    MOVABLE,
    REASONS,
    is_elliptical,
    split_at_main,
)


def subordinate_to_end(sentence: Phrase) -> Iterator[Pieces]:
    """If it is late, can I cancel → Can I cancel if it is late."""
    joint = sentence.first
    if joint not in MOVABLE or is_question(sentence) or not (halves := split_at_main(sentence)):
        return
    inner, main = halves
    own, clause = clause_of(inner), clause_of(main)
    if clause and not is_verbless(clause.opening):
        return
    if own:
        yield from _full_clause(joint, inner, own, main)
    elif not is_elliptical(inner) or (joint == "while" and "g" not in inner.tags[:2]):
        return
    elif clause and joint in CONCEDING:
        # This describes the subject, and would be far from it at the end.
        if clause.subject.tags[0] not in "Ii" and "," not in clause.subject.tags:
            yield clause.opening, clause.subject, ",", joint, inner, ",", clause.predicate
    elif _takes_an_ending(main, joint, None):
        # With no subject of its own, the clause cannot have brought in that of the main one.
        subject, rest = (clause.subject, clause.predicate) if clause else (main[:0], main)
        if not _needs(main, inner, persons_in(subject[:1])) and not leans(rest, strictly=False):
            yield main, _comma(main, joint), joint, inner


def _full_clause(joint: str, inner: Phrase, own: Clause, main: Phrase) -> Iterator[Pieces]:
    if joint == "while" and (is_scoped(own.predicate) or own.is_present or own.verb in MODALS):
        joint = "although"  # behind the main clause, "while" would tell of a time
    is_nested = "S" in inner.tags and "," in inner.tags
    if is_nested or not _takes_an_ending(main, joint, own) or leans(main, strictly=False):
        return
    clause = clause_of(main)
    is_shared = clause and same_subject(own, clause)
    comma = "," if joint == "while" and clause and not is_shared else _comma(main, joint)
    is_pronoun = own.subject.first in SUBJECTS
    if clause and is_shared and not is_pronoun:
        # "When Ann left, she cried" is "Ann cried when she left", not "She cried when Ann left".
        opening, pronoun, predicate = clause
        if persons_in(predicate) <= persons_in(pronoun) and _can_exchange(own, clause):
            yield opening, own.subject, predicate, comma, joint, pronoun, own.predicate
        return
    # "When they came, the guards let them in" would make the guards come.
    is_crossed = is_pronoun and clause and not persons_in(clause.subject)
    if not _needs(main, inner, set() if is_crossed else persons_in(own.subject[:1])):
        yield main, comma, joint, inner


def _can_exchange(own: Clause, clause: Clause) -> bool:
    return not own.opening and not clause.predicate.opens_with_clitic


def _comma(main: Phrase, joint: str) -> str:
    """Set the moved clause off wherever it could be read as part of something smaller."""
    is_plain = is_question(main) or (is_simple(main) and "tw" not in main.tags[-6:])
    return "," * (joint in CONCEDING or joint in REASONS or "," in main.tags or not is_plain)


def _takes_an_ending(main: Phrase, joint: str, own: Clause | None) -> bool:
    """Tell whether what is put behind `main` could only be read as part of the whole of it."""
    if not is_single(main) or (reports(main) and not is_direct_question(main)):
        return False
    if joint in CONCEDING or joint in REASONS or (joint == "while" and own):
        return joint in CONCEDING or not is_question(main)
    is_when, is_told = joint in ("when", "whenever"), reporting_verb(main) is not None
    if joint in CONDITIONS or (is_when and own and own.verb in ("is", "are") and not is_told):
        return not re.search("S|,W", main.tags) and not {"whether", "only"} & set(main.words)
    # In "told them to leave", a clause at the end would say when to leave.
    has_infinitive = "tw" in (main.tags if is_told else main.tags[-5:]) and not is_question(main)
    return is_simple(main) and not has_infinitive and (is_when or not is_scoped(main))


def _needs(main: Phrase, inner: Phrase, known: set[str]) -> bool:
    """Tell whether something in the main clause may stand for something in the subordinate one."""
    return bool(outside_persons(main) - known) or takes_up(main, inner)
