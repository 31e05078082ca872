"""Reorder the two halves of a sentence joined by "and", "but" or "so"."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.english.clauses import (
    LEANING,
    Clause,
    as_participle,
    clause_of,
    comma_of,
    embeds,
    has_year,
    is_predicate,
    is_scoped,
    is_simple,
    is_single,
    lowered,
    opened_like,
    points_outside,
    runs_on,
    same_subject,
    stems_of,
    words_of,
)
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    AUXILIARIES,
    BE,
    BY_PARTICIPLE,
    FUNCTION_WORDS,
    SUBJECTS,
)
from morphtrace_evals.metamorphic.operators.rewrites import is_balanced
from morphtrace_evals.text.words import word_set

_JOINT = re.compile(r"( ?,)? (and|but|so|yet) ")
_STATES = word_set("""
    is are am 's 'm 're has have lies contains consists includes covers belongs serves lives owns
    holds runs works plays uses offers provides supports represents remains""")
_COUNTED = re.compile(r"(?:an?|the|two|three|several|many|\d+) ")
_TURNED = {"but": "even though", "yet": "even though", "so": "because"}


def swap_coordinated(sentence: str) -> Iterator[str]:
    comma = comma_of(sentence)
    for joint in _JOINT.finditer(sentence):
        left, right = sentence[: joint.start()], sentence[joint.end() :]
        first = clause_of(left)
        if first is None or not is_balanced(right):
            continue
        # "I need a card, but I am away" names an obstacle, and is odd the other way round.
        if joint[2] == "but" and first.verb in ("need", "want", "attempted"):
            return
        second = clause_of(right)
        if is_predicate(right):
            rewritten = _shared_subject(first, joint, right, comma)
        elif second and same_subject(first, second) and second.predicate[0] != "'":
            rewritten = _shared_subject(first, joint, second.predicate, comma, said=second.subject)
        elif second:
            rewritten = _own_subjects(first, joint, second, comma)
        else:
            continue
        # After "she said that…", the second half may still be what she said.
        if is_single(left) and (not embeds(left) or (joint[1] and joint[2] == "but")):
            yield from (opened_like(sentence, new) for new in rewritten)
        return


def first_of_three(sentence: str) -> Iterator[str]:
    """She was born in Rome, grew up in Bern and… → Born in Rome, she grew up in Bern and…"""
    subject, born, rest = sentence.partition(" was born ")
    clause = clause_of(sentence) if born else None
    if clause and clause.subject == subject and "," not in subject:
        for comma in re.finditer(" ?, ", rest):
            birth, life = rest[: comma.start()], rest[comma.end() :]
            if is_predicate(life):
                is_active = not re.match(r"raised|educated|brought|bapti|\w+ by", life)
                if is_active and " and " in life and is_simple(birth):
                    yield opened_like(sentence, f"born {birth}{comma[0]}{lowered(subject)} {life}")
                return


def _own_subjects(first: Clause, joint: re.Match[str], second: Clause, comma: str) -> Iterator[str]:
    left, right = joint.string[: joint.start()], joint.string[joint.end() :]
    if not is_single(right) or _leans(right.removeprefix("there ")) or points_outside(right, first):
        return
    if joint[2] in _TURNED:
        # Without a comma, "so" may mean "in order that".
        if joint[2] != "so" or (joint[1] and {"can", "could"}.isdisjoint(words_of(right))):
            yield f"{right}{comma}{_TURNED[joint[2]]} {lowered(left)}"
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
    if last in FUNCTION_WORDS or last in BY_PARTICIPLE or is_scoped(subject):
        return
    if runs_on(predicate):
        return
    if not said and not _is_of_the_subject(predicate, joint, right):
        return
    auxiliary, _, after = predicate.partition(" ")
    borrows_auxiliary = not said and auxiliary in AUXILIARIES and _starts_with_participle(right)
    is_main_verb = auxiliary == "did" or (auxiliary == "had" and _COUNTED.match(after))
    if borrows_auxiliary and not is_main_verb and not after.startswith("born"):
        has_agents = joint[2] == "and" and auxiliary in BE and " by " in after and " by " in right
        is_passive = _starts_with_participle(after) and not is_scoped(predicate)
        if has_agents and is_passive and after.count(" by ") == 1 and _can_lead(right, first):
            yield f"{subject} {auxiliary} {right}{joint[0]}{after}"
        return
    pronoun = said or (lowered(subject) if subject.lower() in SUBJECTS else None)
    if joint[2] in _TURNED and pronoun and _can_lead(right, first):
        if joint[2] != "so" or joint[1]:
            yield f"{subject} {right}{comma}{_TURNED[joint[2]]} {pronoun} {predicate}"
        return
    is_timeless = joint[2] == "and" and _is_timeless(first, Clause("", right))
    is_in_order = {"later", "then"} & stems_of(predicate)
    if is_timeless and not is_in_order and _can_lead(right, first) and not is_scoped(predicate):
        yield f"{subject} {right}{joint[0]}{predicate}"
    elif joint[2] != "so" and not right.startswith(("raised", "educated", "brought", "bapti")):
        opening = _as_opening(first, right, concedes=joint[2] != "and")
        if opening:
            yield f"{opening}{comma}{lowered(subject)} {right}"


def _is_of_the_subject(predicate: str, joint: re.Match[str], right: str) -> bool:
    """Rule out a second verb of a relative clause, and "between growth and sustained peace"."""
    if {"which", "who", "where", "that", "when", "between", "both"} & stems_of(predicate):
        return False
    verb, following = (*right.split(" "), "")[:2]
    if following == "by" and not predicate.startswith(tuple(BE)):
        return False
    may_be_adjective = (
        _starts_with_participle(verb) and following.islower() and " born " not in predicate
    )
    return bool(joint[1]) or not may_be_adjective or following in FUNCTION_WORDS


def _as_opening(first: Clause, right: str, *, concedes: bool) -> str | None:
    """Word the first half so that it can stand before the subject: Born in Rome, she…"""
    verb, _, after = first.predicate.partition(" ")
    if is_scoped(first.predicate) or first.subject.lower() in ("i", "we", "you", "this", "that"):
        return None
    if (
        verb == "died"
        or {"while", "because", "although", "if"} & stems_of(after)
        or first.subject[-1] == ","
    ):
        return None
    if verb in BE:
        after = after.removeprefix("then ")
        if _starts_with_participle(after):
            return f"although {after}" if concedes else after
        is_description = after.startswith(("a ", "an ", "the ")) and verb in ("is", "was")
        if is_description and (verb == "is" or not right.startswith(("is ", "has "))):
            return f"despite being {after}" if concedes else after
        return None
    if (
        concedes
        and verb in ("has", "have", "had")
        and not _starts_with_participle(after)
        and "been" not in after
    ):
        return f"despite having {after}"
    done = as_participle(verb)
    years = [re.findall(r"\b\d{4}\b", part) for part in (first.predicate, right)]
    is_in_order = not all(years) or max(years[0]) < min(years[1])
    is_in_order = is_in_order and not right.startswith(("was a", "was the", "were "))
    if done is None or not is_in_order or {"previously", "earlier", "had"} & stems_of(right):
        return None
    return f"despite having {done} {after}" if concedes else f"having {done} {after}"


def _can_lead(predicate: str, first: Clause) -> bool:
    own = re.sub(r"\b(?:his|her|its|their) (?=\w)", "", predicate)
    return is_simple(predicate) and not _leans(predicate) and not points_outside(own, first)


def _starts_with_participle(part: str) -> bool:
    word = part.partition(" ")[0]
    return word in BY_PARTICIPLE or word.endswith("ed") or word == "born"


def _leans(part: str) -> bool:
    return not LEANING.isdisjoint(stems_of(part))


def _is_timeless(first: Clause, second: Clause) -> bool:
    """Tell whether "and" only adds a fact, with no sense of "and then" or "and so"."""
    if first.verb in _STATES and second.verb in _STATES:
        return True
    predicates = (first.predicate, second.predicate)
    if first.verb in BE and second.verb in BE:
        is_event = any(_starts_with_participle(part.partition(" ")[2]) for part in predicates)
        return not is_event or (bool(second.subject) and all(map(has_year, predicates)))
    return first.verb == second.verb and first.verb not in AUXILIARIES and bool(second.subject)
