"""What a clause needs from the words before it."""

import re

from morphtrace_evals.metamorphic.operators.english.clauses import Clause, clause_of, split_opening
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    BE,
    SUBJECTS,
)
from morphtrace_evals.metamorphic.operators.english.nouns import is_name, is_plural
from morphtrace_evals.metamorphic.operators.english.words import stems_of
from morphtrace_evals.text.words import word_set

PERSONS = {
    **dict.fromkeys(("he", "him", "his"), "he"),
    **dict.fromkeys(("she", "her"), "she"),
    **dict.fromkeys(("it", "its"), "it"),
    **dict.fromkeys(("they", "them", "their"), "they"),
}
# These lean on what came before, so their clause cannot come first.
LEANING = word_set("""
    this that these those there then later also too thus therefore so again subsequently
    eventually finally afterwards another other others same such latter former instead else one
    ones both either neither only following next further thereafter consequently more rest""")
_LOOK_ALIKES = re.compile(
    r"\b(?:[Tt]here (?=is|are|was|were|ha|exist)|such as|more than|more \w+ than|one of|each other"
    r"|one another|so that|both(?= .+ and )|either(?= .+ or )|only(?= \w)"
    r"|that(?= (?:is|are|was|were|ha[sd]|have|can|the|an?|it|he|she|they|\w+ed) )(?<!^that)"
    r"|following(?= the| an? ))"
)


def same_subject(first: Clause, second: Clause) -> bool:
    """Tell whether the second clause's pronoun can only mean the first clause's subject."""
    pronoun, subject = second.subject.lower(), first.subject
    if pronoun == subject.lower() or pronoun not in PERSONS:
        return pronoun == subject.lower() and pronoun in SUBJECTS
    has_object = first.verb not in BE or re.search(r" (?:by|with|of|as) ", first.predicate)
    if pronoun in ("he", "she"):
        is_named = all(map(is_name, subject.split(" ")))
        others = re.search(r"(?<! in)(?<! at)(?<! the)(?<=[a-z]) [A-Z]", first.predicate)
        return is_named and not others
    return (
        not has_object
        and is_plural(subject) == (pronoun == "they")
        and subject.lower() not in SUBJECTS
    )


def points_outside(part: str, other: Clause) -> bool:
    """Tell whether a pronoun in `part` may need something that `other` brought in."""
    return bool(persons_in(part) - {PERSONS.get(other.subject.lower())})


def can_lead(part: str, other: str) -> bool:
    """Tell whether a clause that followed `other` needs nothing that `other` brought in."""
    if leans(part):
        return False
    own = clause_of(split_opening(part)[1])
    # "Its" behind a full subject is that subject's, and "he" in both clauses is someone earlier.
    if own and not persons_in(own.subject):
        part = re.sub(r"\b(?:its|their) ", "", part)
    opener = clause_of(split_opening(other)[1])
    known = opener.subject.lower().partition(" ")[0] if opener else ""
    if own and own.subject.lower() in PERSONS and known not in SUBJECTS:
        return False
    return persons_in(part) <= persons_in(known)


def leans(part: str) -> bool:
    return not LEANING.isdisjoint(stems_of(_LOOK_ALIKES.sub(" ", part)))


def persons_in(part: str) -> set[str]:
    return {PERSONS[word] for word in stems_of(part) if word in PERSONS}
