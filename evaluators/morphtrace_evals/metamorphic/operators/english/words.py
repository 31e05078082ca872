"""What the words of a part tell, whatever their order."""

import re
from functools import lru_cache

from morphtrace_evals.metamorphic.operators.english.lexicon import (
    QUANTIFIERS,
)
from morphtrace_evals.text.protected import NEGATING
from morphtrace_evals.text.words import word_set

_WORD = re.compile(r"[\w'’-]+")
_YEAR = re.compile(r"\b(?:1\d|20)\d\ds?\b")
EMBEDDING = word_set("""
    that whether say says said think thinks thought believe believes believed know knows knew
    tell told ask asked wonder wondering see check sure claim claimed argue argued argues stated
    suggest suggested suggests remind remember notify verify confirm decide explain understand
    idea mind care happens happen means mean meant seems like hear heard guess suppose""")


@lru_cache(maxsize=256)
def words_of(part: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(part.lower().replace("’", "'")))


def stems_of(part: str) -> set[str]:
    """The words, with "it's" counted as "it"."""
    return {word.partition("'")[0] for word in words_of(part)}


def embeds(part: str) -> bool:
    return not EMBEDDING.isdisjoint(words_of(part))


def is_negated(part: str) -> bool:
    return any(w in NEGATING or w == "only" or w.endswith("n't") for w in words_of(part))


def is_scoped(part: str) -> bool:
    """Tell whether a negation or a quantifier reaches over whatever follows it."""
    return is_negated(part) or not QUANTIFIERS.isdisjoint(words_of(part))


def has_year(part: str) -> bool:
    return _YEAR.search(part) is not None
