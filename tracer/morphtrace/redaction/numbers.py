"""Personal data that is written in digits. Every pattern is of bounded length."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from morphtrace.redaction.checksums import iban_digits, luhn_digit
from morphtrace.redaction.findings import Finding
from morphtrace.redaction.labels import is_part_of_code, is_reference, personal_label

_NOT_DIGITS = re.compile(r"[^0-9]")
# Most of the long numbers in real text: decimals, dates, years, and US parcel numbers.
_EVERYDAY = re.compile(
    r"\d{1,3}\.\d{1,6}|\d\.\d+|(?:19|20)\d\d[-.][01]?\d[-.][0-3]?\d(?: \d\d?)?"
    r"|(?:1[4-9]|20)\d\d[ .()-]{1,3}(?:1[4-9]|20)\d\d|9[1-5]\d\d(?: \d{4}){4,6}(?: \d\d)?"
)
_IBAN = re.compile(
    r"(?<![A-Za-z0-9])(?=([A-Za-z]{2}\d\d"
    r"(?:[A-Za-z0-9]{11,30}|(?:[ -][A-Za-z0-9]{4}){2,7}(?:[ -][A-Za-z0-9]{1,3})?))(?![A-Za-z0-9]))",
    re.ASCII,
)
_IBAN_START = re.compile(r"[0-9][0-9](?<=[A-Za-z]{2}..)")  # far quicker to look for
# Without these, one parcel number in 97 would pass for an IBAN.
_IBAN_COUNTRIES = re.compile(
    "A[DELTZ]|B[AEGHIRY]|C[HRYZ]|D[EJKO]|E[EGS]|F[IKOR]|G[BEILRT]|H[NRU]|I[ELQRST]|JO|K[WZ]"
    "|L[BCITUVY]|M[ACDEKNRTU]|N[ILO]|OM|P[KLST]|QA|R[OSU]|S[ACDEIKMOTV]|T[LNR]|UA|V[AG]|XK|YE",
    re.IGNORECASE,
)
_CARD_NETWORKS = re.compile(
    r"4(?:\d{12}|\d{15}|\d{18})|(?:5\d|2[2-7]|35|8[12])\d{14}|6\d{15,18}|35\d{17}"
    r"|3[47]\d{13}|3[0689]\d{12}|(?:1800|2131)\d{11}"
)
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_BIRTH_DAY = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_EXTENSION = r"(?: ?(?:x|ext\.? ?)\d{1,6})?"
_AREA = r"0(?:10|2\d|[3-9]\d\d)"
_MOBILE = r"1(?:[38]\d|4[5-9]|[59][0-35-9]|6[2567]|7[0-8])"
_CHINA = r"(?:(?:\(\+?86\)|\+86|0086|86)[ -]?)?"


def digits_of(value: str) -> str:
    return _NOT_DIGITS.sub("", value)


def _is_reference(number: re.Match[str]) -> bool:
    return is_reference(number.string, number.start())


def _has_label(wanted: str, number: re.Match[str]) -> bool:
    return personal_label(number.string, *number.span()) == wanted and not _is_reference(number)


def _is_card(number: re.Match[str]) -> bool:
    figures = digits_of(number[0])
    checks_out = luhn_digit(figures[:-1]) == figures[-1]
    if _has_label("card", number):
        return checks_out or len(figures) in (15, 16, 19)  # a mistyped card is still a secret
    is_card_like = checks_out and _CARD_NETWORKS.fullmatch(figures) is not None
    return is_card_like and not (figures == number[0] and _is_reference(number))


def _is_international(number: re.Match[str]) -> bool:
    is_amount = re.fullmatch(r"\+\d+\.\d\d?|\+\d{1,3}(?:[ .]000)+", number[0])
    return 8 <= len(digits_of(number[0])) <= 21 and not is_amount


def _is_local_phone(number: re.Match[str]) -> bool:
    if not _has_label("phone", number):
        return False
    is_date_or_amount = re.fullmatch(
        r"(?:19|20)\d\d([-.]?)[01]\d\1[0-3]\d(?: \d\d?)?|\d\d?[-.]\d\d?[-.](?:19|20)\d\d(?: \d\d?)?"
        r"|\d+\.\d\d?|(?:19|20)\d\d-(?:19|20)\d\d|\d{1,2}\.\d\d-\d{1,2}\.\d\d",
        number[0],
    )
    return 7 <= len(digits_of(number[0])) <= 15 and not is_date_or_amount


def _is_remote_address(number: re.Match[str]) -> bool:
    return not number[0].startswith(("127.", "0.", "255.")) and not _is_reference(number)


def _unless_reference(number: re.Match[str]) -> bool:
    return number[0][0] in "+(" or not _is_reference(number)


class _Form(NamedTuple):
    kind: str
    fewest_digits: int
    pattern: re.Pattern[str]
    accepts: Callable[[re.Match[str]], bool]
    sign: str  # a character that every match holds


def _form(
    kind: str,
    fewest_digits: int,
    pattern: str,
    accepts: Callable[[re.Match[str]], bool],
    sign: str = "",
) -> _Form:
    # Never a piece of a longer number, of a decimal, or of a word.
    whole = rf"(?<!\d)(?<!\d\.)(?:{pattern})(?![\dA-Za-z]|\.\d)"
    return _Form(kind, fewest_digits, re.compile(whole, re.ASCII), accepts, sign)


@cache
def _forms() -> tuple[_Form, ...]:
    """Where two forms fit the same digits, the earlier one names them."""
    return (
        _form("IPV4", 4, rf"(?:{_OCTET}\.){{3}}{_OCTET}", _is_remote_address, "."),
        _form(
            "CN_ID",
            17,
            rf"(?:[1-6][1-7]|50|71|8[1-3])\d{{4}}[ -]?(?:19|20){_BIRTH_DAY}[ -]?\d{{3}}[\dXx]",
            _unless_reference,
        ),
        _form("CN_ID", 15, r"\d{15}|\d{17}[\dXx]", partial(_has_label, "resident_id")),
        _form("CARD", 19, r"\d{4}([ .-])(?:\d{4}\1){3}\d{3}|\d{6} \d{13}", _is_card),
        _form(
            "CARD",
            12,
            r"\d{12,19}|\d{4}( {1,2}|[.-])(?:\d{4}\1\d{4}\1\d{1,4}|\d{6}\1\d{4,5})",
            _is_card,
        ),
        _form("SSN", 9, r"(?!000)\d{3}([ -])\d\d\1\d{4}", _unless_reference),
        _form("SSN", 9, r"\d{3}\.?\d\d\.?\d{4}", partial(_has_label, "ssn")),
        _form("PHONE_CN", 11, rf"{_CHINA}{_MOBILE}[ .-]?\d{{4}}[ .-]?\d{{4}}", _unless_reference),
        _form(
            "PHONE_CN",
            10,
            rf"(?:\({_AREA}\) ?|{_AREA}-|0[12]\d )[1-9]\d{{2,3}}[ -]?\d{{4}}"
            rf"|{_AREA} [2-9]\d{{6,7}}",
            _unless_reference,
        ),
        _form(
            "PHONE",
            10,
            r"(?:(?:\+1|001|1)[ .-]?)?(?:\(\d{3}\)[ -]?\d{3}[ .-]?|[2-9]\d\d[ .-]\d{3}[ .-])\d{4}"
            + _EXTENSION,
            _unless_reference,
        ),
        _form(
            "PHONE_INTL",
            8,
            r"(?:\+[1-9]|\(\+[1-9]\d{0,2}\))(?:[ .-]?(?:\(\d{1,4}\)[ .-]?)?\d){5,13}" + _EXTENSION,
            _is_international,
            "+",
        ),
        _form(
            "PHONE",
            7,
            r"(?:\(\d{1,5}\)[ -]?)?\d(?:[ .-]?\d){4,14}" + _EXTENSION,
            _is_local_phone,
        ),
    )


def find_numbers(text: str, start: int, end: int) -> Iterator[Finding]:
    """Search one run of digits and separators, `text[start:end]`, with its surroundings."""
    if _EVERYDAY.fullmatch(text, start, end):
        return
    count = len(digits_of(text[start:end]))
    if count >= 7 and _IBAN_START.search(text, max(0, start - 15), end + 42):
        yield from _find_ibans(text, start, end)
    # The margins take in an opening "(+", and a closing "X" or extension.
    around = text[max(0, start - 2) : end + 16]
    for form in _forms():
        if count < form.fewest_digits or form.sign not in around:
            continue
        position = max(0, start - 2)
        while (match := form.pattern.search(text, position, end + 16)) and match.start() < end:
            first, last = match.span()
            if not is_part_of_code(text, first) and form.accepts(match):
                yield Finding(first, last, form.kind)
                position = last
            else:
                position = first + 1


def _find_ibans(text: str, start: int, end: int) -> Iterator[Finding]:
    for match in _IBAN.finditer(text, max(0, start - 15), end + 42):
        if not _IBAN_COUNTRIES.match(match[1]):
            continue
        groups = re.split("[ -]", match[1])
        # The pattern may have run on into the next words, so try it shorter too.
        while len(iban := "".join(groups)) >= 15:
            if iban_digits(iban[:2], iban[4:]) == iban[2:4]:
                yield Finding(match.start(), match.start() + len(" ".join(groups)), "IBAN")
                break
            groups.pop()
