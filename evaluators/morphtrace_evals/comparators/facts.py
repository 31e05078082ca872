"""Differences that embeddings overlook: a figure, a name, a negation, an opposite."""

import re
from itertools import product

from morphtrace_evals.comparators.contrasts import contrast, implies_negation
from morphtrace_evals.comparators.courtesies import without_courtesies
from morphtrace_evals.comparators.figures import figures_differ
from morphtrace_evals.text.language import language_of
from morphtrace_evals.text.negation import negations_in
from morphtrace_evals.text.sentences import split_sentences

# Two clauses with this share of their words in common speak of the same thing.
_SAME_SUBJECT = 0.4
# Past this many sentences, a "not" somewhere says nothing about the whole.
_SHORT_ANSWER = 2
_NEAREST_CLAUSES = 20
_LONGEST_ROLE = 5  # words, or Chinese characters

_CLAUSE_END = re.compile(r"[,;.!?]\s|[，；。！？\n]|\b(?:but|though|although|however)\b")
_WORD = re.compile(r"[一-鿿]|[^\W一-鿿]+")
_TOKEN = re.compile(rf"{_WORD.pattern}|[,，、/;；.。]")
_LIST_MARKS = frozenset(["and", "or", "is", *",，、/;；.。和或与及是"])
_NAME = re.compile(
    r"[\w.+-]{1,64}@[\w.-]*\w|https?://[!-~]*[\w/]|\b(?=[A-Z-]{1,8}\d)[A-Z\d-]+"
    r"|(?<=[a-z,] )(?!I\b)[A-Z][A-Za-z]*|(?<=[一-鿿])[A-Za-z]+|(?<=[“「])[^“”「」]{1,20}(?=[”」])",
    re.ASCII,
)


def gist(a: str, b: str) -> tuple[str, str]:
    """Drop courtesies, and the sentences that both have, which would drown what changed."""
    a, b = without_courtesies(a), without_courtesies(b)
    first, second = ([part.strip() for part in split_sentences(text)] for text in (a, b))
    shared = set(first) & set(second)
    own_a, own_b = ("\n".join(s for s in side if s not in shared) for side in (first, second))
    return (own_a, own_b) if own_a and own_b else (a, b)


def overlap(a: str, b: str) -> float:
    """Return the share of their words that two texts have in common."""
    return _shared_share(_words(a), _words(b))


def facts_differ(a: str, b: str) -> bool:
    if figures_differ(a, b) or _names_differ(a, b) or _roles_are_swapped(a, b):
        return True
    is_short = max(len(split_sentences(a)), len(split_sentences(b))) <= _SHORT_ANSWER
    if is_short and _contradict(a, b):
        return True
    return any(_contradict(*pair) for pair in _matching_clauses(a, b))


def negation_differs(a: str, b: str) -> bool:
    return _is_negated(a) != _is_negated(b)


def _contradict(a: str, b: str) -> bool:
    words = contrast(a, b)
    if words.exclusive:
        return True
    if not negation_differs(a, b):
        return words.opposed
    # "Not open" agrees with "closed", and "did not go through" with "failed".
    plain, negated = (b, a) if _is_negated(a) else (a, b)
    return not (words.opposed or implies_negation(plain, negated))


def _is_negated(text: str) -> bool:
    return bool(negations_in(text)) or "non-" in text.lower()


def _names_differ(a: str, b: str) -> bool:
    """Tell whether each text has a name, code or address that the other lacks."""
    return all(
        any(name.lower() not in other for name in _names(own))
        for own, other in ((a, b.lower()), (b, a.lower()))
    )


def _names(text: str) -> set[str]:
    names = set(_NAME.findall(text))
    if language_of(text) == "zh":
        # Chinese has no capitals, so place names come from the dictionary.
        from morphtrace_evals.metamorphic.operators.chinese.lexicon import words_of

        names |= {word.text[:2] for word in words_of(text) if word.tag == "ns" and word.text[1:]}
    return names


def _roles_are_swapped(a: str, b: str) -> bool:
    """Find "from savings to checking" against "from checking to savings"."""
    first, second = _TOKEN.findall(a.lower()), _TOKEN.findall(b.lower())
    if len(first) != len(second):
        return False
    changed = [at for at, pair in enumerate(zip(first, second, strict=True)) if pair[0] != pair[1]]
    if not changed:
        return False
    first, second = (side[changed[0] : changed[-1] + 1] for side in (first, second))
    for left, right in product(range(1, _LONGEST_ROLE + 1), repeat=2):
        between = first[left:-right]
        if between and second == first[-right:] + between + first[:left]:
            return _LIST_MARKS.isdisjoint(between)
    return False


def _matching_clauses(a: str, b: str) -> list[tuple[str, str]]:
    first, second = (
        [(clause, _words(clause)) for clause in _CLAUSE_END.split(text)] for text in (a, b)
    )
    pairs = []
    for index, (clause, words) in enumerate(first):
        middle = index * len(second) // len(first)
        nearby = second[max(0, middle - _NEAREST_CLAUSES) : middle + _NEAREST_CLAUSES]
        share, match = max((_shared_share(words, theirs), text) for text, theirs in nearby)
        if share >= _SAME_SUBJECT:
            pairs.append((clause, match))
    return pairs


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _shared_share(a: set[str], b: set[str]) -> float:
    return len(a & b) / (len(a | b) or 1)
