"""The figures that an answer states, with their units."""

import re
import unicodedata
from decimal import Decimal

from morphtrace_evals.text.numbers import numbers_in

Figure = tuple[Decimal, str]  # the unit is "" if the text gives none that is known

# Each spelling, and what it is in its base unit, so that "1 year" equals "12 months".
_UNIT_TABLE = (
    ("second seconds sec secs 秒", 1, "second"),
    ("minute minutes min mins 分钟", 60, "second"),
    ("hour hours hr hrs 小时 钟头", 3600, "second"),
    ("day days 天 工作日", 86_400, "second"),
    ("week weeks 周 星期", 604_800, "second"),
    ("month months 月", 1, "month"),
    ("year years 年", 12, "month"),
    ("% percent", 1, "%"),
    ("$ dollar dollars usd 美元", 1, "$"),
    ("€ euro euros eur 欧元", 1, "€"),
    ("£ gbp 英镑", 1, "£"),
    ("¥ yuan rmb cny 元 块", 1, "¥"),
    ("g gram grams 克", 1, "g"),
    ("mg milligram milligrams 毫克", "0.001", "g"),
    ("kg kilo kilos kilogram kilograms 公斤 千克", 1000, "g"),
    ("斤", 500, "g"),
    ("lb lbs 磅", 1, "lb"),
    ("cm 厘米", "0.01", "m"),
    ("metre metres meter meters 米", 1, "m"),
    ("km kilometre kilometres kilometer kilometers 公里 千米", 1000, "m"),
    ("mile miles 英里", 1, "mile"),
    ("mb", 1, "mb"),
    ("gb", 1, "gb"),
    ("am", 1, "am"),
    ("pm", 1, "pm"),
)
_UNITS = {
    word: (Decimal(size), base) for words, size, base in _UNIT_TABLE for word in words.split()
}
_UNIT = re.compile(
    "|".join(
        rf"(?<![a-z]){word}(?![a-z])" if word.isascii() and word.isalpha() else re.escape(word)
        for word in sorted(_UNITS, key=len, reverse=True)
    )
)
_RESPELLINGS = tuple(
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"(?m)^\s{0,8}\d\d?[.)、](?!\d)|(?<=\d):00\b", ""),  # list markers, whole hours
        (r"(?:周|星期|礼拜)[一二三四五六]", "某"),  # a weekday is no figure
        (r"\b(?:two|three|four) (?=ways|options|things)|[两三四][种个](?=[方办]法|方式)", ""),
        (r"\b(?<!half )an? (?=(?:minute|hour|day|week|month|year)\b)(?<!\d a )", "1 "),
        (r"\b(business|working|calendar) |个(?=[月小星工钟])", ""),
        (r"\btwice\b", "2"),
        (r"([$€£¥]) ?(\d[\d,]*(?:\.\d+)?)", r"\2\1"),
        (r"百分之([\d.零一二三四五六七八九十百]+)", r"\1%"),
    )
)
_NEGATIVE = re.compile(r"(?<![\w%$€£¥])(?<![\d%$€£¥] )[-−](\d[\d,]*(?:\.\d+)?)")
# "One" is mostly an article or a pronoun: "a new one", "一张照片", "twenty dollars a month".
_ONE = Decimal(1)


def figures_differ(a: str, b: str) -> bool:
    """Tell whether either text has a figure that the other lacks. A unit may be left out."""
    first, second = _figures(a), _figures(b)
    return _has_unmatched(first, second) or _has_unmatched(second, first)


def _has_unmatched(own: set[tuple[Decimal, Figure]], other: set[tuple[Decimal, Figure]]) -> bool:
    converted = {figure for _, figure in other}
    written = {number for number, _ in other}
    bare = {number for number, (_, unit) in other if not unit}
    other_units = {unit for _, (_, unit) in other}
    for number, (value, unit) in own:
        if (value, unit) in converted or number in (bare if unit else written):
            continue
        if number != _ONE or (unit and unit in other_units):
            return True
    return False


def _figures(text: str) -> set[tuple[Decimal, Figure]]:
    """Return each number as written, with its value in the base unit."""
    text = unicodedata.normalize("NFKC", text.replace("，", "、")).lower()
    for pattern, plain in _RESPELLINGS:
        text = pattern.sub(plain, text)
    figures = {(-n, (-n, "")) for found in _NEGATIVE.findall(text) for n in numbers_in(found)}
    start = 0
    for unit in _UNIT.finditer(text):
        piece = text[start : unit.start()].rstrip(" -")
        numbers = numbers_in(piece)
        last_word = re.split(r"[ -]", piece)[-1]
        if numbers and numbers_in(last_word if last_word.isascii() else last_word[-1]):
            size, base = _UNITS[unit[0]]
            number = numbers.pop()
            figures.add((number, (number * size, base)))
        figures |= {(number, (number, "")) for number in numbers}
        start = unit.end()
    return figures | {(number, (number, "")) for number in numbers_in(text[start:])}
