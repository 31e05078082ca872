"""Reorder the two halves of a sentence joined by "and", "but" or "so"."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.capitals import comma_of, lowered, opened_like
from morphtrace_evals.metamorphic.operators.english.clauses import (
    DATE,
    Clause,
    clause_of,
    split_opening,
)
from morphtrace_evals.metamorphic.operators.english.dates import tells_one_event
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    AUXILIARIES,
    BE,
    BY_PARTICIPLE,
    FUNCTION_WORDS,
    SUBJECTS,
)
from morphtrace_evals.metamorphic.operators.english.openings import (
    LASTING,
    as_opening,
    is_state,
    starts_with_participle,
)
from morphtrace_evals.metamorphic.operators.english.references import (
    can_lead,
    leans,
    points_outside,
    same_subject,
)
from morphtrace_evals.metamorphic.operators.english.structure import (
    is_direct_question,
    is_simple,
    is_single,
    runs_on,
)
from morphtrace_evals.metamorphic.operators.english.verbs import is_predicate
from morphtrace_evals.metamorphic.operators.english.words import (
    embeds,
    has_year,
    is_negated,
    is_scoped,
    stems_of,
    words_of,
)
from morphtrace_evals.metamorphic.operators.marks import is_balanced

_JOINT = re.compile(r"( ?,)? (and|but|so|yet) ")
# With no "by", a second past form may be active: "was built in May and opened in June".
_PASSIVE = re.compile(
    r"\w+ (?:(?:in|on) [^,]+ )?by |(?:published|released|held|sold|made|used) (?:in|on|at|as"
    r"|under) "
)
_COUNTED = re.compile(r"(?:an?|the|two|three|several|many|\d+) ")


def swap_coordinated(sentence: str) -> Iterator[str]:
    comma = comma_of(sentence)
    for joint in _JOINT.finditer(sentence):
        left, right = sentence[: joint.start()], sentence[joint.end() :]
        opening, left = _date_to_end(*split_opening(left))
        first = clause_of(left)
        if first is None or not is_balanced(right):
            continue
        # "I need a card, but I am away" names an obstacle, and is odd the other way round.
        if joint[2] == "but" and first.verb in ("need", "want", "attempted"):
            return
        if is_direct_question(right):
            return
        second = clause_of(right)
        if is_predicate(right):
            rewritten = _shared_subject(first, joint, right, comma)
        elif second and same_subject(first, second) and second.predicate[0] != "'":
            rewritten = _shared_subject(first, joint, second.predicate, comma, said=second.subject)
        elif second:
            rewritten = _own_subjects(first, joint, second, comma, left)
        else:
            continue
        # After "she said that…", the second half may still be what she said.
        is_reported = embeds(left) and not (joint[1] and joint[2] == "but")
        if is_single(left) and not is_reported and not runs_on(left):
            # An opening phrase stays in front only where it is as true of either half.
            is_shared = not has_year(opening) and opening.lower().startswith(("in ", "on "))
            if not opening or (is_shared and joint[2] == "and" and second):
                yield from (opened_like(sentence, opening + new) for new in rewritten)
        return


def _date_to_end(opening: str, main: str) -> tuple[str, str]:
    """Put an opening date behind its verb, so that the two move together."""
    date, clause = opening[:1].lower() + opening[1:].rstrip(" ,"), clause_of(main)
    is_plain = opening and re.fullmatch(DATE, date) and "," not in main
    if (
        is_plain
        and clause
        and clause.predicate.count(" ") > 1
        and tells_one_event(clause.predicate)
    ):
        return "", f"{main} {date}"
    return opening, main


def _turned(joint: re.Match[str]) -> str:
    """The word that joins the halves the other way round. A complaint keeps its force."""
    if joint[2] == "so":
        return "because"
    return "even though" if _is_personal(joint.string) else "although"


def _is_personal(part: str) -> bool:
    return not {"i", "my", "me", "we", "our"}.isdisjoint(stems_of(part))


def _own_subjects(
    first: Clause, joint: re.Match[str], second: Clause, comma: str, left: str
) -> Iterator[str]:
    right = joint.string[joint.end() :]
    if not is_single(right) or not can_lead(right, left):
        return
    if joint[2] != "and":
        # Without a comma, "so" may mean "in order that".
        if joint[2] != "so" or (joint[1] and {"can", "could"}.isdisjoint(words_of(right))):
            yield f"{right}{comma}{_turned(joint)} {lowered(left)}"
    elif _is_timeless(first, second) and (joint[1] or second.verb not in ("are", "were")):
        yield right + joint[0] + lowered(left)


def _shared_subject(
    first: Clause, joint: re.Match[str], right: str, comma: str, said: str | None = None
) -> Iterator[str]:
    """`said` is the pronoun with which the second half repeated the subject, if it did."""
    subject, predicate = first
    if predicate[0] == "'" or subject.lower() == "there" or len(words_of(predicate)) < 3:
        return
    last = words_of(predicate)[-1]
    # "designed and built it" has one object.
    is_cut_short = last in FUNCTION_WORDS or (last in BY_PARTICIPLE and not joint[1])
    if is_cut_short or is_scoped(subject) or runs_on(predicate):
        return
    if not said and not _is_of_the_subject(predicate, joint, right):
        return
    auxiliary, _, after = predicate.partition(" ")
    is_participle = starts_with_participle(re.sub(r"^(?:first|then|later|also|\w+ly) ", "", right))
    borrows_auxiliary = not said and auxiliary in AUXILIARIES and is_participle
    is_main_verb = auxiliary == "did" or (auxiliary == "had" and _COUNTED.match(after))
    if borrows_auxiliary and not is_main_verb and not after.startswith("born"):
        if joint[2] == "and" and auxiliary in BE and starts_with_participle(after):
            yield from _two_passives(first, joint, right, comma)
        return
    pronoun = said or (lowered(subject) if subject.lower() in SUBJECTS else None)
    if joint[2] != "and" and pronoun and _can_lead(right, first):
        is_complaint = _is_personal(subject) and not said and right.startswith(("was ", "were "))
        if (joint[2] != "so" or joint[1]) and not is_complaint:
            yield f"{subject} {right}{comma}{_turned(joint)} {pronoun} {predicate}"
        return
    is_timeless = joint[2] == "and" and _is_timeless(first, Clause("", right))
    is_in_order = {"later", "then"} & stems_of(predicate)
    if is_timeless and not is_in_order and _can_lead(right, first) and not is_negated(predicate):
        yield f"{subject} {right}{joint[0]}{predicate}"
    elif joint[2] != "so" and not right.startswith(("raised", "educated", "brought", "bapti")):
        opening = as_opening(first, right, concedes=joint[2] != "and")
        if opening:
            yield f"{opening}{comma}{lowered(subject)} {right}"


def _two_passives(first: Clause, joint: re.Match[str], right: str, comma: str) -> Iterator[str]:
    """It was written by Ann and sung by Bob: the second verb borrows "was"."""
    auxiliary, _, after = first.predicate.partition(" ")
    has_agents = after.count(" by ") == 1 and " by " in right
    if (
        has_agents
        and not (is_negated(after) or has_year(after + right))
        and _can_lead(right, first)
    ):
        yield f"{first.subject} {auxiliary} {right}{joint[0]}{after}"
    elif _PASSIVE.match(right) and (opening := as_opening(first, right, concedes=False)):
        yield f"{opening}{comma}{lowered(first.subject)} {auxiliary} {right}"


def _is_of_the_subject(predicate: str, joint: re.Match[str], right: str) -> bool:
    """Rule out a second verb of a relative clause, and "between growth and sustained peace"."""
    if {"which", "who", "where", "that", "when", "between", "both"} & stems_of(predicate):
        return False
    if re.search(r", \w+ing ", predicate):
        return False
    verb, following = (*right.split(" "), "")[:2]
    if following == "by" and not predicate.startswith(tuple(BE)):
        return False
    may_be_adjective = (
        starts_with_participle(verb) and following.islower() and " born " not in predicate
    )
    return bool(joint[1]) or not may_be_adjective or following in FUNCTION_WORDS


def _can_lead(predicate: str, first: Clause) -> bool:
    own = re.sub(r"\b(?:his|her|its|their) (?=\w)", "", predicate)
    return is_simple(predicate) and not leans(predicate) and not points_outside(own, first)


def _is_timeless(first: Clause, second: Clause) -> bool:
    """Tell whether "and" only adds a fact, with no sense of "and then" or "and so"."""
    are_states = is_state(first) and is_state(second)
    # Whoever tells their own story tells it in order.
    if are_states or _is_personal(" ".join((*first, *second))):
        return are_states
    predicates = (first.predicate, second.predicate)
    # Each has its date, which tells the order.
    if second.subject and all(map(has_year, predicates)):
        return True
    # Behind a story, a short "the…" is something that the story brought in.
    is_new = len(words_of(second.subject)) > 2 or second.subject[:1].isupper()
    if is_new and (is_state(first) or is_state(second)):
        return True
    if not second.subject and first.verb in ("is", "are") and second.verb in ("was", "were"):
        return True
    if is_new and all(re.match(r"(?:was|were) \w+ by ", part) for part in predicates):
        return True
    if all(clause.verb in BE or clause.verb in LASTING for clause in (first, second)):
        is_event = any(starts_with_participle(part.partition(" ")[2]) for part in predicates)
        return not is_event
    return first.verb == second.verb and first.verb not in AUXILIARIES and bool(second.subject)
