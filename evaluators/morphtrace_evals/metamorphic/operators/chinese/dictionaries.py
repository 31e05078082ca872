"""Look words up in jieba's dictionary file, and readings in pypinyin's.

Loading either library whole takes most of a second and over 100 MiB, more than all the rest of a
2,000-call run. A run needs a few thousand entries, so the files are searched where they lie.
"""

import unicodedata
from functools import cache, lru_cache
from math import inf, log
from typing import NamedTuple

import orjson
from stringzilla import Str

from morphtrace_evals.metamorphic.operators.packaged import SortedLines, package_file
from morphtrace_evals.text.language import is_han

TOTAL_COUNT = 60_000_000  # of all the words in jieba's dictionary


class Entry(NamedTuple):
    uses: int
    tag: str
    likelihood: float  # a logarithm


_ONLY_A_START = Entry(0, "x", -inf)


@cache
def _by_first_character() -> SortedLines:
    lines = package_file("jieba", "dict.txt")
    # A few words with Latin letters come first; from 一 on, the file is sorted.
    return SortedLines(lines, key_of=lambda line: line[:3], first=lines.index("\n一 ".encode()))


@cache
def _lines_starting(char: str) -> Str:
    """Return the lines "word count tag" for one first character, each after a line break."""
    table, key = _by_first_character(), char.encode(errors="replace")
    lines, near = table.lines, table.around(key)
    start = lines.find(b"\n" + key, *near)
    end = lines.index(b"\n", lines.rindex(b"\n" + key, *near) + 1) + 1 if start >= 0 else start
    return Str(lines)[start:end]


@lru_cache(maxsize=1 << 17)
def entry_of(word: str) -> Entry | None:
    """Return None if no word starts so, and 0 uses if only longer ones do."""
    if not is_han(word[-1]):
        return None
    lines, key = _lines_starting(word[0]), f"\n{word}".encode(errors="replace")
    if (start := lines.find(key)) < 0:
        return None
    if (start := lines.find(key + b" ", start)) < 0:
        return _ONLY_A_START
    _, uses, tag = str(lines[start : lines.find(b"\n", start + 1)]).split()
    return Entry(int(uses), tag, log(int(uses) / TOTAL_COUNT))


def uses_of(word: str) -> int:
    entry = entry_of(word)
    return entry.uses if entry else 0


@cache
def _readings() -> dict[str, str]:
    readings: dict[str, str] = orjson.loads(package_file("pypinyin", "pinyin_dict.json"))
    return readings


def syllable_of(char: str) -> str:
    """Return the character's usual reading as it is typed: no tone, and v for ü."""
    return _typed(_readings().get(str(ord(char)), "").partition(",")[0])


@cache
def _typed(reading: str) -> str:
    letters = unicodedata.normalize("NFD", reading).replace("u\u0308", "v")
    return letters.encode("ascii", "ignore").decode()
