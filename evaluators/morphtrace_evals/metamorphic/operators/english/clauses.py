"""Just enough English grammar to find a clause and its subject. Unsure means None or False."""

import re
from functools import lru_cache
from typing import NamedTuple

from morphtrace_evals.metamorphic.operators.english.lexicon import (
    AUXILIARIES,
    BE,
    BY_BASE,
    BY_PAST,
    BY_THIRD_PERSON,
    CONJUNCTIONS,
    DETERMINERS,
    FUNCTION_WORDS,
    PREPOSITIONS,
    QUANTIFIERS,
    QUESTION_WORDS,
    SUBJECTS,
    is_common,
)
from morphtrace_evals.metamorphic.operators.rewrites import is_balanced
from morphtrace_evals.text.protected import COUNTING, NEGATING
from morphtrace_evals.text.words import word_set

DATE = (
    r"(?:in|on) (?:the )?(?:early |late )?(?:\d\d? )?(?:[A-Z][a-z]+ )?"
    r"(?:\d\d? ?,? )?(?:1\d|20)\d\ds?"
)
NAME = r"(?:the )?[A-ZÀ-Þ][\w.-]*(?: (?:of |de )?[A-ZÀ-Þ][\w.-]*){0,6}"
SUBORDINATORS = word_set("""
    if when whenever because although though while whereas after before since once until unless""")
_OPENING = re.compile(
    rf"(?:{DATE}|(?:from|between) \d{{4}} (?:to|and|until) \d{{4}}|(?:by|since) \d{{4}})(?: ?,)? "
    r"|(?:in|on|at|during|after|before|following|despite|according to|with|within|under|for|like"
    r"|unlike|along with|however|also|today|born|located|founded|built|released|known)\b"
    r"[^,]{0,60}, "
    r"|(?:later|then|now|thus|\w{5,}ly)(?: ?,)? ",
    re.IGNORECASE,
)
_BETWEEN_CLAUSES = re.compile(r" ?, (?:and|so|yet|while) |(?: ?,)? (?:but|whereas|(?:al)?though) ")
_BARE_PLURAL = re.compile(r"(?:[a-z]{4,}(?:al|ic|ive|ous) )?[a-z]{3,}s (?:are|were|have|had) ")
_TAKES_OBJECT = re.compile(r"[a-z]{3,}(?:[ai]tes|izes|ises|ifies|esses|udes|ains) (?:the|an?) ")
_WORD = re.compile(r"[\w'’-]+")
_YEAR = re.compile(r"\b(?:1\d|20)\d\ds?\b")
_BEFORE_VERB = word_set("""
    also then later still just already never often always now first once soon again""")
_NOT_IN_SUBJECT = (CONJUNCTIONS | QUESTION_WORDS | SUBJECTS | {"to"}) - {"and"}
_OPENS_SUBJECT = DETERMINERS | SUBJECTS | word_set("there someone somebody no each both all")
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
_EMBEDDING = word_set("""
    that whether say says said think thinks thought believe believes believed know knows knew tell
    told ask asked wonder wondering see check sure claim claimed argue argued argues stated suggest
    suggested suggests remind remember notify decide explain understand idea mind care happens
    happen means mean seems like hear heard guess suppose""")


class Clause(NamedTuple):
    subject: str
    predicate: str

    @property
    def verb(self) -> str:
        return next(word for word in words_of(self.predicate) if not _is_adverb(word))


@lru_cache(maxsize=256)
def words_of(part: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(part.lower().replace("’", "'")))


def stems_of(part: str) -> set[str]:
    """The words, with "it's" counted as "it"."""
    return {word.partition("'")[0] for word in words_of(part)}


def _is_adverb(word: str) -> bool:
    return word in _BEFORE_VERB or (word.endswith("ly") and len(word) > 6 and word.islower())


def is_finite(word: str) -> bool:
    return (
        word in AUXILIARIES
        or word in BY_PAST
        or word in BY_THIRD_PERSON
        or word.endswith(("n't", "n’t"))
        or (word.endswith("ed") and len(word) > 4 and word.islower() and word.isalpha())
    )


def is_predicate(part: str) -> bool:
    """Tell whether `part` starts with a finite verb, perhaps after an adverb."""
    words = [word for word in part.split(" ", 3)[:3] if not _is_adverb(word)]
    return bool(words) and is_finite(words[0])


@lru_cache(maxsize=256)
def clause_of(part: str) -> Clause | None:
    """Split a statement into its subject and the rest."""
    words = part.split(" ")
    first, apostrophe, clitic = words[0].lower().replace("’", "'").partition("'")
    if len(words) < 2 or not is_balanced(part) or not all(words[:2]):
        return None
    if first in SUBJECTS or (first == "there" and (apostrophe or is_finite(words[1]))):
        rest = " ".join([f"'{clitic}"] * bool(apostrophe) + words[1:])
        is_verb = apostrophe or is_predicate(rest) or words[1] in BY_BASE or _is_adverb(words[1])
        has_verb = any(not _is_adverb(word) for word in words_of(rest))
        return Clause(words[0][: len(first)], rest) if is_verb and has_verb else None
    is_name = words[0][0].isupper() and first not in FUNCTION_WORDS and first not in AUXILIARIES
    is_name = is_name or first in ("many", "most", "some", "several", "various")
    is_name = is_name or (first not in FUNCTION_WORDS and _BARE_PLURAL.match(part) is not None)
    if (
        not (first in _OPENS_SUBJECT or is_name)
        or first in BY_BASE
        or first.endswith(("ing", "ly"))
    ):
        return None
    for at, word in enumerate(words[1:18], 1):
        rest = " ".join(words[at:])
        after_noun = words[at - 1].lower() not in FUNCTION_WORDS or words[at - 1] in (
            "This",
            "this",
        )
        starts_verb = is_predicate(rest) or _TAKES_OBJECT.match(rest)
        if after_noun and starts_verb and _is_main_verb(words[at:]):
            subject = " ".join(words[:at])
            is_whole = is_balanced(subject) and ("," not in subject or _has_aside(subject))
            return Clause(subject, rest) if is_whole else None
        if word in _NOT_IN_SUBJECT or word == "I":
            break
    return None


def split_opening(part: str) -> tuple[str, str]:
    """Part "In 1990, it opened" before its subject. The first half may be empty."""
    found = _OPENING.match(part)
    if found and clause_of(part[found.end() :]) and is_balanced(found[0]):
        return found[0], part[found.end() :]
    return "", part


@lru_cache(maxsize=64)
def own_clauses(sentence: str) -> tuple[tuple[int, int], ...]:
    """The start and end of each clause that has its own subject and stands beside the others."""
    spans, start = [], 0
    for joint in _BETWEEN_CLAUSES.finditer(sentence):
        left, right = sentence[start : joint.start()], sentence[joint.end() :]
        # With commas before it, "and" may only end a list.
        is_list = " and " in joint[0] and "," in split_opening(left)[1][-25:]
        if is_balanced(left) and not is_list and clause_of(split_opening(right)[1]):
            spans.append((start, joint.start()))
            start = joint.end()
    return (*spans, (start, len(sentence)))


def _has_aside(subject: str) -> bool:
    """Tell whether the commas only set off a description: "Ann, my sister,"."""
    return subject.count(",") == 2 and subject.endswith(",") and subject.count(" and ") == 0


def _is_main_verb(words: list[str]) -> bool:
    """Rule out "the card *issued* by you was…" and "my card *charges* are…"."""
    if words[0] in AUXILIARIES or words[0].endswith(("n't", "n’t")):
        return True
    for word in words[1:]:
        if word in CONJUNCTIONS or word in QUESTION_WORDS or word in SUBJECTS or "," in word:
            break
        if word in AUXILIARIES:
            return _is_adverb(words[0]) and word == words[1]
    return words[1:2] not in (["by"], ["of"]) or words[0] in ("consists", "consisted")


def is_request(part: str) -> bool:
    words = words_of(part)
    return len(words) > 2 and (
        words[0] == "please" or (words[0] in BY_BASE and words[1] in (*DETERMINERS, "me"))
    )


def is_simple(part: str) -> bool:
    """Tell whether `part` holds one clause, so that whatever joins it can only mean that one."""
    words = words_of(part)
    if not (CONJUNCTIONS - {"and", "or", "than"}).isdisjoint(words):
        return False
    if not QUESTION_WORDS.isdisjoint(words[1:]) or "--" in part or "—" in part or " - " in part:
        return False
    pieces = re.split(r",? (?:and|or) |, ", part)[1:]
    return not any(
        is_predicate(piece)
        or clause_of(piece)
        or piece.partition(" ")[0] in BY_BASE
        or piece.partition(" ")[0].endswith("ing")
        for piece in pieces
    )


def is_single(part: str) -> bool:
    """Like `is_simple`, but a clause may hang from it as long as none stands beside it."""
    if clause := clause_of(part):
        part = clause.predicate
    pieces = re.split(r",? (?:and|but|or|so|yet) |, (?=(?:al)?though|while|whereas)", part)[1:]
    is_a_list = any(is_predicate(piece) and " by " not in piece for piece in part.split(", ")[1:])
    return not is_a_list and not any(
        is_predicate(piece) or clause_of(piece) or piece.startswith(("although", "though", "wh"))
        for piece in pieces
    )


def runs_on(part: str) -> bool:
    """Tell whether a mere comma joins a second clause."""
    return any(map(clause_of, re.split(" ?, ", part)[1:]))


def same_subject(first: Clause, second: Clause) -> bool:
    """Tell whether the second clause's pronoun can only mean the first clause's subject."""
    pronoun, subject = second.subject.lower(), first.subject
    if pronoun == subject.lower() or pronoun not in PERSONS:
        return pronoun == subject.lower() and pronoun in SUBJECTS
    has_object = first.verb not in BE or re.search(r" (?:by|with|of) ", first.predicate)
    if pronoun in ("he", "she"):
        is_name = all(map(_is_name, subject.split(" ")))
        others = re.search(r"(?<! in)(?<! at)(?<! the)(?<=[a-z]) [A-Z]", first.predicate)
        return is_name and not others
    return (
        not has_object
        and is_plural(subject) == (pronoun == "they")
        and subject.lower() not in SUBJECTS
    )


def points_outside(part: str, other: Clause) -> bool:
    """Tell whether a pronoun in `part` may need something that `other` brought in."""
    return bool(persons_in(part) - {PERSONS.get(other.subject.lower())})


def as_participle(past: str) -> str | None:
    if past == "did":
        return "done"
    if past in BY_PAST:
        return BY_PAST[past].participle
    return past if past.endswith("ed") and is_finite(past) else None


def embeds(part: str) -> bool:
    return not _EMBEDDING.isdisjoint(words_of(part))


def is_scoped(part: str) -> bool:
    """Tell whether a negation or a quantifier reaches over whatever follows it."""
    return any(w in NEGATING or w in QUANTIFIERS or w.endswith("n't") for w in words_of(part))


def persons_in(part: str) -> set[str]:
    return {PERSONS[word] for word in stems_of(part) if word in PERSONS}


def has_year(part: str) -> bool:
    return _YEAR.search(part) is not None


def is_noun_phrase(part: str) -> bool:
    """Accept a name, or a determiner and a few plain words."""
    words = part.split(" ")
    if words[0].lower() in DETERMINERS:
        words = words[1:]
        if 0 < len(words) <= 4 and all(_is_plain(word) for word in words):
            return True
    inner = [word for word in words[1:-1] if word not in ("and", "of", "de", "van", "von")]
    return bool(words) and all(_is_name(word) for word in (words[0], *inner, words[-1]))


def _is_name(word: str) -> bool:
    return word[:1].isupper() and word[-1].isalnum() and word.lower() not in FUNCTION_WORDS


def _is_plain(word: str) -> bool:
    return (
        word.replace("-", "").isalnum()
        and word not in FUNCTION_WORDS
        and word not in PREPOSITIONS
        and word not in AUXILIARIES
        and not word.endswith(("ly", "ing", "ed"))
        and word
        not in word_set("online today yesterday tomorrow twice last next early earlier asap")
    )


def is_plural(phrase: str) -> bool:
    head = phrase.partition(" of ")[0]
    is_name = head.rpartition(" ")[2][0].isupper() and not head.lower().startswith("the ")
    has_plural_ending = head.endswith("s") and not head.endswith(("ss", "us", "is", "news"))
    return (
        " and " in head
        or head.endswith(("people", "children"))
        or (has_plural_ending and not is_name)
    )


def lowered(part: str) -> str:
    """Take off the capital that only marked the start of the sentence."""
    first, _, rest = part.partition(" ")
    stem = re.split("['’,]", first.lower())[0]
    is_ordinary = (
        stem in FUNCTION_WORDS
        or stem in AUXILIARIES
        or stem in _OPENS_SUBJECT
        or stem in COUNTING
        or (is_common(stem) and not stem.endswith("ing") and rest[:1].islower())
    )
    return part[0].lower() + part[1:] if is_ordinary and stem != "i" else part


def opened_like(original: str, part: str) -> str:
    """Give `part` a capital if `original` began with one."""
    return part[0].upper() + part[1:] if original[0].isupper() else part


def comma_of(sentence: str) -> str:
    return " , " if " , " in sentence else ", "
