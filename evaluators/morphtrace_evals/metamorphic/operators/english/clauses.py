"""Just enough English grammar to find a clause and its subject. Unsure means None or False."""

import re
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from morphtrace_evals.metamorphic.operators.english.dictionary import lemmas_of
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    AUXILIARIES,
    BY_BASE,
    CONJUNCTIONS,
    DETERMINERS,
    FUNCTION_WORDS,
    PREPOSITIONS,
    QUESTION_WORDS,
    SUBJECTS,
    SUBORDINATORS,
)
from morphtrace_evals.metamorphic.operators.english.nouns import NAME, is_plural
from morphtrace_evals.metamorphic.operators.english.verbs import (
    SHORT,
    is_adverb,
    is_finite,
    is_main_verb,
    is_predicate,
    verb_from,
)
from morphtrace_evals.metamorphic.operators.english.words import EMBEDDING, words_of
from morphtrace_evals.metamorphic.operators.marks import is_balanced
from morphtrace_evals.text.protected import COUNTING
from morphtrace_evals.text.questions import is_question
from morphtrace_evals.text.words import word_set

_YEAR_OR_DAY = (
    r"(?:the )?(?:early |late |mid-|(?:spring|summer|autumn|fall|winter) of )?"
    r"(?:(?:\d\d? )?(?:[A-Z][a-z]+ )?(?:\d\d? ?,? )?(?:1\d|20)\d\ds?|\d\d?th century)"
)
_MONTH = "(?:(?:Jan|Febr)uary|March|April|May|June|July|August|October|(?:Septem|Novem|Decem)ber)"
DATE = (
    rf"(?:(?:in|on) {_YEAR_OR_DAY}|on (?:\d\d? {_MONTH}|{_MONTH} \d\d?\b)(?! ?,? \d)"
    r"|(?:from|between) \d{4} (?:to|and|until) \d{4})"
)
_OPENS_PHRASE = PREPOSITIONS | word_set("""
    following according unlike however also today born located founded built released known due
    owing because instead prior later then now thus meanwhile nevertheless sometime soon""")
# These need no comma.
_BARE_OPENING = re.compile(
    rf"(?i:{DATE}|(?:by|since) \d{{4}})(?: ?,)? |(?i:later|then|now|thus|today|\w{{5,}}ly) "
    r"|(?i:in|at|during|for) (?:[A-Z]\w+|(?:the|this|that) \w+|\w+) (?=(?:the|an?|he|she|it"
    r"|they|there) )"
)
_ASIDE = re.compile(r" ?\([^()]*\)")
COMMA = re.compile(" ?, ")
_NAMES = re.compile(rf"(?:{NAME} ?, )+(?:{NAME} )?and {NAME}")
_NOT_IN_SUBJECT = (CONJUNCTIONS | SUBORDINATORS | QUESTION_WORDS | SUBJECTS | {"to"}) - {
    "and",
    "or",
    "nor",
}
OPENS_SUBJECT = (
    DETERMINERS
    | SUBJECTS
    | word_set("""
    there someone somebody no each both all neither early nearly roughly approximately other""")
)
_STAND_ALONE = word_set("this these many most some several various others")
_NO_SUBJECTS = word_set("""
    born known due according today yesterday meanwhile moreover furthermore nevertheless indeed
    prior unlike given based rather hence perhaps sometimes almost not never""")


class Clause(NamedTuple):
    subject: str
    predicate: str

    @property
    def verb(self) -> str:
        return next((word for word in words_of(self.predicate) if not is_adverb(word)), "")


@lru_cache(maxsize=256)
def clause_of(part: str) -> Clause | None:
    """Split a statement into its subject and the rest."""
    words = part.split(" ")
    first, apostrophe, clitic = words[0].lower().replace("’", "'").partition("'")
    if len(words) < 2 or not is_balanced(part) or not all(words[:2]):
        return None
    is_long = len(words) > SHORT
    if first in SUBJECTS or (first == "there" and (apostrophe or is_finite(words[1]))):
        rest = " ".join([f"'{clitic}"] * bool(apostrophe) + words[1:])
        is_verb = apostrophe or words[1] in BY_BASE or is_adverb(words[1]) or is_predicate(rest)
        has_verb = any(not is_adverb(word) for word in words_of(rest))
        return Clause(words[0][: len(first)], rest) if is_verb and has_verb else None
    if not _opens_subject(words[0], first, is_long):
        return None
    depth = 0
    for at, word in enumerate(words[1:26], 1):
        before = words[at - 1]
        depth += before.count("(") - before.count(")")
        if depth or not before:
            continue
        after_noun = before.lower() not in FUNCTION_WORDS or (at == 1 and first in _STAND_ALONE)
        # In "many places", the second word is a noun.
        after_noun &= not (at == 1 and first in _STAND_ALONE - {"this"} and word.endswith("s"))
        after_noun &= (
            not before.endswith("ly") or not before.islower() or before in ("family", "assembly")
        )
        after_noun |= at > 1 and before.isupper()
        if after_noun and before != "'s" and (verb := verb_from(words, at, is_long)):
            subject = " ".join(words[:at])
            bare = _ASIDE.sub("", subject)
            if "," in bare and not _has_aside(bare) and not _NAMES.fullmatch(bare):
                if verb in AUXILIARIES or bare.count(",") > 1:
                    return None
            elif is_main_verb(words[words.index(verb, at) :]):
                return Clause(subject, " ".join(words[at:]))
        is_route = word == "to" and at + 1 < len(words) and not words[at + 1][:1].islower()
        is_pointer = word == "that" and before in PREPOSITIONS
        if word in EMBEDDING and word != "that" and is_plural(before):
            break
        if (
            (word in _NOT_IN_SUBJECT and not is_route and not is_pointer)
            or word == "I"
            or word.rstrip(",") in AUXILIARIES
        ):
            break
    return None


def _opens_subject(word: str, lower: str, is_long: bool) -> bool:
    if lower in OPENS_SUBJECT or lower in _STAND_ALONE or lower in COUNTING:
        return True
    if lower in FUNCTION_WORDS or lower in AUXILIARIES or lower in BY_BASE:
        return False
    if lower.endswith(("ing", "ly")) or is_finite(lower) or lower in _NO_SUBJECTS:
        return False
    if word[0].isupper() or word.startswith(("``", '"', "“")):
        return True
    lemmas = lemmas_of(lower) if is_long else {}
    return lemmas.get("verb") != lower and not {"noun", "adj"}.isdisjoint(lemmas)


@lru_cache(maxsize=128)
def split_opening(part: str) -> tuple[str, str]:
    """Part "In 1990, it opened" before its subject. The first half may be empty."""
    first = part.partition(" ")[0].lower().rstrip(",")
    if first not in _OPENS_PHRASE and not first.endswith("ly"):
        return "", part
    bare = _BARE_OPENING.match(part)
    for cut in (*filter(None, [bare]), *islice(COMMA.finditer(part, 0, 120), 3)):
        opening, rest = part[: cut.end()], part[cut.end() :]
        if not SUBORDINATORS.isdisjoint(words_of(opening)[1:]) or _is_subordinate(opening):
            break
        if is_balanced(opening) and not rest[:1].isdigit() and clause_of(rest):
            return opening, rest
    return "", part


def _is_subordinate(opening: str) -> bool:
    joint, _, rest = opening.partition(" ")
    return joint.lower() in (*SUBORDINATORS, "as") and clause_of(rest.rstrip(", ")) is not None


def is_statement(part: str) -> bool:
    """Tell whether `part` is a clause, with or without a phrase before its subject."""
    return not is_question(part) and clause_of(split_opening(part)[1]) is not None


def _has_aside(subject: str) -> bool:
    """Tell whether the commas only set off a description: "Ann, my sister,"."""
    return subject.count(",") == 2 and subject.endswith(",") and subject.count(" and ") == 0
