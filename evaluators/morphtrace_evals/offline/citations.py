"""Citation marks in an answer, and the phrases that it must hold."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

_BRACKETED = re.compile(r"[\[［【〔]([^\[\]［］【】〔〕\n]{1,200})[\]］】〕]")
_NUMBERED = re.compile(r"\^?c ?(\d{1,4})(?: ?[-–~] ?c?(\d{1,4}))?", re.IGNORECASE | re.ASCII)
_SEPARATOR = re.compile(r"[,;、]| and | (?=[Cc]\d)")
_LONGEST_RANGE = 50
_DASHES = re.compile(r"[-‐‑‒–—―−~〜]+")
_INVISIBLE = re.compile("[\u200b-\u200d\u2060\ufeff*]")  # with Markdown's emphasis
_HAN_NUMERALS = "零一二两三四五六七八九十百千万"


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
    text = _plain(text)
    # Positions in the text without its spaces lead back to the text, where the edges are judged.
    packed = "".join(text.split())
    at = packed.find(wanted)
    places = [n for n, char in enumerate(text) if not char.isspace()] if at >= 0 else []
    while at >= 0:
        start, end = places[at], places[at + len(wanted) - 1] + 1
        if not (
            _runs_on(wanted[0], text[max(start - 2, 0) : start][::-1])
            or _runs_on(wanted[-1], text[end : end + 2])
            or _joins_numbers(text[start:end], _plain(phrase))
        ):
            return True
        at = packed.find(wanted, at + 1)
    return False


def _plain(text: str) -> str:
    return _DASHES.sub("-", _INVISIBLE.sub("", unicodedata.normalize("NFKC", text).casefold()))


def _runs_on(edge: str, beyond: str) -> bool:
    """Tell whether the number or word at a phrase's edge goes on outside it."""
    if edge.isdigit():
        return re.match(r"[.,]?\d", beyond) is not None
    if edge in _HAN_NUMERALS:
        return beyond != "" and beyond[0] in _HAN_NUMERALS
    return edge.isascii() and edge.isalpha() and re.match("[a-z]", beyond) is not None


def _joins_numbers(found: str, phrase: str) -> bool:
    """The steps "1 7" are not the number 17."""
    return re.findall(r"\d+", found) != re.findall(r"\d+", phrase)
