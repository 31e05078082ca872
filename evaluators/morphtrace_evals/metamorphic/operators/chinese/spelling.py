"""The wrong character from a pinyin keyboard."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from random import Random

from morphtrace_evals.metamorphic.operators.chinese.dictionaries import syllable_of, uses_of
from morphtrace_evals.metamorphic.operators.chinese.lexicon import (
    HAN_RUN,
    LONGEST_TEXT,
    NAME_TAGS,
    cut,
)
from morphtrace_evals.metamorphic.operators.slips import with_slips
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.protected import protected_spans

Sounds = Callable[[str], tuple[str, ...]]

_STRETCH = 12  # characters
_OFFERED = 3  # a keyboard offers the commonest characters first
_RAREST_CHARACTER = 200  # uses as a word of its own
# Which of their readings is meant depends on the word.
_TWO_READINGS = frozenset("行长还重乐调地得便觉传朝藏差弹都降角露率模省似系校血着曾参称恶的了")
# Only this character tells 最高 from 最低, or 转入 from 转出: a reader could not restore it.
_ONE_OF_A_PAIR = frozenset(
    "高低大小多少开关增减加前后上下左右买卖进出入早晚男女内外升降新旧存取借收"
)
_LEAST_CONTEXT = 7  # characters; with fewer, a reader cannot tell which word was meant
_FUZZY_STARTS = (("zh", "z"), ("ch", "c"), ("sh", "s"), ("n", "l"))
_FUZZY_ENDS = (("ang", "an"), ("eng", "en"), ("ing", "in"))
_NEIGHBOUR_KEYS = ("ui", "io", "sd", "df", "gh", "hj", "jk", "kl", "zx", "xc", "bn", "nm", "ty")
# As a slip these would add a person, a question, a direction or an insult.
_MEANINGFUL = frozenset(
    "我你他她它吗呢吧啥谁哪的了是在和或没买卖上下前后死杀妈爸性逼屎操毒负反免禁停"
)
_SPARED_TAGS = (*NAME_TAGS, "m")
_NAME_DOT = re.compile("[·•‧]")
_SPELLING_MATTERS = re.compile(
    r"(?:叫做?|名为|名字是|姓|密码是)[^，。？！]{1,4}|[^，。？！]{1,4}(?:怎么[写读拼]|是什么意思)"
)


def typo(text: Text, rng: Random) -> str | None:
    """Type a slightly wrong syllable (zh for z, in for ing, the next key) and take what comes."""
    if len(text) < _LEAST_CONTEXT:
        return None
    return _misspell(text, _merged, rng) or _misspell(text, _next_key, rng)


def homophone(text: Text, rng: Random) -> str | None:
    """Type the right syllable and take the wrong character."""
    return _misspell(text, _same, rng)


def _misspell(text: Text, sounds: Sounds, rng: Random) -> str | None:
    """Cutting words is slow, so a stretch is drawn first, and only its run of characters is cut."""
    stretches = [
        (run, range(at, at + _STRETCH))
        for run in HAN_RUN.finditer(text, 0, LONGEST_TEXT)
        for at in range(run.start(), run.end() - 1, _STRETCH)
    ]
    exact = [range(*found.span()) for found in _SPELLING_MATTERS.finditer(text, 0, LONGEST_TEXT)]

    def slips_in(stretch: tuple[re.Match[str], range], tags: tuple[str, ...]) -> list[Replacement]:
        run, span = stretch
        words = [
            (word, start)
            for word, tag, at in cut(run[0])
            if (start := run.start() + at) in span
            and len(word) > 1
            and tag.startswith(tags)
            and not tag.startswith(_SPARED_TAGS)
            and not any(start in each for each in exact)
        ]
        rng.shuffle(words)
        return next(filter(None, (_slips_of(text, *word, sounds) for word in words)), [])

    content, any_word = (partial(slips_in, tags=tags) for tags in (("n", "v", "a"), ("",)))
    return with_slips(text, stretches, content, rng) or with_slips(text, stretches, any_word, rng)


def _slips_of(text: Text, word: str, start: int, sounds: Sounds) -> list[Replacement]:
    end = start + len(word)
    if not text.is_free(start, end) or _NAME_DOT.search(text, max(0, start - 2), end + 2):
        return []
    slips = []
    for place, char in _wrong_characters(word, sounds):
        at = start + place
        # The wrong character must not make a word with a neighbour, or it reads as meant.
        joins_left = at and uses_of(text[at - 1] + char)
        if not (joins_left or (at + 1 < len(text) and uses_of(char + text[at + 1]))):
            slips.append((at, at + 1, char))
    return slips


@lru_cache(maxsize=8192)
def _wrong_characters(word: str, sounds: Sounds) -> list[tuple[int, str]]:
    return [
        (place, char)
        for place, meant in enumerate(word)
        if meant not in _TWO_READINGS and meant not in _ONE_OF_A_PAIR
        for sound in sounds(syllable_of(meant))
        for char in [each for each in _offered(sound) if each != meant][:_OFFERED]
        if not uses_of(word[:place] + char + word[place + 1 :])
    ]


def _same(syllable: str) -> tuple[str, ...]:
    return (syllable,)


def _merged(syllable: str) -> tuple[str, ...]:
    return tuple(_fuzzy(syllable))


def _next_key(syllable: str) -> tuple[str, ...]:
    return tuple(
        syllable.replace(key, other, 1)
        for pair in _NEIGHBOUR_KEYS
        for key, other in ((pair[0], pair[1]), (pair[1], pair[0]))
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
def _offered(syllable: str) -> list[str]:
    """The everyday characters for a syllable that mean little alone, commonest first."""
    return [
        char
        for char in sorted(_keyboard().get(syllable, ()), key=uses_of, reverse=True)
        if uses_of(char) >= _RAREST_CHARACTER
        and char not in _MEANINGFUL
        and char not in _TWO_READINGS
        and not protected_spans(char)
    ]


@cache
def _keyboard() -> dict[str, list[str]]:
    """Group by syllable the 3,755 everyday characters, which are level 1 of GB 2312."""
    codes = bytes(b for row in range(0xB0, 0xD8) for at in range(0xA1, 0xFF) for b in (row, at))
    by_syllable = defaultdict(list)
    for char in codes[: 2 * 3755].decode("gb2312"):
        by_syllable[syllable_of(char)].append(char)
    return dict(by_syllable)
