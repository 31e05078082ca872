"""Tell a finite verb from a noun or a participle."""

from morphtrace_evals.metamorphic.operators.english.dictionary import lemmas_of, verb_of
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    AUXILIARIES,
    BY_BASE,
    BY_PAST,
    BY_THIRD_PERSON,
    CONJUNCTIONS,
    DETERMINERS,
    FUNCTION_WORDS,
    QUESTION_WORDS,
    SUBJECTS,
    SUBORDINATORS,
)
from morphtrace_evals.text.words import word_set

SHORT = 4  # words; the everyday lists do for these, and the dictionary stays unread
_BEFORE_VERB = word_set("""
    also then later still just already never often always now first once soon again""")
_NO_VERBS = word_set("hundred speed breed creed greed indeed sacred naked wicked hatred")


def is_adverb(word: str) -> bool:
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
    at = next((at for at, word in enumerate(words[:3]) if not is_adverb(word)), None)
    if at is None:
        return False
    return is_finite(words[at]) or (len(words) > SHORT and _is_listed_verb(words, at, plural=False))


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


def verb_from(words: list[str], at: int, is_long: bool) -> str | None:
    """Return the finite verb at `at`, or just behind the adverbs there."""
    noun = words[at - 1]
    while at + 1 < len(words) and is_adverb(words[at]):
        at += 1
    word = words[at]
    if is_finite(word):
        # In "the price increases changed", an everyday verb is a noun.
        following = "".join(words[at + 1 : at + 2])
        is_noun = word in BY_THIRD_PERSON and (following in BY_PAST or following == ",")
        return None if is_noun else word
    plural = noun.islower() and noun.endswith("s") and not noun.endswith(("ss", "us", "is", "'s"))
    return word if is_long and _is_listed_verb(words, at, plural=plural) else None


def is_main_verb(words: list[str]) -> bool:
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
