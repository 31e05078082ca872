"""The wrong character from a pinyin keyboard."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from random import Random

from pypinyin import lazy_pinyin

from morphtrace_evals.metamorphic.operators.chinese.lexicon import (
    NAME_TAGS,
    Word,
    dictionary,
    words_of,
)
from morphtrace_evals.metamorphic.operators.slips import with_slips
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.language import is_han
from morphtrace_evals.text.protected import protected_spans

_COMMON_CHARACTERS = 2500
_OFFERED = 3  # a keyboard offers the commonest characters first
_RAREST_WORD = 30  # a reader could not restore a rarer word, and it may well be a name
_FUZZY_STARTS = (("zh", "z"), ("ch", "c"), ("sh", "s"), ("n", "l"))
_FUZZY_ENDS = (("ang", "an"), ("eng", "en"), ("ing", "in"))
_NEIGHBOUR_KEYS = ("ui", "io", "sd", "df", "gh", "hj", "jk", "kl", "zx", "xc", "bn", "nm", "ty")
# As a slip these would add a person, a question, a direction or an insult.
_MEANINGFUL = frozenset(
    "我你他她它吗呢吧啥谁哪的了是在和或没买卖上下前后死杀妈爸性逼屎操毒负反免禁停"
)
_SPELLING_MATTERS = re.compile(
    r"(?:叫做?|名为|名字是|姓|密码是)[^，。？！]{1,4}|[^，。？！]{1,4}(?:怎么[写读拼]|是什么意思)"
)


def typo(text: Text, rng: Random) -> str | None:
    """Type a slightly wrong syllable (zh for z, in for ing, the next key) and take what comes."""
    return _misspell(text, _slipped, rng)


def homophone(text: Text, rng: Random) -> str | None:
    """Type the right syllable and take the wrong character."""
    return _misspell(text, _same, rng)


def _misspell(text: Text, sounds: Callable[[str], tuple[str, ...]], rng: Random) -> str | None:
    counts = dictionary().counts

    def slips_of(word: Word) -> list[Replacement]:
        slips = []
        for place, char in _wrong_characters(word.text, sounds):
            at = word.start + place
            # The wrong character must not make a word with a neighbour, or it reads as meant.
            pairs = (text[max(0, at - 1) : at] + char, char + text[at + 1 : at + 2])
            if not any(len(pair) == 2 and counts.get(pair) for pair in pairs):
                slips.append((at, at + 1, char))
        return slips

    exact = [range(*found.span()) for found in _SPELLING_MATTERS.finditer(text, 0, 5000)]
    words = [
        word
        for word in words_of(text)
        if len(word.text) > 1
        and counts.get(word.text, 0) >= _RAREST_WORD
        and is_han(word.text[0])
        and not word.tag.startswith((*NAME_TAGS, "m"))
        and text.is_free(word.start, word.end)
        and not any(word.start in span for span in exact)
    ]
    content = [word for word in words if word.tag[0] in "nva"]
    return with_slips(text, content, slips_of, rng) or with_slips(text, words, slips_of, rng)


@lru_cache(maxsize=8192)
def _wrong_characters(word: str, sounds: Callable[[str], tuple[str, ...]]) -> list[tuple[int, str]]:
    counts = dictionary().counts
    return [
        (place, char)
        for place, syllable in enumerate(lazy_pinyin(word, errors=list))
        for sound in sounds(syllable)
        for char in [each for each in _keyboard().get(sound, ()) if each != word[place]][:_OFFERED]
        if not counts.get(word[:place] + char + word[place + 1 :])
    ]


def _same(syllable: str) -> tuple[str, ...]:
    return (syllable,)


def _slipped(syllable: str) -> tuple[str, ...]:
    """Prefer the sounds that many speakers merge; fall back on a neighbouring key."""
    fuzzy = tuple(sound for sound in _fuzzy(syllable) if sound in _keyboard())
    return fuzzy or tuple(
        syllable.replace(key, other, 1)
        for pair in _NEIGHBOUR_KEYS
        for key, other in (pair, pair[::-1])
        if key in syllable
    )


def _fuzzy(syllable: str) -> Iterator[str]:
    for long, short in _FUZZY_STARTS:
        if syllable.startswith(long):
            yield short + syllable.removeprefix(long)
        elif syllable.startswith(short):
            yield long + syllable.removeprefix(short)
    for long, short in _FUZZY_ENDS:
        if syllable.endswith(long):
            yield syllable.removesuffix(long) + short
        elif syllable.endswith(short):
            yield syllable.removesuffix(short) + long


@cache
def _keyboard() -> dict[str, list[str]]:
    """The common characters for each syllable, commonest first."""
    uses: Counter[str] = Counter()
    for word, count in dictionary().counts.items():
        if count > 200:
            for char in word:
                uses[char] += count
    offered = defaultdict(list)
    for char, _ in uses.most_common(_COMMON_CHARACTERS):
        if is_han(char) and char not in _MEANINGFUL and not protected_spans(char):
            offered[lazy_pinyin(char)[0]].append(char)
    return dict(offered)
