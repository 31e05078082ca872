"""Just enough English grammar to find a clause and its subject. Unsure means None or False."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from morphtrace_evals.metamorphic.operators.english.dictionary import lemmas_of, verb_of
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
from morphtrace_evals.metamorphic.operators.marks import is_balanced
from morphtrace_evals.metamorphic.operators.rewrites import Rule, rewrites
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.protected import COUNTING, NEGATING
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
NAME = r"(?:the )?[A-ZÀ-Þ][\w.-]*(?: (?:of |de )?[A-ZÀ-Þ][\w.-]*){0,6}"
SUBORDINATORS = word_set("""
    if when whenever because although though while whereas after before since once until unless""")
_OPENER = re.compile(
    r"(?:However|Also|For example|For instance|In fact|In addition|Moreover|Furthermore|Thus|Indeed"
    r"|Similarly|Nevertheless|Therefore|Hi|Hello|Hey|Sorry) ?, (?=\S)|(?:But|Yet|And|However"
    r"|Thus) (?=[a-z])(?!for )"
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
_BETWEEN_CLAUSES = re.compile(
    r" ?, (?:and|so|yet|where) "
    r"|(?: ?,)? (?:but|whereas|(?:al|even )?though|while|because|when|if|unless|until|after) "
)
_FIRST_JOINT = re.compile(rf"(?:even though|{'|'.join(sorted(SUBORDINATORS))}) ", re.IGNORECASE)
_ASIDE = re.compile(r" ?\([^()]*\)")
_SHORT = 4  # words; the everyday lists do for these, and the dictionary stays unread
_COMMA = re.compile(" ?, ")
_NAMES = re.compile(rf"(?:{NAME} ?, )+(?:{NAME} )?and {NAME}")
_WORD = re.compile(r"[\w'’-]+")
_YEAR = re.compile(r"\b(?:1\d|20)\d\ds?\b")
_BEFORE_VERB = word_set("""
    also then later still just already never often always now first once soon again""")
_NOT_IN_SUBJECT = (CONJUNCTIONS | SUBORDINATORS | QUESTION_WORDS | SUBJECTS | {"to"}) - {
    "and",
    "or",
    "nor",
}
_OPENS_SUBJECT = (
    DETERMINERS
    | SUBJECTS
    | word_set("""
    there someone somebody no each both all neither early nearly roughly approximately other""")
)
_NO_VERBS = word_set("hundred speed breed creed greed indeed sacred naked wicked hatred")
_STAND_ALONE = word_set("this these many most some several various others")
_NO_SUBJECTS = word_set("""
    born known due according today yesterday meanwhile moreover furthermore nevertheless indeed
    prior unlike given based rather hence perhaps sometimes almost not never""")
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
_EMBEDDING = word_set("""
    that whether say says said think thinks thought believe believes believed know knows knew
    tell told ask asked wonder wondering see check sure claim claimed argue argued argues stated
    suggest suggested suggests remind remember notify verify confirm decide explain understand
    idea mind care happens happen means mean meant seems like hear heard guess suppose""")


class Clause(NamedTuple):
    subject: str
    predicate: str

    @property
    def verb(self) -> str:
        return next((word for word in words_of(self.predicate) if not _is_adverb(word)), "")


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
        or (
            word.endswith("ed")
            and word not in _NO_VERBS
            and len(word) > 4
            and word.islower()
            and word.isalpha()
        )
    )


def is_predicate(part: str) -> bool:
    """Tell whether `part` starts with a finite verb, perhaps after an adverb."""
    words = part.split(" ", 5)
    at = next((at for at, word in enumerate(words[:3]) if not _is_adverb(word)), None)
    if at is None:
        return False
    return is_finite(words[at]) or (
        len(words) > _SHORT and _is_listed_verb(words, at, plural=False)
    )


def _is_listed_verb(words: list[str], at: int, *, plural: bool) -> bool:
    """Ask the dictionary. A word that may also be a noun counts only before an object."""
    word, following = words[at], words[at + 1] if at + 1 < len(words) else ""
    if not word.islower() or word in FUNCTION_WORDS or word.endswith("ing"):
        return False
    lemmas = lemmas_of(word)
    if "verb" not in lemmas or following == "of":
        return False
    if word.endswith("s") and word != lemmas["verb"]:
        is_form = not plural
    elif word == lemmas["verb"]:
        is_form = plural or word in ("cut", "hit", "beat", "split", "spread")
    else:
        is_form = (verb := verb_of(word)) is not None and verb.past == word
    has_object = following in DETERMINERS or following in ("it", "them", "him", "itself")
    is_everyday = plural and word in BY_BASE and following.isalpha() and not is_finite(following)
    return is_form and (len(lemmas) == 1 or has_object or is_everyday)


@lru_cache(maxsize=256)
def clause_of(part: str) -> Clause | None:
    """Split a statement into its subject and the rest."""
    words = part.split(" ")
    first, apostrophe, clitic = words[0].lower().replace("’", "'").partition("'")
    if len(words) < 2 or not is_balanced(part) or not all(words[:2]):
        return None
    is_long = len(words) > _SHORT
    if first in SUBJECTS or (first == "there" and (apostrophe or is_finite(words[1]))):
        rest = " ".join([f"'{clitic}"] * bool(apostrophe) + words[1:])
        is_verb = apostrophe or words[1] in BY_BASE or _is_adverb(words[1]) or is_predicate(rest)
        has_verb = any(not _is_adverb(word) for word in words_of(rest))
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
        if after_noun and before != "'s" and (verb := _verb_from(words, at, is_long)):
            subject = " ".join(words[:at])
            bare = _ASIDE.sub("", subject)
            if "," in bare and not _has_aside(bare) and not _NAMES.fullmatch(bare):
                if verb in AUXILIARIES or bare.count(",") > 1:
                    return None
            elif _is_main_verb(words[words.index(verb, at) :]):
                return Clause(subject, " ".join(words[at:]))
        is_route = word == "to" and at + 1 < len(words) and not words[at + 1][:1].islower()
        is_pointer = word == "that" and before in PREPOSITIONS
        if word in _EMBEDDING and word != "that" and is_plural(before):
            break
        if (
            (word in _NOT_IN_SUBJECT and not is_route and not is_pointer)
            or word == "I"
            or word.rstrip(",") in AUXILIARIES
        ):
            break
    return None


def _opens_subject(word: str, lower: str, is_long: bool) -> bool:
    if lower in _OPENS_SUBJECT or lower in _STAND_ALONE or lower in COUNTING:
        return True
    if lower in FUNCTION_WORDS or lower in AUXILIARIES or lower in BY_BASE:
        return False
    if lower.endswith(("ing", "ly")) or is_finite(lower) or lower in _NO_SUBJECTS:
        return False
    if word[0].isupper() or word.startswith(("``", '"', "“")):
        return True
    lemmas = lemmas_of(lower) if is_long else {}
    return lemmas.get("verb") != lower and not {"noun", "adj"}.isdisjoint(lemmas)


def _verb_from(words: list[str], at: int, is_long: bool) -> str | None:
    """Return the finite verb at `at`, or just behind the adverbs there."""
    noun = words[at - 1]
    while at + 1 < len(words) and _is_adverb(words[at]):
        at += 1
    word = words[at]
    if is_finite(word):
        # In "the price increases changed", an everyday verb is a noun.
        following = "".join(words[at + 1 : at + 2])
        is_noun = word in BY_THIRD_PERSON and (following in BY_PAST or following == ",")
        return None if is_noun else word
    plural = noun.islower() and noun.endswith("s") and not noun.endswith(("ss", "us", "is", "'s"))
    return word if is_long and _is_listed_verb(words, at, plural=plural) else None


@lru_cache(maxsize=128)
def split_opening(part: str) -> tuple[str, str]:
    """Part "In 1990, it opened" before its subject. The first half may be empty."""
    first = part.partition(" ")[0].lower().rstrip(",")
    if first not in _OPENS_PHRASE and not first.endswith("ly"):
        return "", part
    bare = _BARE_OPENING.match(part)
    for cut in (*filter(None, [bare]), *islice(_COMMA.finditer(part, 0, 120), 3)):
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


@lru_cache(maxsize=64)
def own_clauses(sentence: str) -> tuple[tuple[int, int], ...]:
    """The start and end of each clause that has its own subject, less the word that joins it."""
    spans, start = [], 0
    if (joint := _FIRST_JOINT.match(sentence)) and (cut := main_comma(sentence)):
        spans.append((joint.end(), cut.start()))
        start = cut.end()
    for joint in _BETWEEN_CLAUSES.finditer(sentence, start):
        left, right = sentence[start : joint.start()], sentence[joint.end() :]
        # With commas before it, "and" may only end a list.
        is_list = " and " in joint[0] and not is_statement(left)
        if left and is_balanced(left) and not is_list and is_statement(right):
            spans.append((start, joint.start()))
            start = joint.end()
    return (*spans, (start, len(sentence)))


def main_comma(sentence: str) -> re.Match[str] | None:
    """Find the comma that ends an opening clause or phrase."""
    for comma in _COMMA.finditer(sentence):
        main = sentence[comma.end() :].removeprefix("then ")
        if is_balanced(main) and is_main(main):
            return comma
    return None


def is_main(part: str) -> bool:
    return is_statement(part) or is_direct_question(part) or is_request(part)


def is_direct_question(part: str) -> bool:
    """Rule out a relative clause ("which was built…") and a stray predicate ("were sold…")."""
    words = words_of(part)
    has_asker = not SUBJECTS.union(("my", "your", "there", "this")).isdisjoint(words[1:6])
    return (
        is_question(part)
        and words[0] not in ("which", "who")
        and (has_asker or words[0] in ("what", "how", "what's"))
    )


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
        if word in SUBORDINATORS or word in ("as", "to") or word.startswith("("):
            break
        if word in AUXILIARIES:
            return False
    return words[1:2] not in (["by"], ["of"]) or words[0] in ("consists", "consisted")


def is_request(part: str) -> bool:
    words = words_of(part)
    return len(words) > 2 and (
        words[0] == "please" or (words[0] in BY_BASE and words[1] in (*DETERMINERS, "me"))
    )


def is_simple(part: str) -> bool:
    """Tell whether `part` holds one clause, so that whatever joins it can only mean that one."""
    words = words_of(part.replace("because of ", ""))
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
    if " - " in part or " – " in part or "—" in part:
        return False
    if clause := clause_of(split_opening(part)[1]):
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
    has_object = first.verb not in BE or re.search(r" (?:by|with|of|as) ", first.predicate)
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


def embeds(part: str) -> bool:
    return not _EMBEDDING.isdisjoint(words_of(part))


def is_negated(part: str) -> bool:
    return any(w in NEGATING or w == "only" or w.endswith("n't") for w in words_of(part))


def is_scoped(part: str) -> bool:
    """Tell whether a negation or a quantifier reaches over whatever follows it."""
    return is_negated(part) or not QUANTIFIERS.isdisjoint(words_of(part))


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
    is_name = head.rpartition(" ")[2][:1].isupper() and not head.lower().startswith("the ")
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
        or stem in SUBORDINATORS
        or stem == "having"
        or (is_common(stem) and not stem.endswith("ing") and rest[:1].islower())
        or (part[0].isupper() and _is_no_name(first, rest))
    )
    return part[0].lower() + part[1:] if is_ordinary and stem != "i" else part


def _is_no_name(word: str, rest: str) -> bool:
    """Before its verb, a singular noun with no article is a name: "Bill left"."""
    lemmas = lemmas_of(word.lower())
    if not word.istitle() or not lemmas or lemmas_of(word):
        return False
    if "noun" not in lemmas and "verb" not in lemmas:
        return rest[:1].islower() and rest.partition(" ")[0] not in (*AUXILIARIES, *BY_PAST)
    if lemmas.get("noun", word.lower()) != word.lower():
        return rest[:1].islower() and not rest.startswith(("is ", "was ", "has "))
    return rest[:1].islower() and not is_predicate(rest) and not rest.startswith("and ")


def opened_like(original: str, part: str) -> str:
    """Give `part` a capital if `original` began with one."""
    return part[0].upper() + part[1:] if original.lstrip('`"“ ')[:1].isupper() else part


def rewritten(text: Text, rules: Iterable[Rule], *, whole: bool = False) -> Iterator[Replacement]:
    """Apply `rules` behind any opener such as "However,", or else to the `whole` sentence."""
    for start, end, new in rewrites(text, rules, None if whole else _OPENER):
        before = text[max(0, start - 9) : start].rstrip(" ")
        is_inside = before[-1:] in (",", ";") or before[-1:].isalpha()
        yield start, end, lowered(new) if is_inside else new


def comma_of(sentence: str) -> str:
    return " , " if " , " in sentence else ", "
