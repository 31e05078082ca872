"""Move a closing subordinate clause in front of the main one."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.clauses import Clause, clause_of
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    BE,
    MODALS,
    PERIODS,
    REPORTING,
    SUBJECTS,
)
from morphtrace_evals.metamorphic.operators.english.parts import Part, parts_of
from morphtrace_evals.metamorphic.operators.english.phrase import Phrase, Pieces
from morphtrace_evals.metamorphic.operators.english.references import (
    can_come_first,
    leans,
    same_subject,
)
from morphtrace_evals.metamorphic.operators.english.structure import (
    is_main,
    is_negated,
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
    TIMES,
    is_elliptical,
)
from morphtrace_evals.text.words import word_set

# The clause behind one of these belongs to it: "the day after…", "choose when…".
_BINDS_THE_CLAUSE = (BE | PERIODS | REPORTING) | word_set("""
    only even just especially mainly partly largely shortly soon right immediately long ever not
    find learn show called primarily mostly simply particularly except possibly perhaps probably
    choose pick select set occurred occurs came comes happened establish determine test doubt
    unclear unknown date moment point case age situation matter be been""")
_PARTICLES = word_set("up out off through")
_ABLE = word_set("could can cannot can't couldn't unable")


def subordinate_to_front(sentence: Phrase) -> Iterator[Pieces]:
    """It failed when I paid → When I paid, it failed."""
    part = next(filter(_is_subordinate, parts_of(sentence.tags)[1:]), None)
    if not part or (joint := sentence.words[part.body - 1]) not in MOVABLE:
        return
    main, inner = sentence[: part.start], sentence[part.body :]
    own, clause = clause_of(inner), clause_of(main)
    if not is_elliptical(inner) and (own is None or "," in own.opening.tags):
        return
    if len(main) < 2 or not is_main(main) or not _is_whole(inner, joint):
        return
    if not _is_of_the_whole(main, joint, inner, has_comma=part.has_comma):
        return
    opening = clause.opening if clause else main[:0]
    is_shared = opening.tags.endswith(",") and is_single(main) and joint not in TIMES
    if opening and not (is_shared and is_verbless(opening)):
        return
    if own and clause and _can_exchange(clause, own):
        yield opening, joint, clause.subject, own.predicate, ",", own.subject, clause.predicate
    elif can_come_first(inner, main):
        yield opening, joint, inner, ",", main[len(opening) :]


def _is_subordinate(part: Part) -> bool:
    return part.joint == "S" or (part.joint == "s" and part.kind != "phrase")


def _can_exchange(clause: Clause, own: Clause) -> bool:
    """Ann cried when she left → When Ann left, she cried."""
    is_named = clause.subject.first not in SUBJECTS and len(clause.subject) < 7
    is_plain = not own.opening and not own.predicate.opens_with_clitic
    return is_named and is_plain and same_subject(clause, own)


def _is_whole(inner: Phrase, joint: str) -> bool:
    """What follows a comma may belong to the whole sentence, unless it ends a name or a date."""
    # A participle at the very end describes the last noun.
    core = (
        inner[: described.start()]
        if (described := re.search(",[de]p[^,]+$", inner.tags))
        else inner
    )
    is_one = is_simple(core) if joint in TIMES else is_single(core)
    has_afterthought = re.search(",[gWr]" if joint in CONCEDING else ",[^NY9]", core.tags)
    return is_one and not has_afterthought and not leans(inner, strictly=False)


def _is_of_the_whole(main: Phrase, joint: str, inner: Phrase, *, has_comma: bool) -> bool:
    """Tell whether the subordinate clause tells of the main verb, and of nothing smaller."""
    # With "whereas", the two change places instead.
    if joint == "whereas" or reports(main):
        return False
    if joint in CONCEDING and has_comma:
        return not re.search("[CS-]", main.tags)
    if _binds(main, joint) or not is_single(main):
        return False
    if joint in CONCEDING:
        return True
    if joint in REASONS:
        is_denied = is_scoped(main) and not (has_comma or main.has(_ABLE))
        return not (is_question(main) or is_denied) and (has_comma or is_simple(main))
    # "It only works if…" is "it works only if…".
    if not is_simple(main) or ("only" in main.words and not is_question(main)):
        return False
    if joint in CONDITIONS:
        return not re.search("c[pt]", main.tags)  # "…by post, or by hand if it is urgent"
    # After a comma, "when" may just go on with the story, unless it gives someone's age.
    goes_on = has_comma and joint != "after" and inner.words[-1] != "old" and inner.tags[0] != "g"
    # In "remind me to call when I land", the clause belongs to the second verb.
    is_of_a_part = re.search(
        "[tp]r?[wb]|[nmyf]g|[sp]D?a?Y$|[XVdz].*[nmNy][de]$", main.tags
    ) and not is_question(main)
    # "How long before…" and "why…when…" ask about the clause itself.
    is_asked = (main.first, joint) in (("how", "before"), ("how", "after"), ("why", "when"))
    is_timeless = joint == "while" and main.has(MODALS) and not is_question(main)
    is_denied = joint == "before" and is_negated(main)
    return not (goes_on or is_of_a_part or is_asked or is_timeless or is_denied)


def _binds(main: Phrase, joint: str) -> bool:
    """Tell whether the main clause is incomplete without what follows."""
    *_, before, last = main.words
    if last in _BINDS_THE_CLAUSE or (before in ("find", "figure") and last == "out"):
        return True
    if main.tags[-1] in "pcCtBf" and last not in _PARTICLES:
        return True
    # "Tell me if…" asks a question; "is said to hold if…" does not.
    verb = reporting_verb(main)
    is_asking = joint in ("if", "when") or (main.tags[-1] == "o" and before in REPORTING)
    return is_asking and verb is not None and main.tags[verb] != "e"
