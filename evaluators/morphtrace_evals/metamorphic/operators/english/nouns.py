"""Names and short noun phrases."""

from morphtrace_evals.metamorphic.operators.english.lexicon import (
    AUXILIARIES,
    DETERMINERS,
    FUNCTION_WORDS,
    PREPOSITIONS,
)
from morphtrace_evals.text.words import word_set

NAME = r"(?:the )?[A-ZÀ-Þ][\w.-]*(?: (?:of |de )?[A-ZÀ-Þ][\w.-]*){0,6}"


def is_noun_phrase(part: str) -> bool:
    """Accept a name, or a determiner and a few plain words."""
    words = part.split(" ")
    if words[0].lower() in DETERMINERS:
        words = words[1:]
        if 0 < len(words) <= 4 and all(_is_plain(word) for word in words):
            return True
    inner = [word for word in words[1:-1] if word not in ("and", "of", "de", "van", "von")]
    return bool(words) and all(is_name(word) for word in (words[0], *inner, words[-1]))


def is_name(word: str) -> bool:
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
    is_named = head.rpartition(" ")[2][:1].isupper() and not head.lower().startswith("the ")
    has_plural_ending = head.endswith("s") and not head.endswith(("ss", "us", "is", "news"))
    return (
        " and " in head
        or head.endswith(("people", "children"))
        or (has_plural_ending and not is_named)
    )
