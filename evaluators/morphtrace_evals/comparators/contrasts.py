"""Find words that exclude each other: Monday or Thursday, approved or rejected."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

Sides = dict[int, set[int]]  # for each line of contrasts.txt, the sides that a text mentions
# "2 weeks" is a figure, and may well equal the other text's days.
_COUNTED_TIME = re.compile(r"\d ?(?:minute|hour|day|week|month|year)s?|\d ?个?(?:分钟|小时)")


@dataclass(frozen=True, slots=True)
class Contrast:
    opposed: bool  # one says "open" where the other says "closed": a negation undoes that
    exclusive: bool  # one says "Monday" where the other says "Thursday"


@dataclass(frozen=True, slots=True)
class _Table:
    pattern: re.Pattern[str]
    sides: dict[str, list[tuple[int, int]]]
    negatable: frozenset[int]


def contrast(a: str, b: str) -> Contrast:
    first, second = _sides(a), _sides(b)
    clashes = {
        line
        for line in first.keys() & second.keys()
        if first[line] - second[line] and second[line] - first[line]
    }
    negatable = _table().negatable
    return Contrast(bool(clashes & negatable), bool(clashes - negatable))


def implies_negation(text: str, other: str) -> bool:
    """Tell whether `text` has a word like "failed" or "sold out" that `other` does without."""
    own, others = _sides(text), _sides(other)
    return any(1 in own[line] - others[line] for line in own.keys() & _table().negatable)


def _sides(text: str) -> Sides:
    table = _table()
    sides: Sides = defaultdict(set)
    for word in table.pattern.findall(_COUNTED_TIME.sub("", text.lower())):
        for line, side in table.sides[word]:
            sides[line].add(side)
    return sides


@cache
def _table() -> _Table:
    source = files(__package__).joinpath("contrasts.txt").read_text(encoding="utf-8")
    lines = [line for line in source.splitlines() if not line.startswith("#")]
    sides = defaultdict(list)
    for number, line in enumerate(lines):
        for side, words in enumerate(line.removeprefix("~").split("|")):
            for form in {form for word in words.split() for form in _forms(word)}:
                sides[form].append((number, side))
    longest_first = sorted(sides, key=len, reverse=True)
    english = "|".join(re.escape(form) for form in longest_first if form.isascii())
    chinese = "|".join(form for form in longest_first if not form.isascii())
    negatable = frozenset(number for number, line in enumerate(lines) if line.startswith("~"))
    return _Table(re.compile(rf"(?<![a-z])(?:{english})(?![a-z])|{chinese}"), sides, negatable)


def _forms(word: str) -> list[str]:
    if not (word.isascii() and word.isalpha()):
        return [word.replace("_", " ")]
    stem = word.removesuffix("e")
    return [word, f"{word}s", f"{stem}ed", f"{word}{word[-1]}ed"]
