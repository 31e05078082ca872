"""Read the numbers in a text, however they are written."""

import re
import unicodedata
from decimal import Decimal

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_DIGITS = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: 20 + 10 * place for place, word in enumerate(_TENS.split())},
    **{char: value for value, char in enumerate("零一二三四五六七八九")},
    "〇": 0,
    "两": 2,
}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_FIGURE = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?"
_WORD = "|".join(word for word in (*_DIGITS, *_SCALES) if word.isascii())
_HAN = "".join(char for char in (*_DIGITS, *_SCALES) if not char.isascii())
_IDIOM = (
    r"\b(?:no|this|that|which|the|any|each|new|another) one\b|\bone of\b"
    r"|一(?:下|起|些|直|定|般|样|旦|切|致|律|共|同|经|会儿)|[统唯万进]一|十分(?!钟)|千万(?=[不别要])"
    r"|百分之|零(?:件|钱|售|食)|百(?:度|货|科)"
)
_NUMBER = re.compile(
    rf"(?P<idiom>{_IDIOM})"
    rf"|(?:{_FIGURE})(?: ?(?:[百千万亿]+|(?:hundred|thousand|million|billion)\b))?"
    rf"|(?<![a-z])(?:{_WORD})(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and )(?:{_WORD})\b)*"
    rf"(?![a-z])|[{_HAN}]+"
)
_PART = re.compile(rf"{_FIGURE}|[a-z]+|[{_HAN}]")


def numbers_in(text: str) -> list[Decimal]:
    """Return the numbers in order, without their signs.

    >>> [str(n) for n in numbers_in("1,200.50, twenty-one, 两百零五, 1.5万, no one, 看一下")]
    ['1200.50', '21', '205', '15000.0']
    """
    plain = unicodedata.normalize("NFKC", text.replace("，", "、")).lower()
    return [
        number
        for found in _NUMBER.finditer(plain)
        if not found["idiom"]
        for number in _read([part for part in _PART.findall(found[0]) if part != "and"])
    ]


def _read(parts: list[str]) -> list[Decimal]:
    """Add up the parts of one number. Digits in a row ("three four") are separate numbers."""
    numbers = []
    terms: list[Decimal] = []
    for index, part in enumerate(parts):
        if part in _SCALES:
            scale = _SCALES[part]
            scaled = sum(term for term in terms if term < scale) or Decimal(1)
            terms = [*(term for term in terms if term >= scale), scaled * scale]
            continue
        value = Decimal(_DIGITS[part] if part in _DIGITS else part.replace(",", ""))
        previous = parts[index - 1] if index else ""
        follows_tens = _DIGITS.get(previous, 0) >= 20 and value < 10
        follows_gap = previous == "零" and len(terms) > 1
        if terms and not (previous in _SCALES or follows_tens or follows_gap):
            numbers.append(sum(terms, Decimal(0)))
            terms = []
        # 两百五 is 250: a last digit counts in the place below the scale before it.
        if index == len(parts) - 1 and previous in ("百", "千", "万"):
            value *= _SCALES[previous] // 10
        terms.append(value)
    return [*numbers, sum(terms, Decimal(0))]
