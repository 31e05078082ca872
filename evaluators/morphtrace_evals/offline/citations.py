"""Citation marks in an answer, and the phrases that it must hold."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

_BRACKETED = re.compile(r"[\[［【〔]([^\[\]［］【】〔〕\n]{1,200})[\]］】〕]")
_NUMBERED = re.compile(r"\^?c ?(\d{1,4})(?: ?[-–~] ?c?(\d{1,4}))?", re.IGNORECASE | re.ASCII)
_SEPARATOR = re.compile(r"[,;、]| and | (?=[Cc]\d)")
_LONGEST_RANGE = 50
_DASHES = re.compile(r"[-‐‑‒–—―−~〜]+")
_INVISIBLE = re.compile("[\u200b-\u200d\u2060\ufeff*]")  # with Markdown's emphasis
_HAN_NUMERAL = "[零一二两三四五六七八九十百千万]"
# A NUL marks the phrase's edge. A comma joins only thousands, and a word may be inflected.
_RUNS_IN = re.compile(rf"\d\.?\0\d|\d,\0\d{{3}}(?!\d)|[a-z]\0[a-z]|{_HAN_NUMERAL}\0{_HAN_NUMERAL}")
_RUNS_ON = re.compile(
    rf"\d\0(?:\.?\d|,\d{{3}}(?!\d))|{_HAN_NUMERAL}\0{_HAN_NUMERAL}"
    r"|[a-z]\0(?!(?:e?[sd]|ing)(?![a-z]))[a-z]"
)


@dataclass(frozen=True, slots=True)
class Citation:
    mark: str
    chunk_id: str | None  # None: it points at nothing in the context


def citations(answer: str, context: Sequence[str]) -> list[Citation]:
    """Read `[C2]` as the context's second chunk, unless the chunks' own ids have that form.

    A chunk's id in brackets is a citation too.

    >>> [each.chunk_id for each in citations("Free 【C2】, in 7 days [a, C3]", ["a", "b"])]
    ['b', 'a', None]
    """
    by_mark = {id.upper(): id for id in context if _NUMBERED.fullmatch(id)}
    by_mark = by_mark or {f"C{rank}": id for rank, id in enumerate(context, 1)}
    return [
        citation
        for bracket in _BRACKETED.finditer(answer)
        for citation in _cited(bracket[1], context, by_mark)
    ]


def without_citations(answer: str, context: Sequence[str]) -> str:
    return _BRACKETED.sub(lambda found: " " if citations(found[0], context) else found[0], answer)


def _cited(inside: str, context: Sequence[str], by_mark: dict[str, str]) -> list[Citation]:
    if inside in context:
        return [Citation(inside, inside)]
    found = []
    for part in map(str.strip, _SEPARATOR.split(unicodedata.normalize("NFKC", inside))):
        if part in context:
            found.append(Citation(part, part))
        elif numbered := _NUMBERED.fullmatch(part):
            first, last = sorted((int(numbered[1]), int(numbered[2] or numbered[1])))
            marks = (f"C{n}" for n in range(first, min(last, first + _LONGEST_RANGE) + 1))
            found += [Citation(mark, by_mark.get(mark)) for mark in marks]
    return found


def mentions(text: str, phrase: str) -> bool:
    """Find a phrase whatever its spacing, width, letter case and dashes, but only whole.

    >>> mentions("７ 天内", "7天"), mentions("17天内", "7天"), mentions("1.7天", "7天")
    (True, False, False)
    """
    wanted = "".join(_plain(phrase).split())
    if not wanted:
        return False
    words = _plain(text).split()
    text, packed = " ".join(words), "".join(words)
    at = packed.find(wanted)
    word_ends = list(accumulate(map(len, words)))
    while at >= 0:
        # The edges are judged in the text with its spaces, where each earlier word adds one.
        last = at + len(wanted) - 1
        start, end = at + bisect(word_ends, at), last + bisect(word_ends, last) + 1
        before, after = text[max(start - 2, 0) : start], text[end : end + 5]
        if _stands_alone(before, wanted, after) and _has_same_numbers(text[start:end], phrase):
            return True
        at = packed.find(wanted, at + 1)
    return False


def _plain(text: str) -> str:
    return _DASHES.sub("-", _INVISIBLE.sub("", unicodedata.normalize("NFKC", text).casefold()))


def _stands_alone(before: str, phrase: str, after: str) -> bool:
    """Tell whether the numbers and words at a phrase's two edges end there."""
    runs_in = _RUNS_IN.search(f"{before}\0{phrase[:4]}")
    return not (runs_in or _RUNS_ON.match(f"{phrase[-1]}\0{after}"))


def _has_same_numbers(found: str, phrase: str) -> bool:
    """The steps "1 7" are not the number 17."""
    return re.findall(r"\d+", found) == re.findall(r"\d+", _plain(phrase))
