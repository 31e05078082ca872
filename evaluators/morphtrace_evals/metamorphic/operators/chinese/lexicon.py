"""Chinese words and their classes, from jieba's dictionary."""

import warnings
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from morphtrace_evals.text.language import is_han

NAME_TAGS = ("nr", "ns", "nt", "nz")
_LONGEST_TEXT = 5000


class Word(NamedTuple):
    text: str
    tag: str  # n noun, v verb, r pronoun, p preposition, d adverb, t time…; x if unknown
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Dictionary(NamedTuple):
    tokenizer: Any
    counts: dict[str, int]  # a prefix that is no word itself counts 0
    tags: dict[str, str]


@cache
def dictionary() -> Dictionary:
    """Fill a private tokenizer: the shared one logs, and trusts a cache file in /tmp."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import jieba

        tokenizer = jieba.Tokenizer()
        with tokenizer.get_dict_file() as file:
            columns = file.read().decode().split()
    words = columns[::3]
    counts = {word[:end]: 0 for word in words if len(word) > 2 for end in range(2, len(word))}
    counts.update((word[0], 0) for word in words)
    counts.update(zip(words, map(int, columns[1::3]), strict=True))
    tokenizer.FREQ, tokenizer.total, tokenizer.initialized = counts, sum(counts.values()), True
    shared = {tag: tag for tag in set(columns[2::3])}
    return Dictionary(
        tokenizer, counts, dict(zip(words, map(shared.__getitem__, columns[2::3]), strict=True))
    )


@lru_cache(maxsize=64)
def words_of(text: str) -> tuple[Word, ...]:
    tokenizer, _, tags = dictionary()
    words = []
    start = 0
    for word in tokenizer.cut(text[:_LONGEST_TEXT], HMM=False):
        words.append(Word(word, tags.get(word, "x"), start))
        start += len(word)
    return tuple(words)


def word_gaps(text: str) -> list[int]:
    """Return the offsets between two known words. Single characters may be parts of a name."""
    words = words_of(text)
    return [
        right.start
        for left, right in pairwise(words)
        if all(len(word.text) > 1 and is_han(word.text[0]) for word in (left, right))
        and not (left.tag.startswith(NAME_TAGS) and right.tag.startswith(NAME_TAGS))
    ]
