"""Cut Chinese text into words."""

import re
from functools import lru_cache
from itertools import pairwise
from math import log
from typing import NamedTuple

from morphtrace_evals.metamorphic.operators.chinese.dictionaries import TOTAL_COUNT, entry_of
from morphtrace_evals.text.language import is_han

NAME_TAGS = ("nr", "ns", "nt", "nz")
_LONGEST_TEXT = 5000
_RUN = re.compile(r"[\u4e00-\u9fff]+|[A-Za-z0-9]+|.", re.DOTALL)
_WORD_COST = log(TOTAL_COUNT)


class Word(NamedTuple):
    text: str
    tag: str  # n noun, v verb, r pronoun, p preposition, d adverb, t time…; x if unknown
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@lru_cache(maxsize=256)
def words_of(text: str) -> tuple[Word, ...]:
    words = []
    start = 0
    for run in _RUN.findall(text, 0, _LONGEST_TEXT):
        for word, tag in _likeliest_words(run) if is_han(run[0]) else ((run, "x"),):
            words.append(Word(word, tag, start))
            start += len(word)
    return tuple(words)


@lru_cache(maxsize=256)
def _likeliest_words(run: str) -> list[tuple[str, str]]:
    """Choose the cut whose words have the greatest product of frequencies."""
    size = len(run)
    best = [(0.0, 0, "")] * (size + 1)  # by offset: score from here, first word's end and tag
    for start in reversed(range(size)):
        end = start + 1
        choice = (best[end][0] - _WORD_COST, end, "x")
        while end <= size and (entry := entry_of(run[start:end])):
            uses, tag = entry
            if uses and (score := best[end][0] + log(uses) - _WORD_COST) >= choice[0]:
                choice = (score, end, tag)
            end += 1
        best[start] = choice
    words = []
    start = 0
    while start < size:
        _, end, tag = best[start]
        words.append((run[start:end], tag))
        start = end
    return words


def word_gaps(text: str) -> list[int]:
    """Return the offsets between two known words. Single characters may be parts of a name."""
    words = words_of(text)
    return [
        right.start
        for left, right in pairwise(words)
        if all(len(word.text) > 1 and is_han(word.text[0]) for word in (left, right))
        and not (left.tag.startswith(NAME_TAGS) and right.tag.startswith(NAME_TAGS))
    ]
