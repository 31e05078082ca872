"""Give a moved part the capital and the comma that its new place needs."""

import re
from collections.abc import Iterable, Iterator

from morphtrace_evals.metamorphic.operators.english.clauses import OPENS_SUBJECT
from morphtrace_evals.metamorphic.operators.english.dictionary import lemmas_of
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    AUXILIARIES,
    BY_PAST,
    FUNCTION_WORDS,
    SUBORDINATORS,
    is_common,
)
from morphtrace_evals.metamorphic.operators.english.verbs import is_predicate
from morphtrace_evals.metamorphic.operators.rewrites import Rule, rewrites
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.protected import COUNTING

_OPENER = re.compile(
    r"(?:However|Also|For example|For instance|In fact|In addition|Moreover|Furthermore|Thus|Indeed"
    r"|Similarly|Nevertheless|Therefore|Hi|Hello|Hey|Sorry) ?, (?=\S)|(?:But|Yet|And|However"
    r"|Thus) (?=[a-z])(?!for )"
)


def lowered(part: str) -> str:
    """Take off the capital that only marked the start of the sentence."""
    first, _, rest = part.partition(" ")
    stem = re.split("['’,]", first.lower())[0]
    is_ordinary = (
        stem in FUNCTION_WORDS
        or stem in AUXILIARIES
        or stem in OPENS_SUBJECT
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
