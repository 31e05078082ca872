"""Find the text that no edit may touch."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from morphtrace_evals.text.words import word_set

Span = tuple[int, int]

# Each run is bounded or stops at its own opening mark, so that stray marks cost linear time.
_ENCLOSED = re.compile(
    r"```(?s:.*?)(?:```|\Z)|``[^`'\n]*(?:'(?!')[^`'\n]*)*''|`[^`\n]+`"
    r'|"[^"]*"|“[^“”]*”|「[^「」]*」|『[^『』]*』|《[^《》]*》|【[^【】]*】|«[^«»]*»'
    r"|(?<![A-Za-z0-9])['‘](?=\S)(?:[^'‘’\n]|(?<=[a-z])['’](?=[a-z])){1,300}['’](?![A-Za-z0-9])"
    r"|\[[^\[\]\n]*\]|<[^<>\n]*>|⟦[^⟦⟧]*⟧"
)
_OPENERS = frozenset("`\"“「『《【«'‘[<⟦")
_BRACE = re.compile(r"[{}]")
_CODE_LINE = re.compile(
    r"^(?:(?:    |\t|\$ |>>> |Traceback \().*"
    r"|(?:def|class) \w+[(:].*|(?:from [\w.]+ )?import [\w.]+$|[\w.]+ [+-]?= .*)"
    r"|(?=[SIDpnabscgkd])\b(?:(?:SELECT|INSERT INTO|DELETE FROM) .*|(?:pip|npm|apt|brew) install .*"
    r"|(?:sudo|curl|git|kubectl|docker) (?:-|clone|push|pull|commit|run|get|apply).*)",
    re.MULTILINE,
)
_TOKEN = re.compile(r"[!-~’£€¥₹₩°]+")
# A digit, a sign, or the shape of an address, a path, a flag, a call or an identifier.
_TECHNICAL = re.compile(r"[\d$£€¥₹₩%@#_/\\=+^|~]|[A-Za-z]\.[a-z]|[a-z][A-Z]|^--?[a-z]|\w\(|::")
_EDGE_MARKS = ".,;:!?()'’\""
NEGATING = word_set("""
    no not never none nothing nobody nowhere neither nor cannot without unable unless except
    hardly barely scarcely nope nah non dont doesnt didnt isnt arent wasnt werent hasnt havent
    hadnt cant wont couldnt wouldnt shouldnt aint""")
COUNTING = word_set("""
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion dozen half quarter twice double triple first second third
    fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth
    sixteenth seventeenth eighteenth nineteenth twentieth thirtieth""")
DATES = word_set("""
    january february march april june july august september october november december jan feb apr
    jun jul aug sep sept oct nov dec monday tuesday wednesday thursday friday saturday sunday
    today tomorrow yesterday tonight noon midnight""")
_CURRENCIES = word_set("""
    dollar dollars euro euros pound pounds cent cents pence yen yuan rupees pesos bucks usd eur gbp
    cny rmb jpy percent""")
_PERIODS = word_set("""
    seconds minute minutes hour hours day days week weeks weekend month months year years morning
    afternoon evening night""")
_UNITS = (
    _PERIODS
    | _CURRENCIES
    | word_set("""
    am pm o'clock may kg g mg lb lbs oz km m cm mm ml mile miles feet inch inches gb mb tb degrees
    grams ounces cups litres liters times business working""")
)
_ALWAYS = NEGATING | COUNTING | DATES | _CURRENCIES
_DATING = word_set("last next this")
_WATCHED = _ALWAYS | _DATING


def protected_spans(text: str, terms: Sequence[str] = ()) -> list[Span]:
    """Return sorted spans that do not overlap. `terms` are the user's own, in any letter case.

    >>> text = "I didn't get order A-17 for 5 days"
    >>> [text[start:end] for start, end in protected_spans(text)]
    ["didn't", 'A-17', '5 days']
    """
    spans = list(_tokens(text))
    if not _OPENERS.isdisjoint(text):
        spans += [found.span() for found in _ENCLOSED.finditer(text)]
    if "{" in text:
        spans += _braced(text)
    spans += [found.span() for found in _CODE_LINE.finditer(text)]
    if not text.isascii():
        spans += [found.span() for found in _chinese_pattern().finditer(text)]
    if terms:
        spans += [found.span() for found in _terms_pattern(tuple(terms)).finditer(text)]
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _tokens(text: str) -> Iterator[Span]:
    shouting = text.isupper() and text.isascii() and " " in text
    lead: Span | None = None  # a number, or "next", that a unit may follow
    units = _UNITS
    for found in _TOKEN.finditer(text):
        token = found[0].strip(_EDGE_MARKS)
        word = token.lower()
        is_plain = token.isalpha() and (token == word or token.istitle())
        if is_plain and lead is None and word not in _WATCHED:
            continue
        is_unit = lead is not None and word in units and found.start() == lead[1] + 1
        if is_unit or word in _ALWAYS or (not is_plain and _is_special(token, shouting)):
            start = found.start() + found[0].index(token)
            end = found.end() if found[0].endswith("()") else start + len(token)
            yield (lead[0] if lead and is_unit else start, end)
            counts = is_unit or word in COUNTING or word[-1].isdigit()
            lead, units = ((start, end) if counts else None), _UNITS
        else:
            lead, units = (found.span() if word in _DATING else None), _PERIODS


def _is_special(token: str, shouting: bool) -> bool:
    if len(token) > 1 and token.isupper() and not shouting and token[:2] not in ("I'", "I’"):
        return True
    word = token.lower().replace("’", "'")
    return (
        word.endswith("n't")
        or _TECHNICAL.search(token) is not None
        or not _ALWAYS.isdisjoint(word.replace("'", "-").replace(",", "-").split("-"))
    )


def _braced(text: str) -> Iterator[Span]:
    """JSON, code blocks and template slots, however they nest."""
    opened = []
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened:
            yield opened.pop(), brace.end()


@cache
def _chinese_pattern() -> re.Pattern[str]:
    numeral = r"[\d零〇一二两三四五六七八九十百千万亿半壹贰叁肆伍陆柒捌玖拾佰仟兩萬]"
    unit = (
        "个?(?:工作日|小时|星期|月份?)|分钟|块钱|公斤|公里|厘米|毫升|点钟"
        "|[美欧日港]元|英镑|[年日号天周点时分秒元块角毛个件次张份岁度斤克米折倍％]"
    )
    return re.compile(
        rf"(?:百分之|第|星期|礼拜|周|￥)?{numeral}+(?:[.,:：．]\d+)*(?: ?(?:{unit}))?"
        r"|[今明昨前后去][天年晚早]|[今明昨]日|[上下本这]个?(?:周末?|星期|月)|(?:星期|礼拜|周)[日天末]"
        r"|[上中下]午|[早晚]上|凌晨|傍晚|[美欧日港]元|人民币|英镑"
        r"|[不没沒无無未别別][有是要能会用法想再可]?|[非勿否甭]"
        r"|https?://[^\s，。！？；、）]+"
    )


@lru_cache(maxsize=8)
def _terms_pattern(terms: tuple[str, ...]) -> re.Pattern[str]:
    """Match a term that starts a word, and the rest of that word: "refund" covers "refunds"."""
    choices = (
        ("(?<![a-z])" if term[0].isascii() else "")
        + re.escape(term)
        + ("[a-z]*" if term[-1].isascii() else "")
        for term in sorted(terms, key=len, reverse=True)
    )
    return re.compile("|".join(choices), re.IGNORECASE)
