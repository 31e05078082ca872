"""Cut Chinese text into words."""

import re
from functools import lru_cache
from itertools import pairwise, starmap
from math import log
from random import Random
from typing import NamedTuple

from morphtrace_evals.metamorphic.operators.chinese.dictionaries import TOTAL_COUNT, entry_of

NAME_TAGS = ("nr", "ns", "nt", "nz")
LONGEST_TEXT = 5000
HAN_RUN = re.compile(r"[\u4e00-\u9fff]{1,200}")  # a bound, as a run may be cut once for each slip
_RUN = re.compile(rf"({HAN_RUN.pattern})|([A-Za-z0-9]+|.)", re.DOTALL)
_UNKNOWN = log(1 / TOTAL_COUNT)


class Word(NamedTuple):
    text: str
    tag: str  # n noun, v verb, r pronoun, p preposition, d adverb, t time…; x if unknown
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@lru_cache(maxsize=16)
def words_of(text: str) -> list[Word]:
    return list(starmap(Word, cut(text)))


def cut(text: str) -> list[tuple[str, str, int]]:
    """Return each word with its tag and its offset."""
    words = []
    start = 0
    for han, other in _RUN.findall(text, 0, LONGEST_TEXT):
        for word, tag in _likeliest_words(han) if han else ((other, "x"),):
            words.append((word, tag, start))
            start += len(word)
    return words


@lru_cache(maxsize=256)
def _likeliest_words(run: str) -> list[tuple[str, str]]:
    """Choose the cut whose words have the greatest product of frequencies."""
    size = len(run)
    # By offset: the best score from here on, and the end and the tag of its first word.
    scores, ends, tags = [0.0] * (size + 1), list(range(1, size + 1)), ["x"] * size
    for start in range(size - 1, -1, -1):
        end = start + 1
        best = scores[end] + _UNKNOWN
        while end <= size and (entry := entry_of(run[start:end])):
            if (score := scores[end] + entry.likelihood) >= best:
                best, ends[start], tags[start] = score, end, entry.tag
            end += 1
        scores[start] = best
    words = []
    start = 0
    while start < size:
        words.append((run[start : ends[start]], tags[start]))
        start = ends[start]
    return words


def are_whole_words(text: str, start: int, end: int) -> bool:
    """Tell whether `text[start:end]` splits no word. Only the runs that it touches are cut."""
    for run in HAN_RUN.finditer(text, 0, LONGEST_TEXT):
        inside = {at - run.start() for at in (start, end) if run.start() < at < run.end()}
        if inside and not inside <= {at for _, _, at in cut(run[0])}:
            return False
    return end <= LONGEST_TEXT


def word_gaps(text: str, rng: Random) -> list[int]:
    """Return the offsets between two known words, in one run of characters that has any."""
    runs = list(HAN_RUN.finditer(text, 0, LONGEST_TEXT))
    rng.shuffle(runs)
    for run in runs:
        # Single characters may be parts of a name.
        if gaps := [
            run.start() + right.start
            for left, right in pairwise(words_of(run[0]))
            if min(len(left.text), len(right.text)) > 1
            and not (left.tag.startswith(NAME_TAGS) and right.tag.startswith(NAME_TAGS))
        ]:
            return gaps
    return []
