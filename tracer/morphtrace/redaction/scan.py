"""Search a text for the built-in kinds of personal data.

Running a regular expression for each kind over every character would cost more than the rest of
tracing. So the text is first reduced to outlines, a byte for each character, in which plain
substring searches find the few places that deserve a closer look.
"""

import re
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

from morphtrace.redaction import addresses, credentials, numbers
from morphtrace.redaction.findings import Finding

_SEPARATORS = " .()-"
# Lower-case letters, with every digit a zero and every separator a space.
_OUTLINE = bytes.maketrans(
    (ascii_uppercase + digits + _SEPARATORS).encode(),
    (ascii_lowercase + "0" * len(digits) + " " * len(_SEPARATORS)).encode(),
)
_ENCODED_AT = re.compile(b"%40")  # faster here than `in`
_DIGIT_RUN = re.compile(rb"0[0 ]{5,}0")
# One pass finds both words, from their rare letter.
_KEY_OR_TOKEN = re.compile(rb"k(?:ey|(en)(?<=token))(?![a-z])")
_OTHER_KEYWORDS = (b"secret", b"passw", b"bearer ")
_KEY_CHARACTERS = (ascii_letters + digits + "_-+/").encode()
_WORDS = bytes(ord("w" if byte in _KEY_CHARACTERS else " ") for byte in range(256))
_LONG_WORD = b"w" * credentials.SHORTEST_KEY

_FULL_WIDTH = dict(zip("０１２３４５６７８９＠＋－．（）：Ｘ", "0123456789@+-.():X", strict=True))
_TYPOGRAPHIC = dict.fromkeys("\u00a0\u202f\u3000", " ") | dict.fromkeys("\u2010\u2011\u2013", "-")
_LOOKALIKES = tuple((_FULL_WIDTH | _TYPOGRAPHIC).items())
_ESCAPE = re.compile(r"\\(?:[nrtbf]|u[0-9a-fA-F]{4}|x[0-9a-f]{2})")
# A Chinese character or a space in a URL, whose last digits would run into a number after it.
_URL_ESCAPE = re.compile(r"%(?:[Ee]\w(?:%[89ABab]\w){2}|20)")


def plain_form(text: str) -> str:
    """Return text of the same length, with ASCII for look-alikes and no escape sequences."""
    if not text.isascii():
        for lookalike, plain in _LOOKALIKES:
            if lookalike in text:
                text = text.replace(lookalike, plain)
    if "\\" in text:
        text = _ESCAPE.sub(lambda escape: "\n" * len(escape[0]), text)
    if "%" in text:
        text = _URL_ESCAPE.sub(lambda escape: "%" * len(escape[0]), text)
    return text


def scan(text: str) -> list[Finding]:
    """Return what is found, in no order and perhaps overlapping, in time linear in the length."""
    text = plain_form(text)
    narrow = text.encode("ascii", "replace")
    outline = narrow.translate(_OUTLINE)
    found: list[Finding] = []
    if "@" in text:
        found += addresses.find_emails(text, "@")
    if "%" in text and _ENCODED_AT.search(narrow):
        found += addresses.find_emails(text, "%40")
    if ":" in text:
        found += addresses.find_ipv6(text)
    for run in _DIGIT_RUN.finditer(outline):
        found += numbers.find_numbers(text, *run.span())

    words = (narrow + b" ").translate(_WORDS)
    start = words.find(_LONG_WORD)
    while start >= 0:
        end = words.find(b" ", start)
        found += credentials.find_issued_keys(text, start, end)
        start = words.find(_LONG_WORD, end)

    read_to = 0
    for at in _keyword_positions(text, outline):
        if at >= read_to:
            secret, read_to = credentials.find_named_secret(text, at)
            if secret:
                found.append(secret)
    return found


def _keyword_positions(text: str, outline: bytes) -> list[int]:
    positions = [hit.start() - (2 if hit[1] else 0) for hit in _KEY_OR_TOKEN.finditer(outline)]
    for keyword in _OTHER_KEYWORDS:
        at = outline.find(keyword)
        while at >= 0:
            positions.append(at)
            at = outline.find(keyword, at + 1)
    if "密" in text:
        positions += [hit.start() for hit in re.finditer("密[码钥]", text)]
    return sorted(positions)
